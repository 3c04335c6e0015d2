// The memory behind a buffer that gpux allocated: how it is got, and how it is given up.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <gpux/core/backend/distant.hpp>
#include <gpux/core/backend/memory.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/memory_options.hpp>
#include <gpux/core/message.hpp>
#include <gpux/memory/caching_pool.hpp>
#include <gpux/memory/recycler.hpp>
#include <gpux/runtime/device_state.hpp>
#include <gpux/runtime/extent.hpp>
#include <gpux/runtime/hooks.hpp>
#include <gpux/runtime/stream_state.hpp>

namespace gpux::detail {

/// It is no owner of its device: while any lot is out, the pool keeps the device for it.
template <class B>
class Allocation : public Origin {
 public:
  /// `lot` may be empty.
  Allocation(DeviceState<B>& state, MemoryKind memory_kind, Lot<B>&& lot)
      : Origin{&state, memory_kind, false, copy_offset_of<B>(memory_kind)}, device_(state), lot_(std::move(lot)) {}

  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;

  [[gnu::flatten]] ~Allocation() {
    if (lot_.range.empty()) return;
    if (device_.is_inherited()) [[unlikely]] {
      abandon(std::move(lot_));
      return;
    }
    range_dropped(device_.backend, lot_.range);
    device_.pool(kind).give_back(std::move(lot_));
  }

  [[nodiscard]] std::span<std::byte> range() const { return lot_.range; }

 private:
  DeviceState<B>& device_;
  Lot<B> lot_;
};

/// `count` elements of `element_size` bytes.
struct Elements {
  std::size_t count;
  std::size_t element_size;

  [[nodiscard]] Expected<std::size_t> bytes() const {
    std::size_t product = 0;
    if (!__builtin_mul_overflow(count, element_size, &product) && product <= largest_allocation) return product;
    return too_many();
  }

  [[nodiscard, gnu::cold, gnu::noinline]] Error too_many() const {
    return failure(Errc::out_of_memory, "allocate: ", count, " elements of ", counted(element_size, "byte"),
                   " are more than any memory holds; is the count negative?");
  }
};

/// Allocates memory of one kind, ready in the order of a stream or else on any.
template <class B>
class Allocator {
 public:
  using Shared = std::shared_ptr<Allocation<B>>;

  /// `stream` may be null.
  Allocator(DeviceState<B>& device, MemoryKind kind, StreamState<B>* stream = nullptr)
      : device_(device), kind_(kind), stream_(stream) {}

  [[nodiscard]] Expected<Shared> allocate(Elements elements, Placement placement) const;

  /// All of them or none.
  [[nodiscard]] Expected<std::vector<Shared>> allocate(std::span<const Elements> arrays, Placement placement) const {
    GPUX_TRY(device_.admit("allocate"));
    std::vector<std::size_t> sizes;
    for (const Elements& array : arrays) {
      GPUX_TRY(const std::size_t bytes, array.bytes());
      if (bytes != 0) sizes.push_back(bytes);
    }
    GPUX_TRY(std::vector<Shared> filled, device_.answer("allocate", allocate_sizes(sizes, placement)));
    std::vector<Shared> all;
    auto next = filled.begin();
    for (const Elements& array : arrays) all.push_back(array.count == 0 ? own({}) : std::move(*next++));
    return all;
  }

 private:
  [[nodiscard, gnu::cold, gnu::noinline]] Error refusal(const Error& error) const {
    return device_.answer("allocate", Status(error)).error();
  }

  [[nodiscard]] bool may_be_captured() const { return stream_ != nullptr && stream_->capture.is_set(); }

  [[nodiscard, gnu::cold, gnu::noinline]] Expected<Shared> allocate_if_captured(std::size_t bytes,
                                                                                Placement placement) const {
    const auto recorder = stream_->recorder();
    return recorder ? recorder->allocate(bytes) : allocate_now(bytes, placement);
  }

  [[nodiscard]] Expected<Shared> allocate_now(std::size_t bytes, Placement placement) const {
    GPUX_TRY(device_.tripwires.allocation.pass());
    Expected<Lot<B>> lot = device_.pool(kind_).take(request(bytes, placement));
    if (!lot) [[unlikely]]
      return refusal(lot.assume_error());
    return own(std::move(lot.assume_value()));
  }

  [[nodiscard]] Request request(std::size_t bytes, Placement placement) const {
    return {bytes, stream_ != nullptr ? stream_->timeline->tally().get() : nullptr, placement};
  }

  [[nodiscard]] Shared own(Lot<B>&& lot) const {
    if (stream_ != nullptr && !lot.range.empty()) range_ready(stream_->timeline->stream(), lot.range);
    return std::allocate_shared<Allocation<B>>(Recycler<Allocation<B>>(), device_, kind_, std::move(lot));
  }

  [[nodiscard]] Expected<std::vector<Shared>> allocate_sizes(std::span<const std::size_t> sizes,
                                                             Placement placement) const {
    std::vector<Shared> all;
    if (sizes.empty()) return all;
    if (may_be_captured()) {
      all.resize(sizes.size());
      for (std::size_t i = 0; i < sizes.size(); ++i) {
        GPUX_TRY(all[i], allocate_if_captured(sizes[i], placement));
      }
      return all;
    }
    GPUX_TRY(device_.tripwires.allocation.pass());
    CachingPool<B>& pool = device_.pool(kind_);
    const std::size_t at_once = pool.may_pack() ? sizes.size() : 1;
    for (; !sizes.empty(); sizes = sizes.subspan(at_once)) {
      GPUX_TRY(auto lots, pool.take_together(sizes.first(at_once), request(0, placement)));
      for (Lot<B>& lot : lots) all.push_back(own(std::move(lot)));
    }
    return all;
  }

  DeviceState<B>& device_;
  MemoryKind kind_;
  StreamState<B>* stream_;
};

template <class B>
[[gnu::flatten]] auto Allocator<B>::allocate(Elements elements, Placement placement) const -> Expected<Shared> {
  GPUX_TRY(device_.admit("allocate"));
  GPUX_TRY(const std::size_t bytes, elements.bytes());
  if (bytes == 0) return own({});
  if (may_be_captured()) [[unlikely]]
    return allocate_if_captured(bytes, placement);
  return allocate_now(bytes, placement);
}

}  // namespace gpux::detail
