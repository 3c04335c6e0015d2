// What all the modules and launches of one device share.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>

#include <gpux/host/engine.hpp>
#include <gpux/host/kernel/device_memory.hpp>

namespace gpux::detail::host {

struct DeviceState {
  explicit DeviceState(Machine description) : machine(std::move(description)), heap(machine.memory) {}

  const Machine machine;
  DeviceHeap heap;
  std::atomic<std::uint64_t> launches = 0;
  std::atomic<std::uint64_t> fences = 0;  ///< Each fence updates it, which orders them all.
  std::mutex wide_atomics;                ///< Held for each atomic access of 128 bits, which not every CPU has.
};

}  // namespace gpux::detail::host
