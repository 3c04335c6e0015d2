// One allocation from a backend, and the account of all that a pool has.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <utility>

#include <gpux/core/backend/memory.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/handle.hpp>
#include <gpux/core/memory_options.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail {

/// The bytes that a pool has from its backend, and the limit on them. Any thread may use it.
class Reserve {
  struct GiveBack {
    Reserve* reserve = nullptr;
    void operator()(std::size_t bytes) const {
      const std::scoped_lock lock(reserve->mutex_);
      reserve->figures_.bytes -= bytes;
    }
  };

 public:
  /// Counts its bytes while it lives.
  using Share = Handle<std::size_t, GiveBack>;

  struct Figures {
    std::size_t bytes = 0;
    std::size_t peak = 0;
    std::size_t limit = no_limit;

    [[nodiscard]] std::size_t room() const { return limit - std::min(limit, bytes); }
  };

  [[nodiscard]] Figures figures() const {
    const std::scoped_lock lock(mutex_);
    return figures_;
  }

  void set_limit(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    figures_.limit = bytes;
  }

  void reset_peak() {
    const std::scoped_lock lock(mutex_);
    figures_.peak = figures_.bytes;
  }

  [[nodiscard]] Status check_room(std::size_t bytes) const { return check_room(figures(), bytes); }

  /// For memory that the backend has given, so that the figures never show an attempt that fails.
  Expected<Share> take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    GPUX_TRY(check_room(figures_, bytes));
    figures_.bytes += bytes;
    figures_.peak = std::max(figures_.peak, figures_.bytes);
    return Share(bytes, GiveBack{this});
  }

 private:
  static Status check_room(const Figures& figures, std::size_t bytes) {
    if (bytes <= figures.room()) return {};
    return failure(Errc::out_of_memory, bytes, " bytes do not fit under the pool's limit of ", figures.limit, ": ",
                   figures.bytes, " are reserved; drop buffers or raise the limit");
  }

  mutable std::mutex mutex_;
  Figures figures_;
};

/// Destroying one may wait for the device: see `B::release_waits`.
template <class B>
class Slab {
 public:
  static Expected<std::unique_ptr<Slab>> make(typename B::Device& device, Reserve& reserve, MemoryKind kind,
                                              std::size_t bytes, Placement placement) {
    GPUX_TRY(reserve.check_room(bytes));
    GPUX_TRY(auto memory, allocate(device, kind, bytes, placement));
    GPUX_TRY(auto share, reserve.take(bytes));
    return std::unique_ptr<Slab>(new Slab(device, std::move(share), std::move(memory)));
  }

  [[nodiscard]] std::span<std::byte> range() const { return {memory_.address(), share_.get()}; }

  void born(std::span<std::byte> buffer) { device_.range_born(memory_, buffer, true); }
  void died(std::span<std::byte> buffer) { device_.range_died(memory_, buffer); }

 private:
  Slab(typename B::Device& device, Reserve::Share share, typename B::Memory memory)
      : device_(device), share_(std::move(share)), memory_(std::move(memory)) {}

  static Expected<typename B::Memory> allocate(typename B::Device& device, MemoryKind kind, std::size_t bytes,
                                               [[maybe_unused]] Placement placement) {
    if constexpr (HasDriverPool<B>) {
      const bool is_wanted = placement == Placement::driver && kind == MemoryKind::device;
      if (is_wanted && device.info().supports(Feature::driver_pool)) return device.driver_pool().allocate(bytes);
    }
    return device.allocate(kind, bytes);
  }

  typename B::Device& device_;
  Reserve::Share share_;
  typename B::Memory memory_;
};

}  // namespace gpux::detail
