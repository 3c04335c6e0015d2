// A backend's timed events, with their type erased: so the profiler is no template, and can be compiled once.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <gpux/core/backend/parts.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/stream_options.hpp>
#include <gpux/memory/timeline.hpp>

namespace gpux::detail::profile {

class TimedEvent {
 public:
  virtual ~TimedEvent() = default;
  [[nodiscard]] virtual Expected<bool> is_done() const = 0;
};

class DeviceTimer {
 public:
  virtual ~DeviceTimer() = default;
  [[nodiscard]] virtual Expected<std::unique_ptr<TimedEvent>> create_event() = 0;
  /// All are done.
  [[nodiscard]] virtual Expected<std::vector<std::chrono::nanoseconds>> elapsed_since(
      const TimedEvent& start, std::span<const std::unique_ptr<TimedEvent>> events) = 0;
  /// For a thread of the library's, before it polls events.
  [[nodiscard]] virtual Status prepare_thread() = 0;
};

class StreamTimer {
 public:
  virtual ~StreamTimer() = default;
  /// False where the stream can take no event.
  [[nodiscard]] virtual Expected<bool> record(TimedEvent& event) const = 0;
};

template <class B>
struct TimedEventOf final : TimedEvent {
  explicit TimedEventOf(raw::Event<B> made) : event(std::move(made)) {}
  // NOLINTNEXTLINE(portability-template-virtual-member-function): a precompiled library instantiates it
  [[nodiscard]] Expected<bool> is_done() const override { return event.is_done(); }

  raw::Event<B> event;
};

template <class B>
class DeviceTimerOf final : public DeviceTimer {
 public:
  explicit DeviceTimerOf(raw::Device<B>& device) : device_(device) {}

  [[nodiscard]] Expected<std::unique_ptr<TimedEvent>> create_event() override {
    GPUX_TRY(auto event, device_.create_event(EventOptions{.timing = true}));
    return std::unique_ptr<TimedEvent>(new TimedEventOf<B>(std::move(event)));
  }

  [[nodiscard]] Expected<std::vector<std::chrono::nanoseconds>> elapsed_since(
      const TimedEvent& start, std::span<const std::unique_ptr<TimedEvent>> events) override {
    if constexpr (requires { device_.elapsed_since(event_of(start), std::span<const Event* const>()); }) {
      std::vector<const Event*> all(events.size());
      for (std::size_t i = 0; i < events.size(); ++i) all[i] = &event_of(*events[i]);
      return device_.elapsed_since(event_of(start), all);
    } else {
      std::vector<std::chrono::nanoseconds> times(events.size());
      for (std::size_t i = 0; i < events.size(); ++i) {
        GPUX_TRY(times[i], event_of(*events[i]).elapsed_since(event_of(start)));
      }
      return times;
    }
  }

  [[nodiscard]] Status prepare_thread() override {
    if constexpr (requires { device_.ignore_captures(); }) {
      return device_.ignore_captures();
    } else {
      return {};
    }
  }

 private:
  using Event = raw::Event<B>;

  static const Event& event_of(const TimedEvent& event) { return static_cast<const TimedEventOf<B>&>(event).event; }

  raw::Device<B>& device_;
};

template <class B>
class StreamTimerOf final : public StreamTimer {
 public:
  explicit StreamTimerOf(Timeline<B>& timeline) : timeline_(timeline) {}

  [[nodiscard]] Expected<bool> record(TimedEvent& event) const override {
    return timeline_.record_uncounted(static_cast<TimedEventOf<B>&>(event).event);
  }

 private:
  Timeline<B>& timeline_;
};

}  // namespace gpux::detail::profile
