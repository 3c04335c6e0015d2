// One GPU, or one set of CPU threads and memory that stands in for a GPU.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/source.hpp>
#include <gpux/event.hpp>
#include <gpux/fwd.hpp>
#include <gpux/program.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/device_state.hpp>
#include <gpux/stream.hpp>

namespace gpux {

/// A cheap handle that any thread may use. Everything made from it owns the device too, and dropping the last owner
/// waits for the device's work.
template <class B>
class Device {
 public:
  Device() = default;

  /// Its number in its platform.
  [[nodiscard]] int ordinal() const noexcept { return state_ ? state_->ordinal : -1; }
  [[nodiscard]] std::string name() const { return state_ ? state_->info.name : ""; }
  [[nodiscard]] Limits limits() const noexcept { return state_ ? state_->info.limits : Limits{}; }
  [[nodiscard]] Version compute_capability() const noexcept {
    return state_ ? state_->info.compute_capability : Version{};
  }

  /// The newest CUDA version that the driver supports; 0.0 on the host, which has no driver.
  [[nodiscard]] Version driver_version() const noexcept { return state_ ? state_->info.driver_version : Version{}; }

  [[nodiscard]] bool supports(Feature feature) const noexcept { return state_ && state_->info.supports(feature); }

  /// A dropped buffer counts as free once the device has finished its work.
  [[nodiscard]] Expected<MemoryInfo> memory() const {
    GPUX_TRY(admit("memory"));
    state_->reaper.collect();
    return state_->answer("memory", state_->backend.memory());
  }

  /// Waits for all work on the device, that of dropped streams too.
  [[nodiscard]] Status sync() const {
    if (!state_) return detail::empty_object("sync", "device");
    GPUX_TRY(detail::refuse_in_callback("sync"));
    GPUX_TRY(state_->answer("sync", state_->finish_work()));
    return state_->answer("sync", state_->backend.sync());
  }

  [[nodiscard]] Expected<Stream<B>> create_stream(StreamOptions options = {}) const {
    GPUX_TRY(admit("create_stream"));
    options.priority = std::clamp(options.priority, state_->info.limits.most_urgent_priority, 0);
    GPUX_TRY(auto stream, state_->answer("create_stream", state_->backend.create_stream(options)));
    return detail::Access::make<Stream<B>>(
        std::make_unique<detail::StreamState<B>>(state_, std::move(stream), options.priority));
  }

  [[nodiscard]] Expected<Event<B>> create_event(EventOptions options = {}) const {
    GPUX_TRY(admit("create_event"));
    GPUX_TRY(auto event, state_->answer("create_event", state_->backend.create_event(options)));
    return detail::Access::make<Event<B>>(
        std::make_unique<detail::EventState<B>>(state_, std::move(event), options.timing));
  }

  /// On the GPU the driver waits for the device's work first.
  [[nodiscard]] Expected<Program<B>> load(const Source& source) const {
    GPUX_TRY(admit("load"));
    GPUX_TRY(auto program, detail::ProgramState<B>::load(state_, source));
    return detail::Access::make<Program<B>>(std::move(program));
  }

  /// The primary `CUcontext` on the GPU.
  [[nodiscard]] auto native_handle() const { return state_ ? state_->backend.native_handle() : nullptr; }

  friend bool operator==(const Device&, const Device&) = default;

 private:
  friend detail::Access;
  explicit Device(detail::DeviceOwner<B> owner) : state_(std::move(owner)) {}

  [[nodiscard]] Status admit(std::string_view operation) const {
    return state_ ? state_->admit(operation) : detail::empty_object(operation, "device");
  }

  detail::DeviceOwner<B> state_;
};

}  // namespace gpux
