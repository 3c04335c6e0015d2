// A lock for what takes nanoseconds.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace gpux::detail {

/// One atomic operation for a lock and its unlock, where `std::mutex` has two and two calls. Its holder must not wait.
class SpinLock {
 public:
  void lock() noexcept {
    if (is_held_.exchange(true, std::memory_order_acquire)) [[unlikely]]
      contend();
  }

  void unlock() noexcept { is_held_.store(false, std::memory_order_release); }

 private:
  /// It sleeps in the end, because yielding does not let a holder of lower priority run.
  [[gnu::cold, gnu::noinline]] void contend() noexcept {
    constexpr unsigned spins = 256;
    constexpr unsigned yields = 64;
    for (unsigned tries = 0;; ++tries) {
      if (!is_held_.load(std::memory_order_relaxed) && !is_held_.exchange(true, std::memory_order_acquire)) return;
      if (tries >= spins + yields) {
        std::this_thread::sleep_for(std::chrono::microseconds(50));
      } else if (tries >= spins) {
        std::this_thread::yield();
      }
    }
  }

  std::atomic<bool> is_held_ = false;
};

}  // namespace gpux::detail
