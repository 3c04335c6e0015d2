// What a backend supplies for memory.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include <gpux/core/backend/gives.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/memory_options.hpp>
#include <gpux/core/round_up.hpp>

namespace gpux::detail {

/// The alignment of all memory that a backend allocates: what a texture needs.
inline constexpr std::size_t allocation_alignment = 512;

/// No memory is larger, and a few such sizes may be added without overflow.
inline constexpr std::size_t largest_allocation = std::size_t{1} << 56U;

/// When a dropped buffer's bytes may be another's. Each allows what those above it do.
enum class Reuse : std::uint8_t {
  never,        ///< Each buffer has a `Memory` to itself.
  after_work,   ///< Once no work can use them.
  same_bounds,  ///< At once on the only busy stream, for a buffer of the same size: the range neither dies nor is born.
  in_order,     ///< So for any size. The backend keeps no bounds, since a range then dies before its work has run.
};

/// A pool's slabs are multiples of this, in which a GPU maps its memory.
inline constexpr std::size_t slab_page = std::size_t{2} << 20U;

/// How a pool may use a backend's memory.
struct Pooling {
  Reuse reuse = Reuse::in_order;
  /// Unused bytes after each buffer, a multiple of the alignment.
  std::size_t gap = 0;
  /// How many addresses to reserve at a time, in whole slab pages; 0 if the backend cannot.
  std::size_t tract_bytes = 0;
};

template <class B>
concept HasMemory = requires(raw::Device<B>& device, const raw::Memory<B>& memory, std::span<std::byte> range,
                             std::size_t bytes, bool writable) {
  // Whether destroying memory or a module waits for all work on the device, and holds up other calls meanwhile.
  { Parts<B>::release_waits } -> std::convertible_to<bool>;
  { device.memory() } -> Gives<MemoryInfo>;
  { device.allocate(MemoryKind::device, bytes) } -> Gives<raw::Memory<B>>;
  // Addresses without memory; and device memory for some of them, which ends before they do. Both in whole slab pages.
  // A buffer may reach from one such range into the next, and is born in the addresses.
  { device.reserve_addresses(bytes) } -> Gives<raw::Memory<B>>;
  { device.back_addresses(memory, range) } -> Gives<raw::Memory<B>>;
  { device.register_memory(range, writable) } -> Gives<raw::Memory<B>>;
  // Memory that stays its maker's. It is refused if the device is known not to reach all of it.
  { device.adopt_memory(range) } -> Gives<raw::Memory<B>>;
  { device.pooling() } -> std::same_as<Pooling>;
  // A backend that keeps no bounds tells of the whole `Memory`.
  { device.locate(range.data()) } -> Gives<AddressInfo>;
  // The range is managed memory.
  { device.advise(range, Advice::none) } -> Gives<void>;
  // As kernels see it, and as a copy does. They differ only for registered memory, on some systems.
  { memory.address() } -> std::same_as<std::byte*>;
  { memory.copy_address() } -> std::same_as<std::byte*>;
  // A buffer may be part of a Memory: these say which bytes are some buffer's.
  device.range_born(memory, range, writable);
  device.range_died(memory, range);
  // False only for an address that is known to be in no such range, nor at the end of one.
  { device.may_reach(range.data()) } -> std::same_as<bool>;
};

/// A backend may have this too, on devices with `Feature::driver_pool`.
template <class B>
concept HasDriverPool = requires(raw::Device<B>& device, std::size_t bytes, std::uint64_t value) {
  // Ready on any stream.
  { device.driver_pool().allocate(bytes) } -> Gives<raw::Memory<B>>;
  { device.driver_pool().attribute(DriverPoolAttribute::in_use) } -> Gives<std::uint64_t>;
  { device.driver_pool().set_attribute(DriverPoolAttribute::release_threshold, value) } -> Gives<void>;
  { device.driver_pool().trim(bytes) } -> Gives<void>;
  device.driver_pool().native_handle();
};

}  // namespace gpux::detail
