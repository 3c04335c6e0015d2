// Lets threads wait for a condition on atomics, with no lock and no system call while none of them sleeps.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace gpux::detail {

/// Whether `condition` comes true within `patience`. Waking a thread takes longer than running a small kernel, so a
/// wait looks for a moment before it sleeps. Any other thread that wants this processor gets it meanwhile.
template <class Condition>
bool comes_true(const Condition& condition, std::chrono::microseconds patience) {
  if (condition()) return true;
  const auto end = std::chrono::steady_clock::now() + patience;
  do {
    std::this_thread::yield();
    if (condition()) return true;
  } while (std::chrono::steady_clock::now() < end);
  return false;
}

/// Whoever makes a condition true wakes the sleepers afterwards. Both must use sequentially consistent operations.
class Signal {
 public:
  /// Returns when woken, whether or not `condition` holds by then.
  template <class Condition>
  void sleep_unless(const Condition& condition) {
    std::unique_lock lock(mutex_);
    ++sleepers_;
    if (!condition()) woken_.wait(lock);  // NOLINT(bugprone-spuriously-wake-up-functions)
    --sleepers_;
  }

  template <class Condition>
  void wait_until(const Condition& condition, std::chrono::microseconds patience) {
    if (comes_true(condition, patience)) return;
    while (!condition()) sleep_unless(condition);
  }

  void wake_one() {
    if (has_sleepers()) woken_.notify_one();
  }

  void wake_all() {
    if (has_sleepers()) woken_.notify_all();
  }

 private:
  bool has_sleepers() {
    if (sleepers_ == 0) return false;
    const std::scoped_lock lock(mutex_);  // One may be between its test and its sleep.
    return true;
  }

  std::atomic<unsigned> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable woken_;
};

}  // namespace gpux::detail
