// An open backend, the devices that were asked of it, and what happens when their last owners go.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <gpux/core/backend/distant.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/callback_scope.hpp>
#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/message.hpp>
#include <gpux/profile/interface.hpp>
#include <gpux/runtime/device_state.hpp>

namespace gpux::detail {

/// A device stays open, and keeps its fault, as long as its platform lives; its owners keep the platform alive.
template <class B>
class PlatformState : public std::enable_shared_from_this<PlatformState<B>> {
 public:
  static Expected<std::shared_ptr<PlatformState>> open(const typename B::Options& options);

  [[nodiscard]] int device_count() const { return static_cast<int>(slots_.size()); }

  Expected<DeviceOwner<B>> device(int ordinal);

 private:
  /// What the owners of a device share.
  struct Lease {
    std::shared_ptr<PlatformState> platform;
    DeviceState<B>& device;
  };

  struct Slot {
    std::unique_ptr<DeviceState<B>> device;
    std::weak_ptr<DeviceState<B>> owners;
    std::weak_ptr<Lease> lease;
  };

  PlatformState(raw::Platform<B> backend, const typename B::Options& options, std::filesystem::path trace)
      : backend_(std::move(backend)),
        reporter_(std::make_shared<Reporter>(options.on_unobserved_error)),
        fail_at_(options.fail_at),
        is_profiled_(options.profile || !trace.empty()),
        trace_(std::move(trace)),
        slots_(static_cast<std::size_t>(backend_.device_count())) {}

  Status start_profiling(DeviceState<B>& state) const {
    auto timer = std::make_unique<profile::DeviceTimerOf<B>>(state.backend);
    const std::string name = concat(B::name, " device ", state.ordinal, " (", state.info.name, ')');
    GPUX_TRY(state.profiler, profile::make_profiler(std::move(timer), *state.errors, trace_, name));
    return {};
  }

  static void end_lease(Lease* ended) {
    const std::unique_ptr<Lease> lease(ended);
    const Status finished = lease->device.finish_work();
    lease->device.errors->unobserved(finished);
    // A fault must not hide the commands that a server refused.
    if (Distant<B> && !finished) lease->device.errors->unobserved(seen_done(lease->device.backend));
    lease->device.prompt_reaper.flush();
    lease->device.reaper.flush();
    lease->device.errors->unobserved(lease->device.device_pool.trim(0));
    lease->device.errors->unobserved(lease->device.pinned_pool.trim(0));
    lease->device.errors->report_unknown_fault();
  }

  raw::Platform<B> backend_;
  std::shared_ptr<Reporter> reporter_;
  FailAt fail_at_;
  bool is_profiled_;
  std::filesystem::path trace_;
  Forks::Birthmark birthmark_;
  std::mutex mutex_;
  std::vector<Slot> slots_;
};

template <class B>
auto PlatformState<B>::open(const typename B::Options& options) -> Expected<std::shared_ptr<PlatformState>> {
  GPUX_TRY(auto backend, raw::Platform<B>::open(options));
  GPUX_TRY(auto trace, profile::prepare_trace(options.trace));
  const auto close = [](PlatformState* state) {
    if (!state->birthmark_.is_inherited()) finish_outside_callback(state, std::default_delete<PlatformState>());
  };
  return std::shared_ptr<PlatformState>(new PlatformState(std::move(backend), options, std::move(trace)), close);
}

template <class B>
Expected<DeviceOwner<B>> PlatformState<B>::device(int ordinal) {
  if (birthmark_.is_inherited()) return inherited_object("device");
  const std::scoped_lock lock(mutex_);
  Slot& slot = slots_[static_cast<std::size_t>(ordinal)];
  if (DeviceOwner<B> owner = slot.owners.lock()) return owner;
  if (!slot.device) {
    auto errors = std::make_shared<ErrorLog>(reporter_);
    GPUX_TRY(auto device, backend_.open_device(ordinal, errors));
    auto state = std::make_unique<DeviceState<B>>(ordinal, errors, std::move(device), fail_at_);
    if (is_profiled_) GPUX_TRY(start_profiling(*state));
    slot.device = std::move(state);
  }
  std::shared_ptr<Lease> lease = slot.lease.lock();
  if (!lease) {
    lease.reset(new Lease{this->shared_from_this(), *slot.device},
                [](Lease* ended) { finish_outside_callback(ended, end_lease); });
    slot.lease = lease;
  }
  // Buffers own the lease through their pools, which spares each of them two atomic operations.
  DeviceOwner<B> owner(slot.device.get(), [held = std::move(lease)](DeviceState<B>* device) mutable {
    if (device->is_inherited()) {
      abandon(std::move(held));
      return;
    }
    const std::shared_ptr<Lease> last = std::move(held);
    for (auto* pool : {&device->device_pool, &device->pinned_pool, &device->managed_pool}) pool->keep_while_used(last);
  });
  slot.owners = owner;
  return owner;
}

}  // namespace gpux::detail
