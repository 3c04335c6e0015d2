// What a Stream and an Event own.
#pragma once

#include <atomic>
#include <memory>
#include <string_view>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/memory/timeline.hpp>
#include <gpux/profile/probe.hpp>
#include <gpux/runtime/device_state.hpp>
#include <gpux/runtime/hooks.hpp>

namespace gpux::detail {

template <class B>
struct StreamState {
  StreamState(DeviceOwner<B> owner, typename B::Stream stream, int its_priority)
      : device(std::move(owner)),
        probe(device->profiler ? device->profiler->add_stream() : nullptr),
        timeline(std::make_shared<Timeline<B>>(device->backend, *device->errors, std::move(stream))),
        priority(its_priority) {
    device->timelines.add(timeline);
  }

  StreamState(const StreamState&) = delete;
  StreamState& operator=(const StreamState&) = delete;

  /// A stream that is dropped still runs what it was given, and releases go on waiting for it.
  ~StreamState() {
    timeline->retire();
    const bool is_idle = timeline->is_known_past(timeline->mark());
    auto release = [&all = device->timelines, dropped = std::move(timeline)] { all.remove(dropped); };
    if (is_idle) {
      device->reaper.release_soon(std::move(release));
    } else {
      device->reaper.release_after_work(std::move(release));
    }
  }

  template <class Command>
  Status submit(std::string_view operation, Command command) {
    const auto give = [&] { return timeline->submit(std::move(command)); };
    return device->answer(operation, profile::observe(probe, *timeline, operation, command, give));
  }

  Status sync(std::string_view operation) {
    GPUX_TRY(device->answer(operation, timeline->sync()));
    return device->answer(operation, seen_done(timeline->stream()));
  }

  DeviceOwner<B> device;
  /// Null unless profiling is on. Between two members that each launch reads, it costs no further line of cache.
  std::shared_ptr<profile::Probe<B>> probe;
  std::shared_ptr<Timeline<B>> timeline;
  int priority;
};

template <class B>
struct EventState {
  EventState(DeviceOwner<B> owner, typename B::Event event, bool timing)
      : device(std::move(owner)), backend(std::move(event)), is_timed(timing) {}

  EventState(const EventState&) = delete;
  EventState& operator=(const EventState&) = delete;

  ~EventState() {
    device->reaper.release_soon([dropped = std::move(backend)] {});
  }

  DeviceOwner<B> device;
  typename B::Event backend;
  bool is_timed;
  std::atomic<bool> was_recorded = false;
};

}  // namespace gpux::detail
