// A count of bytes, and the most that it has been.
#pragma once

#include <atomic>
#include <cstddef>

namespace gpux::detail {

/// Any thread may use it.
class Gauge {
 public:
  void add(std::size_t bytes) {
    const std::size_t sum = now_ += bytes;
    std::size_t seen = peak_;
    while (seen < sum && !peak_.compare_exchange_weak(seen, sum)) {
    }
  }

  void subtract(std::size_t bytes) { now_ -= bytes; }

  [[nodiscard]] std::size_t now() const { return now_; }
  [[nodiscard]] std::size_t peak() const { return peak_; }

 private:
  std::atomic<std::size_t> now_ = 0;
  std::atomic<std::size_t> peak_ = 0;
};

}  // namespace gpux::detail
