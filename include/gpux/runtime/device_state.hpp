// What all the objects of one device share.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <gpux/core/backend/parts.hpp>
#include <gpux/core/callback_scope.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/fail_at.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/message.hpp>
#include <gpux/memory/caching_pool.hpp>
#include <gpux/memory/gauge.hpp>
#include <gpux/memory/reaper.hpp>
#include <gpux/memory/staging.hpp>
#include <gpux/memory/timelines.hpp>
#include <gpux/profile/probe.hpp>
#include <gpux/runtime/hooks.hpp>

namespace gpux::detail {

/// Users' objects hold it through a `DeviceOwner`; queued work and pending releases never do.
template <class B>
struct DeviceState {
  DeviceState(int its_ordinal, std::shared_ptr<ErrorLog> its_errors, raw::Device<B> its_backend, const FailAt& fail_at)
      : ordinal(its_ordinal),
        errors(std::move(its_errors)),
        backend(std::move(its_backend)),
        info(backend.info()),
        tripwires(fail_at) {}

  /// The check before any call that asks the device for something new.
  [[nodiscard]] Status admit(std::string_view operation) const {
    GPUX_TRY(refuse_in_callback(operation));
    return errors->admit(operation);
  }

  /// A wait goes ahead after a fault too, so that the callbacks before it have run when it returns.
  [[nodiscard]] Status admit_wait(std::string_view operation) const {
    return is_inherited() ? inherited_object(operation) : refuse_in_callback(operation);
  }

  /// If so, none of its locks may be taken, and nothing of its backend used or destroyed.
  [[nodiscard]] bool is_inherited() const noexcept { return errors->is_inherited(); }

  /// Hands a backend's result to the user.
  template <class T>
  [[nodiscard]] Expected<T> answer(std::string_view operation, Expected<T> result) const {
    if (!result.has_error()) [[likely]]
      return result;
    note_returned(result.error());
    return in_context(result.error(), operation);
  }

  /// A program may well abort over a fault, so the trace is brought up to date first.
  [[gnu::cold, gnu::noinline]] void note_returned(const Error& error) const {
    errors->returned(error);
    if (profiler && error.code() == Errc::kernel_fault && !CallbackScope::is_active()) profiler->collect();
  }

  /// The nearest to `wanted` that the device has.
  [[nodiscard]] int nearest_priority(int wanted) const {
    return std::clamp(wanted, info.limits.most_urgent_priority, 0);
  }

  /// Waits for all streams, and makes the releases that they held up.
  [[nodiscard]] Status finish_work();

  [[nodiscard]] CachingPool<B>& pool(MemoryKind kind) {
    if (kind == MemoryKind::device) return device_pool;
    return kind == MemoryKind::pinned ? pinned_pool : managed_pool;
  }

  /// Nothing if the backend must be asked. That may know only a slab, and not its buffers or that they were dropped.
  [[nodiscard]] std::optional<AddressInfo> locate_in_pools(const std::byte* address) const {
    for (const auto& [each, kind] :
         {std::pair(&device_pool, AddressKind::device), std::pair(&pinned_pool, AddressKind::pinned),
          std::pair(&managed_pool, AddressKind::managed)}) {
      const auto buffer = each->buffer_at(address);
      if (buffer) return buffer->empty() ? AddressInfo() : AddressInfo{kind, buffer->data(), buffer->size()};
    }
    return std::nullopt;
  }

  [[nodiscard]] Expected<AddressInfo> locate(const std::byte* address) const {
    if (const auto pooled = locate_in_pools(address)) return *pooled;
    return backend.locate(address);
  }

  /// For what takes device memory outside the pool: if that runs out, `make` is called again without the cache,
  /// and once all that was dropped is free.
  template <class Make>
  [[nodiscard]] auto with_room(Make make) -> decltype(make()) {
    auto made = make();
    if (!made.has_error() || made.error().code() != Errc::out_of_memory) return made;
    if (reaper.pending_bytes() != 0) reaper.flush();
    GPUX_TRY(device_pool.trim(0));
    return make();
  }

  const int ordinal;
  const std::shared_ptr<ErrorLog> errors;
  raw::Device<B> backend;
  const DeviceInfo info;
  Tripwires tripwires;
  std::unique_ptr<profile::Profiler> profiler;  ///< Null unless profiling is on.
  Staging<B> staging{backend};
  std::atomic<int> dying_loans = 0;  ///< Registered or adopted memory that was dropped, and not yet released.
  Gauge graph_bytes;
  Timelines<B> timelines;
  CachingPool<B> device_pool{backend, MemoryKind::device, timelines, reaper};
  CachingPool<B> pinned_pool{backend, MemoryKind::pinned, timelines, reaper};
  CachingPool<B> managed_pool{backend, MemoryKind::managed, timelines, reaper};
  Reaper<B> reaper{timelines, *errors};                ///< These two come last, since their releases use the rest.
  Reaper<B> prompt_reaper{timelines, *errors, false};  ///< For releases that stop no driver.
};

template <class B>
Status DeviceState<B>::finish_work() {
  Status status = timelines.frontier().wait();
  prompt_reaper.collect();
  reaper.collect();
  device_pool.collect();
  pinned_pool.collect();
  if (profiler) profiler->finish();
  return status ? seen_done(backend) : std::move(status);
}

/// When the last of a device's goes, the device finishes its work and reports a fault that nobody has seen.
template <class B>
using DeviceOwner = std::shared_ptr<DeviceState<B>>;

/// `DeviceState::admit`, for a device that may be empty.
template <class B>
Status admit_on(const DeviceOwner<B>& device, std::string_view operation) {
  return device ? device->admit(operation) : empty_object(operation, "device");
}

}  // namespace gpux::detail
