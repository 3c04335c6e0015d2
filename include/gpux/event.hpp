// A point in a stream's work, to wait for or to time.
#pragma once

#include <chrono>
#include <memory>
#include <string_view>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/fwd.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/hooks.hpp>
#include <gpux/runtime/stream_state.hpp>

namespace gpux {

/// Stands for the work before its latest `Stream::record`. One that was never recorded is done.
template <class B>
class Event {
 public:
  Event() = default;
  Event(Event&&) noexcept = default;
  Event& operator=(Event&&) noexcept = default;

  [[nodiscard]] Device<B> device() const { return detail::Access::make<Device<B>>(state_ ? state_->device : nullptr); }

  [[nodiscard]] Expected<bool> is_done() const {
    GPUX_TRY(admit("is_done"));
    return state_->device->answer("is_done", detail::seen_if_done(state_->backend, state_->backend.is_done()));
  }

  [[nodiscard]] Status sync() const {
    GPUX_TRY(admit("sync"));
    GPUX_TRY(state_->device->answer("sync", state_->backend.sync()));
    return state_->device->answer("sync", detail::seen_done(state_->backend));
  }

  /// The time on the device from `start` to this. It does not wait: until both are done it gives `Errc::not_ready`.
  [[nodiscard]] Expected<std::chrono::nanoseconds> elapsed_since(const Event& start) const {
    GPUX_TRY(check_timed());
    GPUX_TRY(start.check_timed());
    if (start.state_->device != state_->device) return detail::foreign_object("elapsed_since", "event");
    return state_->device->answer("elapsed_since", state_->backend.elapsed_since(start.state_->backend));
  }

  /// A `CUevent` on the GPU.
  [[nodiscard]] auto native_handle() const { return state_ ? state_->backend.native_handle() : nullptr; }

 private:
  friend detail::Access;
  explicit Event(std::shared_ptr<detail::EventState<B>> state) : state_(std::move(state)) {}

  [[nodiscard]] Status admit(std::string_view operation) const {
    if (!state_) return detail::empty_object(operation, "event");
    return state_->captured.is_set() ? detail::captured_event(operation) : state_->device->admit_wait(operation);
  }

  [[nodiscard]] Status check_timed() const {
    GPUX_TRY(admit("elapsed_since"));
    if (!state_->is_timed || !state_->was_recorded) {
      return detail::failure(Errc::invalid_argument, "elapsed_since: an event was ",
                             state_->is_timed ? "never recorded" : "created with timing = false");
    }
    GPUX_TRY(const bool done, is_done());
    if (!done) return detail::failure(Errc::not_ready, "elapsed_since: an event is not done yet; sync it first");
    return {};
  }

  std::shared_ptr<detail::EventState<B>> state_;
};

}  // namespace gpux
