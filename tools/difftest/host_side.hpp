// The sides that run on CPU threads.
#pragma once

#include <gpux/host.hpp>

#include "device_side.hpp"

namespace difftest {

inline gpux::Expected<Side> host_side(int threads, gpux::HostEngine engine = gpux::HostEngine::interpreter) {
  return device_side<gpux::Host>({.threads = threads, .engine = engine});
}

/// The interpreter with its fast paths off.
inline gpux::Expected<Side> definitions_side() {
  return device_side<gpux::Host>(
      {.threads = 1, .engine = gpux::HostEngine::interpreter, .internal = {.fast_paths = false}});
}

}  // namespace difftest
