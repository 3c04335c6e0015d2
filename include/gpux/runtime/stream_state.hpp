// What a Stream and an Event own.
#pragma once

#include <atomic>
#include <memory>
#include <string_view>
#include <utility>

#include <gpux/core/backend/parts.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/rare.hpp>
#include <gpux/core/stream_options.hpp>
#include <gpux/memory/timeline.hpp>
#include <gpux/profile/probe.hpp>
#include <gpux/runtime/device_state.hpp>
#include <gpux/runtime/hooks.hpp>
#include <gpux/runtime/recorder.hpp>

namespace gpux::detail {

template <class B>
struct StreamState {
  StreamState(DeviceOwner<B> owner, raw::Stream<B> stream, int its_priority)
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
    if (capture.is_set()) [[unlikely]] {
      if (const auto taker = recorder()) return taker->take(operation, command);
    }
    const auto give = [&] { return timeline->submit(std::move(command)); };
    return device->answer(operation, profile::observe(probe, *timeline, operation, command, give));
  }

  /// Null unless the stream is being captured.
  [[nodiscard, gnu::noinline]] std::shared_ptr<Recorder<B>> recorder() {
    std::shared_ptr<Recorder<B>> taker = capture.get();
    if (!taker || taker->status() != CaptureStatus::none) return taker;
    capture.clear(taker.get());
    return nullptr;
  }

  Status refuse_in_capture(std::string_view operation, std::string_view advice = Recorder<B>::usual_advice) {
    const auto taker = capture.is_set() ? recorder() : nullptr;
    return taker ? taker->refuse(operation, advice) : Status();
  }

  /// Names memory that the latest command uses, should a graph have taken that.
  void note_use(const ExtentUse& memory) {
    if (const auto taker = capture.is_set() ? recorder() : nullptr) taker->depend_on(memory);
  }

  Status sync(std::string_view operation);

  DeviceOwner<B> device;
  /// Null unless profiling is on. Between two members that each launch reads, it costs no further line of cache.
  std::shared_ptr<profile::Probe> probe;
  std::shared_ptr<Timeline<B>> timeline;
  Rare<Recorder<B>> capture;
  int priority;
  std::shared_ptr<void> indirect_graphs;  ///< An `IndirectGraphs`, once there is need.
};

template <class B>
Status StreamState<B>::sync(std::string_view operation) {
  GPUX_TRY(refuse_in_capture(operation));
  GPUX_TRY(device->answer(operation, timeline->sync()));
  return device->answer(operation, seen_done(timeline->stream()));
}

template <class B>
struct EventState {
  EventState(DeviceOwner<B> owner, raw::Event<B> event, bool timing)
      : device(std::move(owner)), backend(std::move(event)), is_timed(timing) {}

  EventState(const EventState&) = delete;
  EventState& operator=(const EventState&) = delete;

  ~EventState() {
    auto release = [dropped = std::move(backend)] {};
    if (is_in_graph) {
      device->prompt_reaper.release_after_work(std::move(release));
    } else {
      device->reaper.release_soon(std::move(release));
    }
  }

  void note_record() {
    was_recorded = true;
    captured.set(nullptr);
  }

  DeviceOwner<B> device;
  raw::Event<B> backend;
  bool is_timed;
  std::atomic<bool> was_recorded = false;
  std::atomic<bool> is_in_graph = false;
  Rare<CapturedRecord<B>> captured;  ///< Set while its latest record is one in a capture.
};

template <class B>
Expected<std::shared_ptr<StreamState<B>>> make_stream(const DeviceOwner<B>& device, StreamOptions options) {
  GPUX_TRY(admit_on(device, "create_stream"));
  options.priority = device->nearest_priority(options.priority);
  GPUX_TRY(auto stream, device->answer("create_stream", device->backend.create_stream(options)));
  return std::make_shared<StreamState<B>>(device, std::move(stream), options.priority);
}

template <class B>
Expected<std::shared_ptr<EventState<B>>> make_event(const DeviceOwner<B>& device, EventOptions options) {
  GPUX_TRY(admit_on(device, "create_event"));
  GPUX_TRY(auto event, device->answer("create_event", device->backend.create_event(options)));
  return std::make_shared<EventState<B>>(device, std::move(event), options.timing);
}

template <class B>
Status check_event(std::string_view operation, const EventState<B>* event, const DeviceOwner<B>& device) {
  if (event == nullptr) return empty_object(operation, "event");
  return event->device == device ? Status() : foreign_object(operation, "event");
}

}  // namespace gpux::detail
