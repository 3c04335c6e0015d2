// Deferred release: destroys what the user has dropped once the work that may use it has finished.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include <gpux/core/backend/parts.hpp>
#include <gpux/core/callback_scope.hpp>
#include <gpux/core/error_log.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/unique_function.hpp>
#include <gpux/memory/queued_callbacks.hpp>
#include <gpux/memory/timelines.hpp>

namespace gpux::detail {

/// An address may reach a kernel inside a struct, or through memory, so nothing tells which work uses a resource: it
/// must outlive all that the device had when it was dropped. Later releases so wait for no less than earlier ones, and
/// one queue serves. A forked child releases nothing of its parent's.
template <class B>
class Reaper {
 public:
  /// Owns a resource. It is called, then destroyed.
  using Release = UniqueFunction<>;

  /// `releases_wait` says whether one stops the driver until the device is idle.
  Reaper(const Timelines<B>& timelines, ErrorLog& errors, bool releases_wait = Parts<B>::release_waits)
      : timelines_(timelines), errors_(errors), releases_wait_(releases_wait) {}
  Reaper(const Reaper&) = delete;
  Reaper& operator=(const Reaper&) = delete;

  ~Reaper() {
    {
      const std::scoped_lock lock(queue_mutex_);
      is_stopping_ = true;
    }
    changed_.notify_one();
    if (thread_.joinable()) thread_.join();
    flush();
  }

  /// For what queued work may use: memory, a module, a busy stream. `bytes` is what it will free. Never waits.
  void release_after_work(Release release, std::size_t bytes = 0) noexcept {
    if (errors_.is_inherited()) {
      abandon(std::move(release));
      return;
    }
    std::unique_lock lock(queue_mutex_);  // Taken first, to keep the queue in the order of its frontiers.
    Frontier<B> frontier = timelines_.frontier();
    if (!frontier.is_empty() || releases_wait_ || CallbackScope::is_active()) {
      defer({std::move(frontier), std::move(release), bytes});
    } else {
      lock.unlock();
      release();
    }
  }

  /// For what may go at once, unless this is a callback: an event, an idle stream. Never waits.
  void release_soon(Release release) noexcept {
    if (CallbackScope::is_active() || errors_.is_inherited()) {
      release_after_work(std::move(release));
    } else {
      release();
    }
  }

  /// The memory that a flush would free.
  [[nodiscard]] std::size_t pending_bytes() const { return pending_bytes_; }

  /// Makes, on this thread, the releases whose work has finished. Where a release stops the driver until the device
  /// is idle, it is put off while the device is busy, until there is a backlog; and always while a callback is queued.
  void collect() noexcept {
    const std::scoped_lock lock(collect_mutex_);
    const bool is_patient = releases_wait_ && !has_backlog();
    while (is_oldest_ready()) {
      const auto exclusion = releases_wait_ ? QueuedCallbacks::try_exclude() : std::unique_lock<std::mutex>();
      if (releases_wait_ && !exclusion) return;
      if (is_patient && !timelines_.frontier().has_passed()) return;
      release_oldest();
    }
  }

  /// Waits for the work that holds up the pending releases, and makes them.
  void flush() noexcept {
    errors_.unobserved(newest_frontier().wait());
    const std::scoped_lock lock(collect_mutex_);
    while (is_oldest_ready()) release_oldest();
  }

 private:
  struct Entry {
    Frontier<B> frontier;
    Release release;
    std::size_t bytes;
  };

  static constexpr std::size_t backlog_entries = 1024;
  static constexpr std::size_t backlog_bytes = std::size_t{256} << 20U;
  static constexpr std::chrono::microseconds shortest_pause{200};
  static constexpr std::chrono::microseconds longest_pause{20'000};

  /// `queue_mutex_` is held.
  void defer(Entry entry) {
    pending_bytes_ += entry.bytes;
    queue_.push_back(std::move(entry));
    if (queue_.size() == 1) changed_.notify_one();
    // Without the thread nothing is lost: the next sync of the device collects.
    if (!thread_.joinable() && !is_stopping_) {
      static_cast<void>(guard(Errc::out_of_memory, "reaper", [this] { thread_ = std::thread([this] { serve(); }); }));
    }
  }

  /// Polls, so that it is never stuck on a stream while a caller needs what is already free to go.
  void serve() {
    std::chrono::microseconds pause = shortest_pause;
    std::unique_lock lock(queue_mutex_);
    while (true) {
      changed_.wait(lock, [this] { return is_stopping_ || !queue_.empty(); });
      if (is_stopping_) return;
      const std::size_t taken_before = taken_;
      lock.unlock();
      collect();
      lock.lock();
      pause = taken_ != taken_before ? shortest_pause : std::min(2 * pause, longest_pause);
      changed_.wait_for(lock, pause, [this] { return is_stopping_; });
    }
  }

  bool has_backlog() {
    const std::scoped_lock lock(queue_mutex_);
    return queue_.size() > backlog_entries || pending_bytes_ > backlog_bytes;
  }

  /// `collect_mutex_` is held, for this and the next, so the oldest entry stays where it is.
  bool is_oldest_ready() {
    std::unique_lock lock(queue_mutex_);
    if (queue_.empty()) return false;
    const Entry& oldest = queue_.front();
    lock.unlock();
    return oldest.frontier.has_passed();
  }

  void release_oldest() {
    std::unique_lock lock(queue_mutex_);
    Entry entry = std::move(queue_.front());
    queue_.pop_front();
    ++taken_;
    lock.unlock();
    entry.release();
    entry.release = {};
    pending_bytes_ -= entry.bytes;
  }

  Frontier<B> newest_frontier() {
    const std::scoped_lock lock(queue_mutex_);
    return queue_.empty() ? Frontier<B>() : queue_.back().frontier;
  }

  const Timelines<B>& timelines_;
  ErrorLog& errors_;
  bool releases_wait_;
  std::atomic<std::size_t> pending_bytes_ = 0;
  std::mutex collect_mutex_;  // Held while releases are made, which may take long.

  std::mutex queue_mutex_;  // Guards all below, and is never held for long.
  std::condition_variable changed_;
  std::deque<Entry> queue_;
  std::size_t taken_ = 0;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace gpux::detail
