// Decides when threads have been in a loop for so long that others should have a turn.
#pragma once

#include <algorithm>
#include <utility>

#include <gpux/host/interpreter/attributes.hpp>

namespace gpux::detail::host::interpreter {

/// A rest lets the threads that have left a loop go on without those still in it. Code that counts on a warp's lanes
/// reconverging must not see that, so only a loop that seems to wait is cut short.
class Patience {
 public:
  /// For each jump backwards.
  GPUX_DETAIL_INLINE bool lasts() { return --rounds_left_ > 0 && polls_ < most_polls_; }

  /// The threads have looked for a change that another thread must make, and seen none.
  void note_poll(bool of_other_blocks) {
    polls_ = std::min(polls_ + 1, most_polls_);
    polled_other_blocks_ = polled_other_blocks_ || of_other_blocks;
  }

  /// They have written for others to see, so they do more than wait.
  void note_progress() { polls_ = 0; }

  /// Threads that poll until one rest are likely to go on so after it.
  void rest() {
    most_polls_ = polls_ == most_polls_ ? std::max(most_polls_ / 2, 2) : most_polls_at_first;
    polls_ = 0;
    rounds_left_ = most_rounds;
  }

  bool take_polled_other_blocks() { return std::exchange(polled_other_blocks_, false); }

 private:
  static constexpr int most_rounds = 1 << 16;
  static constexpr int most_polls_at_first = 16;

  int rounds_left_ = most_rounds;
  int polls_ = 0;
  int most_polls_ = most_polls_at_first;
  bool polled_other_blocks_ = false;
};

}  // namespace gpux::detail::host::interpreter
