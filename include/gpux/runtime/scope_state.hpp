// What a Scope owns.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/core/backend/parts.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/stream_options.hpp>
#include <gpux/memory/timeline.hpp>
#include <gpux/profile/probe.hpp>
#include <gpux/runtime/device_state.hpp>
#include <gpux/runtime/hooks.hpp>
#include <gpux/runtime/stream_state.hpp>

namespace gpux::detail {

/// Two events on a stream. They are not counted as its work, so any thread may end the interval.
template <class B>
class Interval {
 public:
  static Expected<Interval> begin(StreamState<B>& stream, std::string_view name) {
    raw::Device<B>& device = stream.device->backend;
    GPUX_TRY(auto start, device.create_event(EventOptions{.timing = true}));
    GPUX_TRY(auto end, device.create_event(EventOptions{.timing = true}));
    GPUX_TRY(const bool is_recorded, stream.timeline->record_uncounted(start));
    if (!is_recorded) {
      return failure(Errc::not_permitted, "the stream is being captured; put the scope around the launch of the graph");
    }
    Interval interval(stream, std::move(start), std::move(end));
    interval.range_ = open_range(device, name);
    if (stream.probe) {
      const profile::StreamTimerOf<B> timer(*stream.timeline);
      interval.slice_ = stream.probe->begin(timer, {profile::Category::scope, std::string(name)});
    }
    return interval;
  }

  /// Only the first call does anything.
  Status end() {
    if (!timeline_) return {};
    const std::shared_ptr<Timeline<B>> timeline = std::move(timeline_);
    range_ = {};
    if (const auto probe = std::move(probe_)) probe->end(profile::StreamTimerOf<B>(*timeline), std::move(slice_));
    GPUX_TRY(has_end_, timeline->record_uncounted(end_));
    return {};
  }

  /// The user waits here, and so knows that the work is done.
  Expected<std::chrono::nanoseconds> elapsed() {
    GPUX_TRY(end());
    if (!has_end_) {
      return failure(Errc::not_permitted, "the scope ended after its stream had failed, during a capture of it, ",
                     "or after an adopted stream was dropped; end it sooner");
    }
    GPUX_TRY(end_.sync());
    GPUX_TRY(seen_done(end_));
    return end_.elapsed_since(start_);
  }

 private:
  using Event = raw::Event<B>;

  Interval(const StreamState<B>& stream, Event start, Event end)
      : timeline_(stream.timeline), probe_(stream.probe), start_(std::move(start)), end_(std::move(end)) {}

  std::shared_ptr<Timeline<B>> timeline_;  // Until the end.
  std::shared_ptr<profile::Probe> probe_;
  std::shared_ptr<profile::Slice> slice_;
  decltype(open_range(std::declval<raw::Device<B>&>(), {})) range_{};
  Event start_;
  Event end_;
  bool has_end_ = false;
};

template <class B>
struct ScopeState {
  ScopeState(DeviceOwner<B> owner, Interval<B> its_interval)
      : device(std::move(owner)), interval(std::move(its_interval)) {}

  ScopeState(const ScopeState&) = delete;
  ScopeState& operator=(const ScopeState&) = delete;

  ~ScopeState() {
    device->reaper.release_soon(
        [&errors = *device->errors, dropped = std::move(interval)]() mutable { errors.unobserved(dropped.end()); });
  }

  DeviceOwner<B> device;
  Interval<B> interval;
};

}  // namespace gpux::detail
