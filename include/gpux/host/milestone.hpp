// One record of an event on the host.
#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include <gpux/core/progress.hpp>

namespace gpux::detail::host {

/// A wait holds on to it, so neither a later record nor the event's end disturbs the wait.
class Milestone {
 public:
  void reach() {
    time_ = std::chrono::steady_clock::now();
    reached_.advance();
  }

  [[nodiscard]] bool is_reached() const { return reached_.count() > 0; }
  void wait() const { reached_.wait_for(1); }

  [[nodiscard]] std::chrono::steady_clock::time_point time() const {
    wait();
    return time_;
  }

  /// For the checker, which sets it before the milestone is reached: how much of each stream's work came before.
  std::vector<std::uint64_t> clock;

 private:
  Progress reached_;
  std::chrono::steady_clock::time_point time_;
};

}  // namespace gpux::detail::host
