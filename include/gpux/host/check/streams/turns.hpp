// Runs a checked device's commands in the order of their submission, so that a bug gives the same report on each run.
#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>

namespace gpux::detail::host::check::streams {

/// A command may wait for a later one, as a callback that waits for the host does. So each has only so long before
/// other streams go past it. Any thread may use this.
class Turns {
 public:
  /// Gives the command's serial.
  std::uint64_t enter(std::size_t track) {
    const std::scoped_lock lock(mutex_);
    lines_[track].serials.insert(next_serial_);
    return next_serial_++;
  }

  /// Waits for the earlier commands of other streams. Later ones then wait for this one, for at most `patience`.
  void begin(std::size_t track, std::uint64_t serial, std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    while (const Line* ahead = line_ahead_of(serial)) {
      if (const auto overdue = ahead->overdue_at) {
        changed_.wait_until(lock, *overdue);
      } else {
        changed_.wait(lock);
      }
    }
    lines_[track].overdue_at = std::chrono::steady_clock::now() + patience;
    changed_.notify_all();
  }

  void leave(std::size_t track, std::uint64_t serial) {
    const std::scoped_lock lock(mutex_);
    Line& line = lines_[track];
    if (*line.serials.begin() == serial) line.overdue_at.reset();
    line.serials.erase(serial);
    if (line.serials.empty()) lines_.erase(track);
    changed_.notify_all();
  }

  [[nodiscard]] std::uint64_t next_serial() const {
    const std::scoped_lock lock(mutex_);
    return next_serial_;
  }

  [[nodiscard]] bool have_left_before(std::uint64_t serial) const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::all_of(lines_, [&](const auto& each) { return *each.second.serials.begin() >= serial; });
  }

 private:
  /// A stream's unfinished commands.
  struct Line {
    std::set<std::uint64_t> serials;
    std::optional<std::chrono::steady_clock::time_point> overdue_at;  ///< Set while the first one runs.
  };

  [[nodiscard]] const Line* line_ahead_of(std::uint64_t serial) const {
    const auto now = std::chrono::steady_clock::now();
    for (const auto& [track, line] : lines_) {
      if (line.serials.contains(serial)) continue;
      if (*line.serials.begin() < serial && (!line.overdue_at || now < *line.overdue_at)) return &line;
    }
    return nullptr;
  }

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::size_t, Line> lines_;
  std::uint64_t next_serial_ = 0;
};

}  // namespace gpux::detail::host::check::streams
