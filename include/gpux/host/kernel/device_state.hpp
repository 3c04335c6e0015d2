// What all the modules and launches of one device share.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>

#include <gpux/host/engine.hpp>
#include <gpux/host/kernel/device_heap.hpp>

namespace gpux::detail::host {

struct DeviceState {
  explicit DeviceState(Machine description) : machine(std::move(description)), heap(machine.memory, machine.check) {}

  /// Whether kernels run under observers.
  [[nodiscard]] bool is_observed() const { return machine.check || machine.time_limit || machine.count_lines; }

  const Machine machine;
  DeviceHeap heap;
  std::atomic<std::uint64_t> launches = 0;
  std::atomic<std::uint64_t> fences = 0;  ///< Each fence updates it, which orders them all.
  std::mutex wide_atomics;                ///< Keeps strong accesses of a vector or of 128 bits in one piece.
};

}  // namespace gpux::detail::host
