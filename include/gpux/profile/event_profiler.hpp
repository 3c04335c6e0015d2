// Profiles any backend with its timed events: one before and one after each command, read in batches as they finish.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/message.hpp>
#include <gpux/profile/device_clock.hpp>
#include <gpux/profile/logbook.hpp>
#include <gpux/profile/probe.hpp>
#include <gpux/profile/stamp_queue.hpp>
#include <gpux/profile/ticker.hpp>
#include <gpux/profile/timers.hpp>
#include <gpux/profile/trace.hpp>

namespace gpux::detail::profile {

/// Without a trace it times only what has a total.
class EventProfiler final : public Profiler {
 public:
  EventProfiler(std::unique_ptr<DeviceTimer> device, ErrorLog& errors, std::optional<Trace> trace)
      : device_(std::move(device)), errors_(errors), has_trace_(trace.has_value()), logbook_(std::move(trace)) {}

  EventProfiler(const EventProfiler&) = delete;
  EventProfiler& operator=(const EventProfiler&) = delete;
  ~EventProfiler() override { finish(); }

  [[nodiscard]] std::shared_ptr<Probe> add_stream() override {
    const std::scoped_lock lock(streams_mutex_);
    return streams_.emplace_back(std::make_shared<StreamProbe>(*this, ++stream_count_));
  }

  void collect() noexcept override {
    note(guard(Errc::out_of_memory, "reading events", [this] { return read_finished(); }));
  }

  /// Polls, since a wait would keep others from reading.
  void finish() noexcept override {
    note(guard(Errc::out_of_memory, "reading events", [this] {
      std::vector<std::pair<std::shared_ptr<StreamProbe>, std::uint64_t>> goals;
      for (const auto& stream : streams()) goals.emplace_back(stream, stream->queue.recorded());
      note(read_finished());
      for (const auto& [stream, goal] : goals) {
        while (stream->queue.taken() < goal) {
          std::this_thread::sleep_for(std::chrono::microseconds(100));
          note(read_finished());
        }
      }
      const std::scoped_lock written(read_mutex_);  // Another thread may have taken the last.
    }));
  }

  [[nodiscard]] Profile totals() override {
    const std::scoped_lock lock(read_mutex_);
    return logbook_.totals();
  }

  void reset_totals() override {
    const std::scoped_lock lock(read_mutex_);
    logbook_.reset_totals();
  }

 private:
  class StreamProbe final : public Probe {
   public:
    StreamProbe(EventProfiler& owner, unsigned number) : queue(*owner.device_), log{number}, owner_(owner) {}

    [[nodiscard]] std::shared_ptr<Slice> begin(const StreamTimer& timer, Activity activity) override {
      if (owner_.has_trace_ ? activity.category == Category::none : !activity.has_total()) return nullptr;
      if (const std::uint64_t count = queue.recorded();
          count >= help_at_ && count >= queue.taken() + StampQueue::backlog) {
        help_at_ = count + (StampQueue::backlog / 4);  // The backlog may be the device's.
        owner_.collect();
      }
      auto slice = std::make_shared<Slice>(Slice{std::move(activity)});
      return record(timer, slice, false) ? slice : nullptr;
    }

    void end(const StreamTimer& timer, std::shared_ptr<Slice> slice) override {
      if (slice) record(timer, std::move(slice), true);
    }

    StampQueue queue;
    StreamLog log;

   private:
    bool record(const StreamTimer& timer, std::shared_ptr<Slice> slice, bool is_end) {
      const Expected<bool> is_recorded = queue.record(timer, std::move(slice), is_end);
      if (is_recorded.has_error()) owner_.note(is_recorded.error());
      return is_recorded.has_value() && *is_recorded;
    }

    EventProfiler& owner_;
    std::atomic<std::uint64_t> help_at_ = 0;
  };

  /// Forgets those that were dropped and have nothing left.
  std::vector<std::shared_ptr<StreamProbe>> streams() {
    const std::scoped_lock lock(streams_mutex_);
    std::erase_if(streams_, [](const auto& stream) {
      return stream.use_count() == 1 && stream->queue.taken() == stream->queue.recorded();
    });
    return streams_;
  }

  Status read_finished() {
    const std::scoped_lock lock(read_mutex_);
    const auto all = streams();
    std::vector<std::vector<Stamp>> stamps(all.size());
    Status status;
    for (std::size_t i = 0; i < all.size(); ++i) stamps[i] = read_stamps(all[i]->queue, status);
    for (std::size_t i = 0; i < all.size(); ++i) {
      for (const Stamp& stamp : stamps[i]) logbook_.add(all[i]->log, stamp);
    }
    if (is_fault(status)) logbook_.add_fault(status.error());
    GPUX_TRY(logbook_.flush());
    return status;
  }

  std::vector<Stamp> read_stamps(StampQueue& queue, Status& status) {
    StampQueue::Batch done = queue.take_done(status);
    if (const auto times = clock_.read(done.events)) {
      for (std::size_t i = 0; i < done.stamps.size(); ++i) {
        done.stamps[i].device_time = (*times)[i];
        logbook_.align(done.stamps[i]);
      }
    } else {
      status = times.error();
    }
    queue.recycle(done.events);
    return std::move(done.stamps);
  }

  static bool is_fault(const Status& status) { return !status && status.error().code() == Errc::kernel_fault; }

  /// A fault is left for the user's own waits to find, and any other error would come again with each command.
  void note(const Status& status) noexcept {
    if (status || is_fault(status) || has_reported_.exchange(true)) return;
    errors_.unobserved(in_context(status.error(), "profiling"));
  }

  std::unique_ptr<DeviceTimer> device_;
  ErrorLog& errors_;
  bool has_trace_;
  std::atomic<bool> has_reported_ = false;

  std::mutex streams_mutex_;
  std::vector<std::shared_ptr<StreamProbe>> streams_;
  unsigned stream_count_ = 0;

  std::mutex read_mutex_;  // Guards the next two, and the streams' logs.
  DeviceClock clock_{*device_};
  Logbook logbook_;

  Ticker ticker_{std::chrono::milliseconds(50), [this] { note(device_->prepare_thread()); }, [this] { collect(); }};
};

}  // namespace gpux::detail::profile
