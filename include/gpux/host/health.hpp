// Whether a kernel has failed on a host device, which then stays failed.
#pragma once

#include <atomic>
#include <mutex>

#include <gpux/core/expected.hpp>

namespace gpux::detail::host {

/// Any thread may use it.
class Health {
 public:
  [[nodiscard]] Status status() const {
    if (has_failed_.load(std::memory_order_acquire)) return fault_;
    return {};
  }

  /// The first failure stays. Whatever stopped a kernel midway, its results are lost, so it counts as a fault.
  void fail(const Error& error) {
    const std::scoped_lock lock(mutex_);
    if (has_failed_) return;
    fault_ = error.code() == Errc::kernel_fault ? error : Error(Errc::kernel_fault, error.message());
    has_failed_.store(true, std::memory_order_release);
  }

 private:
  std::atomic<bool> has_failed_ = false;
  std::mutex mutex_;
  Error fault_;
};

}  // namespace gpux::detail::host
