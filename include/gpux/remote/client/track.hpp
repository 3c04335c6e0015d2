// How far a server's stream has come, the downloads that it still owes, and what has failed on it.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>

#include <gpux/core/commands.hpp>
#include <gpux/remote/client/failures.hpp>
#include <gpux/remote/wire/boxes.hpp>
#include <gpux/remote/wire/messages.hpp>

namespace gpux::detail::remote::client {

/// Any thread may use it.
class Track {
 public:
  explicit Track(Id stream) : failures_(stream) {}

  [[nodiscard]] Position reached() const { return reached_; }
  [[nodiscard]] Position sent() const { return sent_; }
  [[nodiscard]] Failures& failures() { return failures_; }

  /// Before the command leaves. Gives the position after it.
  Position count(Position weight) { return sent_ += weight; }

  /// The download that takes the stream to `position` is for the target of `copy`.
  void expect(Position position, const command::Copy& copy) {
    const std::scoped_lock lock(mutex_);
    const Bounds target{address_of(copy.to), address_of(copy.to) + reach_of(box_of(copy), target_of(copy))};
    hull_ = downloads_.empty() ? target : Bounds{std::min(hull_.begin, target.begin), std::max(hull_.end, target.end)};
    downloads_.push_back({position, copy, target});
  }

  [[nodiscard]] std::optional<command::Copy> expected(Position position) const {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::lower_bound(downloads_, position, {}, &Download::position);
    if (found == downloads_.end() || found->position != position) return std::nullopt;
    return found->copy;
  }

  /// Whether a download may yet write to these bytes of the client's.
  [[nodiscard]] bool will_write(Address first, std::size_t bytes) const {
    const std::scoped_lock lock(mutex_);
    const auto is_met = [&](const Bounds& target) { return target.begin < first + bytes && first < target.end; };
    return is_met(hull_) && std::ranges::any_of(downloads_, is_met, &Download::target);
  }

  /// False past what was sent: a later download would count as done, and its data could then land in freed memory.
  [[nodiscard]] bool advance_to(Position position) {
    if (position > sent_) return false;
    pass(position);
    return true;
  }

  /// The stream is gone, and so nothing waits for it.
  void end() { pass(last_position); }

 private:
  struct Bounds {
    Address begin = 0;
    Address end = 0;
  };

  struct Download {
    Position position;
    command::Copy copy;
    Bounds target;
  };

  void pass(Position position) {
    const std::scoped_lock lock(mutex_);
    while (!downloads_.empty() && downloads_.front().position <= position) downloads_.pop_front();
    if (position > reached_) reached_ = position;
  }

  std::atomic<Position> sent_ = 0;
  std::atomic<Position> reached_ = 0;
  Failures failures_;
  mutable std::mutex mutex_;
  std::deque<Download> downloads_;
  Bounds hull_;  // Around their targets, which spares most uploads a look at each of thousands.
};

}  // namespace gpux::detail::remote::client
