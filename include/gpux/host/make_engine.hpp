// Makes a device's engine: compiled here, or in the library under GPUX_PRECOMPILED.
#pragma once

#include <memory>

#include <gpux/host/engine.hpp>

#if defined(GPUX_PRECOMPILED) && !defined(GPUX_BUILDING_LIBRARY)

namespace gpux::detail::host {
std::shared_ptr<Engine> make_engine(Machine machine);
}

#else

#include <utility>

#include <gpux/host/ptx_engine.hpp>

namespace gpux::detail::host {

#ifdef GPUX_BUILDING_LIBRARY
[[gnu::used, gnu::visibility("default")]]
#endif
inline std::shared_ptr<Engine> make_engine(Machine machine) {
  return std::make_shared<PtxEngine>(std::move(machine));
}

}  // namespace gpux::detail::host

#endif
