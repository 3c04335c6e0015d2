// Runs items one after another, on a thread of its own.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/progress.hpp>
#include <gpux/core/worker_pool.hpp>

namespace gpux::detail {

/// An item is called and then destroyed before it counts as finished. The thread starts with the first item.
template <class Item>
class Queue {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  ~Queue() {
    pushed_.advance();  // With no item to show for it, which ends the thread.
    if (thread_.joinable()) thread_.join();
  }

  /// A brief item takes no time and waits for nothing.
  Status push(Item item, bool is_brief) {
    return guard(Errc::out_of_memory, "the stream cannot queue more work", [&] {
      const std::scoped_lock lock(mutex_);
      if (!thread_.joinable()) thread_ = std::thread([this] { serve(); });
      items_.push_back(std::move(item));
      if (!is_brief) last_lasting_ = pushed_.count() + 1;
      pushed_.advance();
    });
  }

  [[nodiscard]] bool is_idle() const {
    const std::uint64_t pushed = pushed_.count();
    return finished_.count() >= pushed;
  }

  /// As `is_idle`, but it waits for brief items: what one does may be seen before it counts as finished.
  [[nodiscard]] bool falls_idle() const {
    const std::uint64_t pushed = pushed_.count();
    if (finished_.count() < last_lasting_) return false;
    finished_.wait_for(pushed);
    return true;
  }

  void wait() const { finished_.wait_for(pushed_.count()); }

 private:
  void serve() {
    while (run_next()) finished_.advance();
  }

  bool run_next() {
    pushed_.wait_for(finished_.count() + 1, WorkerPool::patience);
    std::unique_lock lock(mutex_);
    if (items_.empty()) return false;
    Item item = std::move(items_.front());
    items_.pop_front();
    lock.unlock();
    item();
    return true;
  }

  Progress pushed_;
  Progress finished_;
  std::atomic<std::uint64_t> last_lasting_ = 0;
  std::mutex mutex_;
  std::deque<Item> items_;
  std::thread thread_;
};

}  // namespace gpux::detail
