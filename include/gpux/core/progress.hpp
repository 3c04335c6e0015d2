// A count that one side raises and others wait for.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include <gpux/core/signal.hpp>

namespace gpux::detail {

/// It must outlive a call of `advance`, which may return later than the waits that it ends.
class Progress {
 public:
  [[nodiscard]] std::uint64_t count() const { return count_; }

  void advance() {
    ++count_;
    advanced_.wake_all();
  }

  /// Sleeps once `patience` has passed.
  void wait_for(std::uint64_t wanted, std::chrono::microseconds patience = std::chrono::microseconds(50)) const {
    advanced_.wait_until([&] { return count() >= wanted; }, patience);
  }

 private:
  std::atomic<std::uint64_t> count_ = 0;
  mutable Signal advanced_;
};

}  // namespace gpux::detail
