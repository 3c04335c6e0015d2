// Counts a stream's work, so that a release can tell when the stream has passed a point without an event for each.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

#include <gpux/core/commands.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>

namespace gpux::detail {

/// A backend's stream, how many commands it was given, and how many of them are known to have finished.
template <class B>
class Timeline {
 public:
  Timeline(typename B::Device& device, ErrorLog& errors, typename B::Stream stream)
      : device_(device), errors_(errors), stream_(std::move(stream)) {}

  /// Const, because all work must go through this class to be counted.
  [[nodiscard]] const typename B::Stream& stream() const { return stream_; }

  template <class Command>
  Status submit(Command command) {
    Status status = stream_.submit(std::move(command));
    ++given_;  // Part of a command that failed may be queued too.
    return status;
  }

  /// Counts what `work` enqueues as one command. No fence is recorded meanwhile: `work` may be capturing the stream.
  Status external(UniqueFunction<>& work) {
    const ExternalScope scope(*this);
    return stream_.external(work);
  }

  Status sync() {
    const std::uint64_t given = given_;
    Status status = stream_.sync();
    advance_to(given);
    return status;
  }

  Expected<bool> is_done() {
    const std::uint64_t given = given_;
    Expected<bool> done = stream_.is_done();
    if (done.has_error() || *done) advance_to(given);
    if (done.has_error()) return done;
    return finished_ >= given;  // What is left may be a fence, which is not the user's work.
  }

  /// The count that the stream must reach for all that it was given so far to be finished.
  [[nodiscard]] std::uint64_t mark() const {
    const bool is_open = externals_ > 0;  // Read first: the scope counts its work before it closes.
    return given_ + (is_open ? 1 : 0);
  }

  [[nodiscard]] bool is_known_past(std::uint64_t mark) const { return finished_ >= mark; }

  /// Asks the backend if need be, and never waits. Asked again and again, it comes true though the stream stays busy.
  bool has_passed(std::uint64_t mark) {
    if (is_known_past(mark)) return true;
    const std::scoped_lock lock(fence_mutex_);
    if (externals_ == 0) errors_.unobserved(poll(mark));
    return is_known_past(mark);
  }

 private:
  class ExternalScope {
   public:
    explicit ExternalScope(Timeline& timeline) : timeline_(timeline) {
      const std::scoped_lock lock(timeline_.fence_mutex_);
      ++timeline_.externals_;
    }
    ExternalScope(const ExternalScope&) = delete;
    ExternalScope& operator=(const ExternalScope&) = delete;
    ~ExternalScope() {
      ++timeline_.given_;
      --timeline_.externals_;
    }

   private:
    Timeline& timeline_;
  };

  Status poll(std::uint64_t mark) {
    GPUX_TRY(is_done());
    if (!is_known_past(fence_mark_)) {
      GPUX_TRY(const bool is_fence_done, fence_->is_done());
      if (!is_fence_done) return {};
      advance_to(fence_mark_);
    }
    return is_known_past(mark) ? Status() : record_fence();
  }

  Status record_fence() {
    if (!fence_) {
      GPUX_TRY(fence_, device_.create_event(EventOptions{.timing = false}));
    }
    const std::uint64_t given = given_;
    GPUX_TRY(stream_.submit(command::Record<typename B::Event>{&*fence_}));
    fence_mark_ = given;
    return {};
  }

  void advance_to(std::uint64_t count) {
    std::uint64_t known = finished_;
    while (known < count && !finished_.compare_exchange_weak(known, count)) {
    }
  }

  typename B::Device& device_;
  ErrorLog& errors_;
  typename B::Stream stream_;
  std::atomic<std::uint64_t> given_ = 0;
  std::atomic<std::uint64_t> finished_ = 0;
  std::atomic<int> externals_ = 0;

  std::mutex fence_mutex_;
  std::optional<typename B::Event> fence_;  // Once done, the stream has reached `fence_mark_`.
  std::uint64_t fence_mark_ = 0;
};

}  // namespace gpux::detail
