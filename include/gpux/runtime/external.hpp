// Runs work that others enqueue on a stream, or captures it.
#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

#include <gpux/core/backend/graph.hpp>
#include <gpux/core/callback_scope.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/unique_function.hpp>
#include <gpux/runtime/callback.hpp>
#include <gpux/runtime/stream_state.hpp>

namespace gpux::detail {

template <class Work, class Native>
Status call_with_handle(Work& work, [[maybe_unused]] Native handle) {
  if constexpr (std::invocable<Work&, Native>) {
    return call_for_status(work, handle);
  } else {
    return call_for_status(work);
  }
}

/// What a backend captured, such that it may be dropped inside a callback too.
template <class B>
std::shared_ptr<void> released_outside_callbacks(DeviceOwner<B> device, std::shared_ptr<void> work) {
  void* const address = work.get();
  return {address, [owner = std::move(device), kept = std::move(work)](void*) mutable {
            owner->reaper.release_soon([dropped = std::move(kept)] {});
          }};
}

/// `work` may drop the stream.
template <class B, class Work>
Status run_external(StreamState<B>& stream, Work&& work) {
  const auto device = stream.device;
  const auto timeline = stream.timeline;
  const auto recorder = stream.recorder();
  const auto handle = timeline->stream().native_handle();
  Status result;
  if (!recorder) {
    UniqueFunction<> call = [&] { result = call_with_handle(work, handle); };
    const auto run = [&] { return timeline->external(call); };
    GPUX_TRY(device->answer("external", profile::observe(stream.probe, *timeline, "external", call, run)));
    return result;
  }
  if constexpr (CapturesForeignWork<B>) {
    UniqueFunction<> call = [&] {
      const CallbackScope scope;  // The work of gpux's own calls would not be in order with the rest.
      result = call_with_handle(work, handle);
    };
    Expected<step::Foreign> foreign = device->answer("external", timeline->capture(call));
    GPUX_TRY(result);
    if (!foreign) return recorder->fail(foreign.error());
    return recorder->add(
        step::Foreign{released_outside_callbacks(device, std::move(foreign->work)), foreign->allocates});
  } else if constexpr (std::constructible_from<std::decay_t<Work>, Work>) {
    auto replay = [kept = std::forward<Work>(work), handle](const Status&) mutable {
      return call_with_handle(kept, handle);
    };
    return recorder->add(step::Call{make_repeatable(std::move(replay), device->errors), true});
  } else {
    return recorder->refuse("external", "the graph must keep the work, which cannot be copied; pass it with std::move");
  }
}

}  // namespace gpux::detail
