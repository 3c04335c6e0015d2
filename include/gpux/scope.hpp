// A named stretch of a stream's work, and the time that the device took for it.
#pragma once

#include <chrono>
#include <memory>
#include <string_view>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/fwd.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/scope_state.hpp>

namespace gpux {

/// Holds what its stream is given from `Stream::scope` until it is ended or dropped. It is a slice of the trace, and on
/// the GPU an NVTX range. Scopes may nest and overlap. One thread at a time may use it.
template <class B>
class Scope {
 public:
  Scope() = default;

  /// Does not wait. Only the first call does anything.
  [[nodiscard]] Status end() {
    if (!state_) return detail::empty_object("end", "scope");
    GPUX_TRY(state_->device->admit_wait("end"));
    return state_->device->answer("end", state_->interval.end());
  }

  /// Ends the scope, waits for its work, and gives the device's time from its start to its end, idle time included.
  [[nodiscard]] Expected<std::chrono::nanoseconds> elapsed() {
    if (!state_) return detail::empty_object("elapsed", "scope");
    GPUX_TRY(state_->device->admit("elapsed"));
    return state_->device->answer("elapsed", state_->interval.elapsed());
  }

 private:
  friend detail::Access;
  explicit Scope(std::unique_ptr<detail::ScopeState<B>> state) : state_(std::move(state)) {}

  std::unique_ptr<detail::ScopeState<B>> state_;
};

}  // namespace gpux
