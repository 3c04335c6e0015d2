// The commands of a stream that failed after their calls had returned.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <limits>
#include <memory>
#include <mutex>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/remote/wire/messages.hpp>

namespace gpux::detail::remote::client {

/// Past every command of a stream.
inline constexpr Position last_position = std::numeric_limits<Position>::max();

struct FailureCount {
  void add(const Error& error) {
    if (count++ == 0) first = error;
  }

  [[nodiscard]] Status status() const {
    if (count == 0) return {};
    if (count == 1) return in_context(first, "an earlier command failed");
    return in_context(first, count, " earlier commands failed; the first");
  }

  std::size_t count = 0;
  Error first;
};

/// The earliest failure on a stream since a wait last took them. An event that is recorded meanwhile keeps it, as what
/// that event stands for stays undone whoever is told. Any thread may use it.
class EarliestFailure {
 public:
  void note(Position position, const Error& error) {
    const std::scoped_lock lock(mutex_);
    if (position >= position_) return;
    position_ = position;
    error_ = error;
  }

  [[nodiscard]] Status up_to(Position position) const {
    const std::scoped_lock lock(mutex_);
    return position < position_ ? Status() : in_context(error_, "a command before the event failed");
  }

 private:
  mutable std::mutex mutex_;
  Position position_ = last_position;
  Error error_;
};

/// Any thread may use it.
class Failures {
 public:
  explicit Failures(Id stream) : stream_(stream) {}

  [[nodiscard]] Id stream() const { return stream_; }

  /// Of all time: if it is the same after some commands as before them, none of them failed.
  [[nodiscard]] std::size_t total() const { return total_; }

  [[nodiscard]] std::shared_ptr<const EarliestFailure> earliest() const {
    const std::scoped_lock lock(mutex_);
    return earliest_;
  }

  /// `position` is the stream's after the command.
  void add(Position position, const Error& error) {
    const std::scoped_lock lock(mutex_);
    ++total_;
    untaken_.add(error);
    latest_ = std::max(latest_, position);
    earliest_->note(position, error);
  }

  [[nodiscard]] bool has_any_past(Position position) const {
    const std::scoped_lock lock(mutex_);
    return latest_ > position;
  }

  [[nodiscard]] Status peek() const {
    const std::scoped_lock lock(mutex_);
    return untaken_.status();
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    if (untaken_.count == 0) return;
    earliest_ = std::make_shared<EarliestFailure>();
    untaken_ = {};
  }

 private:
  Id stream_;
  std::atomic<std::size_t> total_ = 0;
  mutable std::mutex mutex_;
  FailureCount untaken_;
  Position latest_ = 0;
  std::shared_ptr<EarliestFailure> earliest_ = std::make_shared<EarliestFailure>();
};

}  // namespace gpux::detail::remote::client
