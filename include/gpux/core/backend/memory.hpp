// What a backend supplies for memory.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>

#include <gpux/core/backend/gives.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/device_info.hpp>

namespace gpux::detail {

/// The alignment of all memory that a backend allocates.
inline constexpr std::size_t allocation_alignment = 256;

template <class B>
concept HasMemory = requires(typename B::Device& device, const typename B::Memory& memory, std::span<std::byte> range,
                             std::size_t bytes, bool writable) {
  // Whether destroying memory or a module waits for all work on the device, and holds up other calls meanwhile.
  { B::release_waits } -> std::convertible_to<bool>;
  { device.memory() } -> Gives<MemoryInfo>;
  { device.allocate(MemoryKind::device, bytes) } -> Gives<typename B::Memory>;
  { device.register_memory(range, writable) } -> Gives<typename B::Memory>;
  // As kernels see it, and as a copy does. They differ only for registered memory, on some systems.
  { memory.address() } -> std::same_as<std::byte*>;
  { memory.copy_address() } -> std::same_as<std::byte*>;
  // A buffer may be part of a Memory: these say which bytes are some buffer's.
  device.range_born(memory, range, writable);
  device.range_died(memory, range);
  // False only for an address that is known to be in no such range, nor at the end of one.
  { device.may_reach(range.data()) } -> std::same_as<bool>;
};

}  // namespace gpux::detail
