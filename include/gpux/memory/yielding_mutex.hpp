// A lock whose waiters give up their turn, and never sleep.
#pragma once

#include <atomic>
#include <thread>

namespace gpux::detail {

/// For short turns among threads that have nothing else to do.
class YieldingMutex {
 public:
  void lock() {
    while (is_held_.load(std::memory_order_relaxed) || is_held_.exchange(true, std::memory_order_acquire))
      std::this_thread::yield();
  }
  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_held_ = false;
};

}  // namespace gpux::detail
