// Puts all the events of a device on one scale of time.
#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/profile/timers.hpp>

namespace gpux::detail::profile {

/// A backend tells only the time between two events, and CUDA as a float, which an hour blurs to 250 µs. So times are
/// taken from an anchor, an event whose own is known, and the anchor moves along.
class DeviceClock {
 public:
  explicit DeviceClock(DeviceTimer& device) : device_(device) {}

  /// The times of events that are done, from the first that it ever read. It may swap one for another, or for null.
  Expected<std::vector<std::chrono::nanoseconds>> read(std::span<std::unique_ptr<TimedEvent>> events) {
    std::vector<std::chrono::nanoseconds> times;
    times.reserve(events.size());
    if (!anchor_ && !events.empty()) {
      anchor_ = std::move(events.front());
      times.emplace_back(0);
    }
    while (times.size() < events.size()) {
      GPUX_TRY(const auto distances, device_.elapsed_since(*anchor_, events.subspan(times.size())));
      for (const std::chrono::nanoseconds distance : distances) {
        times.push_back(anchor_time_ + distance);
        if (distance < reach) continue;
        std::swap(anchor_, events[times.size() - 1]);
        anchor_time_ = times.back();
        break;
      }
    }
    return times;
  }

 private:
  static constexpr std::chrono::milliseconds reach{250};  // Within it a float is good to 8 ns.

  DeviceTimer& device_;
  std::unique_ptr<TimedEvent> anchor_;
  std::chrono::nanoseconds anchor_time_{};
};

}  // namespace gpux::detail::profile
