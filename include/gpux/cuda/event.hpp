// The CUDA backend's events.
#pragma once

#include <chrono>

#include <cuda.h>

#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/stream_options.hpp>
#include <gpux/cuda/context.hpp>

namespace gpux::detail::cuda {

class Event {
 public:
  static Expected<Event> create(const Context& context, EventOptions options) {
    CUevent event{};
    GPUX_TRY(context.call(&Driver::event_create, &event, options.timing ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING));
    return Event(context, event, true);
  }

  Event(const Context& context, CUevent event, bool owns)
      : context_(&context), native_(event), owned_(owns ? event : nullptr, {&context}) {}

  [[nodiscard]] Status sync() const { return context_->call(&Driver::event_synchronize, native_); }
  [[nodiscard]] Expected<bool> is_done() const { return context_->query(&Driver::event_query, native_); }

  [[nodiscard]] Expected<std::chrono::nanoseconds> elapsed_since(const Event& start) const {
    float milliseconds = 0;
    const Status timed = context_->call(&Driver::event_elapsed_time, &milliseconds, start.native_, native_);
    if (!timed && timed.error().native_code() == CUDA_ERROR_INVALID_HANDLE) {
      return Error(Errc::invalid_argument, "an adopted event was never recorded, or was created without timing",
                   CUDA_ERROR_INVALID_HANDLE);
    }
    GPUX_TRY(timed);
    return std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double, std::milli>(milliseconds));
  }

  [[nodiscard]] CUevent native_handle() const { return native_; }

 private:
  const Context* context_;
  CUevent native_;
  Owned<CUevent, &Driver::event_destroy> owned_;
};

}  // namespace gpux::detail::cuda
