// The units in which a pool gets memory from its backend, and gives it back.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <gpux/core/backend/memory.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/memory_options.hpp>
#include <gpux/memory/reserve.hpp>

namespace gpux::detail {

/// A range of addresses in which a buffer may lie anywhere: one allocation, or room for slabs that adjoin.
template <class B>
struct Tract {
  void born(std::span<std::byte> buffer) { device.range_born(memory, buffer, true); }
  void died(std::span<std::byte> buffer) { device.range_died(memory, buffer); }

  raw::Device<B>& device;
  raw::Memory<B> memory;
};

/// Destroying one may wait for the device: see `Parts<B>::release_waits`.
template <class B>
struct Slab {
  std::span<std::byte> range;
  Reserve::Share share;
  std::shared_ptr<Tract<B>> tract;
  std::optional<raw::Memory<B>> backing{};  ///< Empty if the tract is an allocation.
};

/// Gets slabs of one kind of memory.
template <class B>
class SlabSource {
 public:
  using Slabs = std::vector<Slab<B>>;

  SlabSource(raw::Device<B>& device, MemoryKind kind, std::size_t tract_bytes, Reserve& reserve)
      : device_(device), kind_(kind), tract_bytes_(tract_bytes), reserve_(reserve) {}

  /// Whether a slab can continue the one before, which keeps a heap in one piece.
  [[nodiscard]] bool adjoins() const { return tract_bytes_ != 0; }

  /// A slab that is an allocation. Any thread may ask.
  Expected<Slab<B>> allocate(std::size_t bytes, Placement placement) {
    GPUX_TRY(reserve_.check_room(bytes));
    GPUX_TRY(auto memory, allocate_memory(bytes, placement));
    GPUX_TRY(auto share, reserve_.take(bytes));
    const std::span range(memory.address(), bytes);
    return Slab<B>{range, std::move(share), make_tract(std::move(memory))};
  }

  /// Slabs that make room for `size` bytes, if the last `tail` bytes of the latest slab are free. They have `step`
  /// bytes at least, unless memory is short. One thread at a time may ask.
  Expected<Slabs> grow(std::size_t size, std::size_t tail, std::size_t step) {
    std::shared_ptr<Tract<B>> tract = tract_.lock();
    if (!tract || size - tail > unused_.size()) {
      tract = nullptr;
      tail = 0;
    }
    const std::size_t least = round_up(size - tail, slab_page);
    GPUX_TRY(const std::size_t available, room());
    if (least > available) return Error(Errc::out_of_memory, "no room for a slab");
    const std::size_t bytes = std::clamp(step, least, available);
    if (!adjoins()) {
      GPUX_TRY(Slab<B> slab, allocate(bytes, Placement::pooled));
      Slabs one;
      one.push_back(std::move(slab));
      return one;
    }
    if (!tract) {
      GPUX_TRY(tract, open_tract(std::max(bytes, tract_bytes_)));
    }
    return back(tract, std::min(bytes, unused_.size()));
  }

 private:
  std::shared_ptr<Tract<B>> make_tract(raw::Memory<B> memory) {
    return std::make_shared<Tract<B>>(Tract<B>{device_, std::move(memory)});
  }

  Expected<raw::Memory<B>> allocate_memory(std::size_t bytes, [[maybe_unused]] Placement placement) {
    if constexpr (HasDriverPool<B>) {
      const bool is_wanted = placement == Placement::driver && kind_ == MemoryKind::device;
      if (is_wanted && device_.info().supports(Feature::driver_pool)) return device_.driver_pool().allocate(bytes);
    }
    return device_.allocate(kind_, bytes);
  }

  /// In whole pages.
  Expected<std::size_t> room() {
    std::size_t bytes = reserve_.figures().room();
    if (kind_ == MemoryKind::device) {
      GPUX_TRY(const MemoryInfo now, device_.memory());
      bytes = std::min(bytes, now.free);
    }
    return bytes - (bytes % slab_page);
  }

  Expected<std::shared_ptr<Tract<B>>> open_tract(std::size_t bytes) {
    GPUX_TRY(auto addresses, device_.reserve_addresses(bytes));
    unused_ = {addresses.address(), bytes};
    std::shared_ptr<Tract<B>> tract = make_tract(std::move(addresses));
    tract_ = tract;
    return tract;
  }

  /// In several slabs if they are many bytes, so that a small buffer which stays among them keeps few from a trim.
  Expected<Slabs> back(const std::shared_ptr<Tract<B>>& tract, std::size_t bytes) {
    const std::size_t largest = std::max(16 * slab_page, round_up(bytes / 16, slab_page));
    Slabs slabs;
    for (std::size_t done = 0; done < bytes; done += largest) {
      const std::span range = unused_.subspan(done, std::min(largest, bytes - done));
      GPUX_TRY(auto backing, device_.back_addresses(tract->memory, range));
      GPUX_TRY(auto share, reserve_.take(range.size()));
      slabs.push_back({range, std::move(share), tract, std::move(backing)});
    }
    unused_ = unused_.subspan(bytes);
    return slabs;
  }

  raw::Device<B>& device_;
  MemoryKind kind_;
  std::size_t tract_bytes_;
  Reserve& reserve_;
  std::weak_ptr<Tract<B>> tract_;  // The latest. It goes with its last slab.
  std::span<std::byte> unused_;    // Its addresses that no slab has had yet.
};

}  // namespace gpux::detail
