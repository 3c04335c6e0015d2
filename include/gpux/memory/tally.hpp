// How far a stream is known to have come, for those who must not keep the stream itself alive.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>

namespace gpux::detail {

/// How many of a stream's commands are known to have finished. Its address names the stream.
class Tally {
 public:
  /// For a stream that has finished all that it will ever be asked about.
  static constexpr std::uint64_t all = std::numeric_limits<std::uint64_t>::max();

  [[nodiscard]] std::uint64_t finished() const { return finished_; }

  void advance_to(std::uint64_t count) {
    std::uint64_t known = finished_;
    while (known < count && !finished_.compare_exchange_weak(known, count)) {
    }
  }

 private:
  std::atomic<std::uint64_t> finished_ = 0;
};

using SharedTally = std::shared_ptr<Tally>;

}  // namespace gpux::detail
