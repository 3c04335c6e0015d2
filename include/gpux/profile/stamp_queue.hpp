// The timed events that were recorded on one stream, until they are read.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/profile/logbook.hpp>
#include <gpux/profile/timers.hpp>

namespace gpux::detail::profile {

/// Any thread may record, and one at a time may take.
class StampQueue {
 public:
  using Event = std::unique_ptr<TimedEvent>;

  /// Each stamp has the event of its index.
  struct Batch {
    std::vector<Stamp> stamps;
    std::vector<Event> events;

    /// Moves the first `count` to the end of `other`.
    void give(std::size_t count, Batch& other) {
      for (std::size_t i = 0; i < count; ++i) {
        other.stamps.push_back(std::move(stamps[i]));
        other.events.push_back(std::move(events[i]));
      }
      stamps.erase(stamps.begin(), stamps.begin() + static_cast<std::ptrdiff_t>(count));
      events.erase(events.begin(), events.begin() + static_cast<std::ptrdiff_t>(count));
    }
  };

  /// Once this many wait to be read, whoever records helps to read them. It also bounds the spare events.
  static constexpr std::size_t backlog = std::size_t{1} << 15U;

  explicit StampQueue(DeviceTimer& device) : device_(device) {}

  [[nodiscard]] std::uint64_t recorded() const { return recorded_; }
  [[nodiscard]] std::uint64_t taken() const { return taken_; }

  /// False where the stream can take no event.
  Expected<bool> record(const StreamTimer& timer, std::shared_ptr<Slice> slice, bool is_end) {
    GPUX_TRY(Event event, spare_event());
    const std::scoped_lock in_order(record_mutex_);
    const nanoseconds given = host_time();
    Expected<bool> is_recorded = timer.record(*event);
    // A kernel may fault before its end is recorded, and that is the kernel that a trace must show.
    if (is_recorded.has_error() ? is_recorded.error().code() != Errc::kernel_fault : !*is_recorded) return is_recorded;
    const std::scoped_lock lock(mutex_);
    fresh_.stamps.push_back({std::move(slice), is_end, given});
    fresh_.events.push_back(std::move(event));
    ++recorded_;
    return true;
  }

  /// Events finish in order, so a few questions find all that have. An error also ends an event, and goes to `status`.
  Batch take_done(Status& status) {
    {
      const std::scoped_lock lock(mutex_);
      fresh_.give(fresh_.stamps.size(), waiting_);
    }
    const auto is_over = [&](const Event& event) {
      const Expected<bool> is_done = event->is_done();
      if (is_done.has_error()) status = is_done.error();
      return is_done.has_error() || *is_done;
    };
    const std::vector<Event>& events = waiting_.events;
    const bool are_all_over = events.empty() || is_over(events.back());
    const auto end = are_all_over ? events.end() : std::partition_point(events.begin(), events.end() - 1, is_over);
    Batch done;
    waiting_.give(static_cast<std::size_t>(end - events.begin()), done);
    taken_ += done.stamps.size();
    return done;
  }

  void recycle(std::vector<Event>& events) {
    const std::scoped_lock lock(mutex_);
    for (Event& event : events) {
      if (event && spares_.size() < backlog) spares_.push_back(std::move(event));
    }
  }

 private:
  Expected<Event> spare_event() {
    if (const std::scoped_lock lock(mutex_); !spares_.empty()) {
      Event event = std::move(spares_.back());
      spares_.pop_back();
      return event;
    }
    return device_.create_event();
  }

  DeviceTimer& device_;
  std::mutex record_mutex_;  // Held for long if the backend's queue is full, so the taker never needs it.
  std::mutex mutex_;         // Guards the next two.
  Batch fresh_;
  std::vector<Event> spares_;
  Batch waiting_;  // The taker's alone.
  std::atomic<std::uint64_t> recorded_ = 0;
  std::atomic<std::uint64_t> taken_ = 0;
};

}  // namespace gpux::detail::profile
