// Counts a stream's work, so that a release can tell when the stream has passed a point without an event for each.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <utility>
#include <vector>

#include <gpux/core/backend/parts.hpp>
#include <gpux/core/callback_scope.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/stream_options.hpp>
#include <gpux/memory/tally.hpp>

namespace gpux::detail {

/// A backend's stream, how many commands it was given, and how many of them are known to have finished.
template <class B>
class Timeline {
 public:
  Timeline(raw::Device<B>& device, ErrorLog& errors, raw::Stream<B> stream)
      : device_(device), errors_(errors), stream_(std::move(stream)) {}

  /// Const, because all work must go through this class to be counted.
  [[nodiscard]] const raw::Stream<B>& stream() const { return stream_; }
  [[nodiscard]] const SharedTally& tally() const { return tally_; }

  /// From one thread at a time, as is `external`.
  template <class Command>
  Status submit(Command command) {
    Status status = stream_.submit(std::move(command));
    count_command();  // Part of a command that failed may be queued too.
    return status;
  }

  /// Counts what `work` enqueues as one command. No fence is recorded meanwhile: `work` may be capturing the stream.
  Status external(UniqueFunction<>& work) {
    const ExternalScope scope(*this);
    return stream_.external(work);
  }

  /// For timing, from any thread. Like a fence, the record is not the user's work. False where none may be made: in a
  /// driver's capture, which would take the event for its graph, and on a foreign stream that was dropped.
  Expected<bool> record_uncounted(raw::Event<B>& event) {
    const auto lock = is_foreign_ ? std::unique_lock(fence_mutex_) : std::unique_lock<std::mutex>();
    if (is_retired_) return false;
    if constexpr (requires { stream_.is_captured(); }) {
      if ((is_foreign_ || externals_ > 0) && stream_.is_captured()) return false;
    }
    GPUX_TRY(stream_.submit(command::Record<Event>{&event}));
    return true;
  }

  /// As `external`, but the backend's own capture takes the work.
  auto capture(UniqueFunction<>& work) {
    const std::scoped_lock lock(capture_mutex_);
    const ExternalScope scope(*this);
    return stream_.capture(work);
  }

  /// For a thread that may not be the stream's user: a wait during such a capture would fail, and spoil it.
  Status sync_between_captures() {
    const std::shared_lock lock(capture_mutex_);
    return sync();
  }

  Status sync() {
    if (is_foreign_) return sync_foreign();
    const std::uint64_t given = count();
    Status status = stream_.sync();
    tally_->advance_to(given);
    return status;
  }

  Expected<bool> is_done() {
    const std::uint64_t given = count_when_idle();
    Expected<bool> done = stream_.is_done();
    if (done.has_error() || *done) tally_->advance_to(given);
    if (done.has_error() || is_foreign_) return done;
    return is_known_past(given);  // What is left may be a fence, which is not the user's work.
  }

  /// The count that the stream must reach for all that it was given so far to be finished.
  [[nodiscard]] std::uint64_t mark() {
    const bool is_open = externals_ > 0;  // Read first: the scope counts its work before it closes.
    if (is_foreign_) ++assumed_;
    return count() + (is_open ? 1 : 0);
  }

  [[nodiscard]] bool is_known_past(std::uint64_t mark) const { return tally_->finished() >= mark; }

  /// Asks the backend if need be, and never waits. Asked again and again, it comes true though the stream stays busy.
  bool has_passed(std::uint64_t mark) {
    if (is_known_past(mark)) return true;
    std::unique_lock lock(fence_mutex_);
    const Status polled = externals_ == 0 ? poll(mark) : Status();
    lock.unlock();
    errors_.unobserved(polled);
    return is_known_past(mark);
  }

  /// Others may give this stream work at any time. So each mark counts as a command, which stands for theirs.
  void set_foreign() { is_foreign_ = true; }

  /// The user has dropped the stream, and may go on to destroy a foreign one: a last event takes its place. Where
  /// none can be recorded, the stream is left alone once it has been seen idle.
  void retire() {
    if (!is_foreign_) return;
    is_retired_ = true;
    if (CallbackScope::is_active() || errors_.is_inherited()) return;
    Status recorded;
    if (const std::scoped_lock lock(wait_mutex_, fence_mutex_); externals_ == 0) {
      recorded = record_farewell();
      if (!recorded) tally_->advance_to(Tally::all);
    }
    errors_.unobserved(recorded);
  }

 private:
  using Event = raw::Event<B>;

  /// Once the event is done, the stream has reached the mark.
  struct Fence {
    Event event;
    std::uint64_t mark;
  };

  /// With several, memory comes back as a deep queue drains, and not only once it has.
  static constexpr std::size_t most_fences = 64;

  class ExternalScope {
   public:
    explicit ExternalScope(Timeline& timeline) : timeline_(timeline) {
      const std::scoped_lock lock(timeline_.fence_mutex_);
      ++timeline_.externals_;
    }
    ExternalScope(const ExternalScope&) = delete;
    ExternalScope& operator=(const ExternalScope&) = delete;
    ~ExternalScope() {
      timeline_.count_command();
      --timeline_.externals_;
    }

   private:
    Timeline& timeline_;
  };

  /// Not a locked addition, which would wait for the driver's write-combined stores.
  void count_command() { given_.store(given_.load(std::memory_order_relaxed) + 1, std::memory_order_release); }

  [[nodiscard]] std::uint64_t count() const { return given_ + assumed_; }

  [[nodiscard]] std::uint64_t count_when_idle() const {
    const std::uint64_t given = count();  // Read first: if it has a mark from after the retirement, that is seen too.
    return is_retired_ && externals_ == 0 ? Tally::all : given;
  }

  Status sync_foreign() {
    const std::scoped_lock waiting(wait_mutex_);
    if (tally_->finished() == Tally::all) return {};
    const std::uint64_t given = count_when_idle();
    Status status = farewell_ ? farewell_->sync() : stream_.sync();
    const std::scoped_lock polling(fence_mutex_);  // So that no poll is still at the stream when this returns.
    tally_->advance_to(given);
    return status;
  }

  // `fence_mutex_` is held for the rest.

  Status poll(std::uint64_t mark) {
    if (is_known_past(mark)) return {};
    if (farewell_) return poll_farewell();
    GPUX_TRY(is_done());
    GPUX_TRY(pass_fences());
    const bool is_covered = is_known_past(mark) || (!fences_.empty() && fences_.back().mark >= mark);
    if (is_covered || fences_.size() == most_fences) return {};
    const std::uint64_t given = count();
    GPUX_TRY(Event event, record());
    fences_.push_back({std::move(event), given});
    return {};
  }

  Status pass_fences() {
    for (; !fences_.empty(); fences_.pop_front()) {
      Fence& oldest = fences_.front();
      if (!is_known_past(oldest.mark)) {
        GPUX_TRY(const bool is_fence_done, oldest.event.is_done());
        if (!is_fence_done) break;
        tally_->advance_to(oldest.mark);
      }
      spare_events_.push_back(std::move(oldest.event));
    }
    return {};
  }

  Expected<Event> record() {
    if (spare_events_.empty()) {
      GPUX_TRY(Event created, device_.create_event(EventOptions{.timing = false}));
      spare_events_.push_back(std::move(created));
    }
    Event event = std::move(spare_events_.back());
    spare_events_.pop_back();
    GPUX_TRY(stream_.submit(command::Record<Event>{&event}));
    return event;
  }

  Status record_farewell() {
    GPUX_TRY(farewell_, record());
    return {};
  }

  Status poll_farewell() {
    const Expected<bool> done = farewell_->is_done();
    if (done.has_error() || *done) tally_->advance_to(Tally::all);
    GPUX_TRY(done);
    return {};
  }

  raw::Device<B>& device_;
  ErrorLog& errors_;
  raw::Stream<B> stream_;
  std::atomic<std::uint64_t> given_ = 0;
  std::atomic<std::uint64_t> assumed_ = 0;  // The commands that stand for foreign work.
  SharedTally tally_ = std::make_shared<Tally>();
  std::atomic<int> externals_ = 0;
  std::atomic<bool> is_foreign_ = false;
  std::atomic<bool> is_retired_ = false;  // Only a foreign stream is.

  std::shared_mutex capture_mutex_;
  std::mutex fence_mutex_;
  std::deque<Fence> fences_;  // The oldest first.
  std::vector<Event> spare_events_;

  std::mutex wait_mutex_;          // Held while a foreign stream is waited for.
  std::optional<Event> farewell_;  // Set under both mutexes.
};

}  // namespace gpux::detail
