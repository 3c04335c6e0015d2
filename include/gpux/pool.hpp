// What a program can see and set of the pools behind its allocations.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include <gpux/core/backend/memory.hpp>
#include <gpux/core/callback_scope.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/memory_options.hpp>
#include <gpux/core/message.hpp>
#include <gpux/fwd.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/device_state.hpp>

namespace gpux {

/// A device's pool of device memory, or that of pinned memory. A cheap handle that any thread may use.
template <class B>
class Pool {
 public:
  Pool() = default;

  /// It never waits. Inside a callback it cannot ask the streams, and so may count more as pending.
  [[nodiscard]] PoolUsage usage() const {
    if (!device_ || device_->is_inherited()) return {};
    if (!detail::CallbackScope::is_active()) pool().poll();
    return pool().usage();
  }

  /// Makes the peaks what is in use and reserved now.
  void reset_peaks() const {
    if (device_ && !device_->is_inherited()) pool().reset_peaks();
  }

  /// Gives back slabs that hold no buffer, until no more than `keep` bytes are reserved or none is left. It may wait
  /// for the device's work.
  [[nodiscard]] Status trim(std::size_t keep = 0) const {
    GPUX_TRY(admit("trim"));
    return device_->answer("trim", pool().trim(keep));
  }

  /// From now on the pool does not grow beyond `bytes`, and it is trimmed to them. `no_limit` lifts that.
  [[nodiscard]] Status set_limit(std::size_t bytes) const {
    GPUX_TRY(admit("set_limit"));
    pool().set_limit(bytes);
    return device_->answer("set_limit", pool().trim(bytes));
  }

  friend bool operator==(const Pool&, const Pool&) = default;

 private:
  friend detail::Access;
  Pool(detail::DeviceOwner<B> device, detail::MemoryKind kind) : device_(std::move(device)), kind_(kind) {}

  [[nodiscard]] detail::CachingPool<B>& pool() const { return device_->pool(kind_); }

  [[nodiscard]] Status admit(std::string_view operation) const {
    return device_ ? device_->admit(operation) : detail::empty_object(operation, "pool");
  }

  detail::DeviceOwner<B> device_;
  detail::MemoryKind kind_ = detail::MemoryKind::device;
};

/// Whichever of the driver's own pools is current for a device: the one behind `Placement::driver`, and behind other
/// code's `cudaMallocAsync`. Each call is `Errc::unsupported` without `Feature::driver_pool`.
template <class B>
class DriverPool {
 public:
  DriverPool() = default;

  [[nodiscard]] Expected<std::uint64_t> attribute(DriverPoolAttribute which) const {
    return call<std::uint64_t>("attribute", [&](const auto& pool) { return pool.attribute(which); });
  }

  [[nodiscard]] Status set_attribute(DriverPoolAttribute which, std::uint64_t value) const {
    return call<void>("set_attribute", [&](const auto& pool) { return pool.set_attribute(which, value); });
  }

  /// Gives back what the driver can, down to `keep` bytes.
  [[nodiscard]] Status trim(std::size_t keep = 0) const {
    return call<void>("trim", [&](const auto& pool) { return pool.trim(keep); });
  }

  /// A `CUmemoryPool` on the GPU.
  [[nodiscard]] auto native_handle() const {
    if constexpr (detail::HasDriverPool<B>) {
      return admit("native_handle") ? device_->backend.driver_pool().native_handle() : nullptr;
    } else {
      return nullptr;
    }
  }

 private:
  friend detail::Access;
  explicit DriverPool(detail::DeviceOwner<B> device) : device_(std::move(device)) {}

  static Error absent(std::string_view operation) {
    return detail::failure(Errc::unsupported, operation, ": this device has no driver's pool; use Device::pool");
  }

  [[nodiscard]] Status admit(std::string_view operation) const {
    if (!device_) return detail::empty_object(operation, "pool");
    if (!device_->info.supports(Feature::driver_pool)) return absent(operation);
    return device_->admit(operation);
  }

  template <class T, class Call>
  [[nodiscard]] Expected<T> call(std::string_view operation, [[maybe_unused]] Call on_pool) const {
    GPUX_TRY(admit(operation));
    if constexpr (detail::HasDriverPool<B>) {
      device_->reaper.collect();  // So that dropped buffers count as freed.
      return device_->answer(operation, on_pool(device_->backend.driver_pool()));
    } else {
      return absent(operation);
    }
  }

  detail::DeviceOwner<B> device_;
};

}  // namespace gpux
