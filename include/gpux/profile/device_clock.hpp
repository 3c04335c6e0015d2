// Puts all the events of a device on one scale of time.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>

namespace gpux::detail::profile {

/// A backend tells only the time between two events, and CUDA as a float, which an hour blurs to 250 µs. So times are
/// taken from an anchor, an event whose own is known, and the anchor moves along.
template <class Device, class Event>
class DeviceClock {
 public:
  explicit DeviceClock(Device& device) : device_(device) {}

  /// The times of events that are done, from the first that it ever read. It may swap one for another, or for null.
  Expected<std::vector<std::chrono::nanoseconds>> read(std::span<std::unique_ptr<Event>> events) {
    std::vector<std::chrono::nanoseconds> times;
    times.reserve(events.size());
    if (!anchor_ && !events.empty()) {
      anchor_ = std::move(events.front());
      times.emplace_back(0);
    }
    while (times.size() < events.size()) {
      GPUX_TRY(const auto distances, since_anchor(events.subspan(times.size())));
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

  Expected<std::vector<std::chrono::nanoseconds>> since_anchor(std::span<const std::unique_ptr<Event>> events) {
    if constexpr (requires { device_.elapsed_since(*anchor_, std::span<const Event* const>()); }) {
      std::vector<const Event*> all(events.size());
      for (std::size_t i = 0; i < events.size(); ++i) all[i] = events[i].get();
      return device_.elapsed_since(*anchor_, all);
    } else {
      std::vector<std::chrono::nanoseconds> distances(events.size());
      for (std::size_t i = 0; i < events.size(); ++i) {
        GPUX_TRY(distances[i], events[i]->elapsed_since(*anchor_));
      }
      return distances;
    }
  }

  Device& device_;
  std::unique_ptr<Event> anchor_;
  std::chrono::nanoseconds anchor_time_{};
};

}  // namespace gpux::detail::profile
