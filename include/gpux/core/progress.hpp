// A count that one side raises and others wait for.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

namespace gpux::detail {

/// It must outlive a call of `advance`, which may return later than the waits that it ends.
class Progress {
 public:
  [[nodiscard]] std::uint64_t count() const { return count_.load(std::memory_order_acquire); }

  void advance() {
    {
      const std::scoped_lock lock(mutex_);
      count_.fetch_add(1, std::memory_order_release);
    }
    advanced_.notify_all();
  }

  /// Looks for a moment before it sleeps: waking a thread takes longer than running a small kernel.
  void wait_for(std::uint64_t wanted) const {
    if (count() >= wanted) return;
    const auto patience = std::chrono::steady_clock::now() + std::chrono::microseconds(50);
    while (std::chrono::steady_clock::now() < patience) {
      std::this_thread::yield();
      if (count() >= wanted) return;
    }
    std::unique_lock lock(mutex_);
    advanced_.wait(lock, [&] { return count() >= wanted; });
  }

 private:
  std::atomic<std::uint64_t> count_ = 0;
  mutable std::mutex mutex_;
  mutable std::condition_variable advanced_;
};

}  // namespace gpux::detail
