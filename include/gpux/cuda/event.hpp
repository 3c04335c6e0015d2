// The CUDA backend's events.
#pragma once

#include <chrono>

#include <cuda.h>

#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/cuda/context.hpp>

namespace gpux::detail::cuda {

class Event {
 public:
  static Expected<Event> create(const Context& context, EventOptions options) {
    CUevent event{};
    GPUX_TRY(context.call(&Driver::event_create, &event, options.timing ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING));
    return Event(context, event);
  }

  [[nodiscard]] Status sync() const { return context_->call(&Driver::event_synchronize, handle_.get()); }
  [[nodiscard]] Expected<bool> is_done() const { return context_->query(&Driver::event_query, handle_.get()); }

  [[nodiscard]] Expected<std::chrono::nanoseconds> elapsed_since(const Event& start) const {
    float milliseconds = 0;
    GPUX_TRY(context_->call(&Driver::event_elapsed_time, &milliseconds, start.handle_.get(), handle_.get()));
    return std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double, std::milli>(milliseconds));
  }

  [[nodiscard]] CUevent native_handle() const { return handle_.get(); }

 private:
  Event(const Context& context, CUevent event) : context_(&context), handle_(event, {&context}) {}

  const Context* context_;
  Owned<CUevent, &Driver::event_destroy> handle_;
};

}  // namespace gpux::detail::cuda
