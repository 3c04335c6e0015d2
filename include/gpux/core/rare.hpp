// A pointer that is nearly always null, and costs one load to look at while it is.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

namespace gpux::detail {

/// Any thread may use it.
template <class T>
class Rare {
 public:
  [[nodiscard]] bool is_set() const noexcept { return is_set_.load(std::memory_order_relaxed); }

  [[nodiscard]] std::shared_ptr<T> get() const { return is_set() ? locked_get() : nullptr; }

  void set(std::shared_ptr<T> value) {
    if (!value && !is_set()) return;
    const std::scoped_lock lock(mutex_);
    is_set_.store(value != nullptr, std::memory_order_relaxed);
    value_.swap(value);
  }

  /// Unless it has been set to another since.
  void clear(const T* value) {
    const std::scoped_lock lock(mutex_);
    if (value_.get() != value) return;
    is_set_.store(false, std::memory_order_relaxed);
    value_.reset();
  }

 private:
  [[nodiscard, gnu::cold, gnu::noinline]] std::shared_ptr<T> locked_get() const {
    const std::scoped_lock lock(mutex_);
    return value_;
  }

  std::atomic<bool> is_set_ = false;
  mutable std::mutex mutex_;
  std::shared_ptr<T> value_;
};

}  // namespace gpux::detail
