// Which of a block's threads run next. Threads at the same step run together, and the earliest step goes first.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include <gpux/host/interpreter/attributes.hpp>
#include <gpux/host/interpreter/code.hpp>
#include <gpux/host/interpreter/patience.hpp>
#include <gpux/host/interpreter/thread_set.hpp>

namespace gpux::detail::host::interpreter {

/// A thread is active, ready (left behind at a step), waiting (for other threads), resting (after too long in a loop,
/// until all that are ready have had their turn), or it has exited.
class Paths {
 public:
  Paths(const Shape& shape, const Code& code)
      : whole_(shape, Mask::whole(shape)),
        part_(whole_),
        held_(SlotSet::words_for(code.slots.size())),
        held_by_waiters_(held_.size()) {}
  Paths(const Paths&) = delete;
  Paths& operator=(const Paths&) = delete;

  /// All threads become active.
  GPUX_DETAIL_HOT void restart() {
    ready_.clear();
    earliest_ready_ = nullptr;
    resting_.clear();
    waiting_ = 0;
    alone_ = true;
    if (any_exited_) alive_ = whole_.mask();
    any_exited_ = false;
    active_ = &whole_;
    patience = {};
  }

  /// These threads become active, and the others count as exited.
  void restart(const Mask& threads) {
    restart();
    alive_ = threads;
    any_exited_ = true;
    part_.assign(threads);
    active_ = &part_;
  }

  [[nodiscard]] GPUX_DETAIL_INLINE const ThreadSet& active() const { return *active_; }
  [[nodiscard]] const Mask& alive() const { return alive_; }
  /// Whether the active threads are all that have not exited.
  [[nodiscard]] GPUX_DETAIL_INLINE bool alone() const { return alone_; }
  [[nodiscard]] bool any_waiting() const { return waiting_ > 0; }
  [[nodiscard]] bool any_resting() const { return !resting_.empty(); }

  /// Whether a thread that is not active may still read `slot`. If none can, a write may spoil their lanes.
  [[nodiscard]] GPUX_DETAIL_INLINE bool is_held(Slot slot) const {
    return !alone_ && (held_words_[slot / 64] >> (slot % 64) & 1) != 0;
  }

  /// The active threads move on to `to`. This and the functions below give the step to run next.
  GPUX_DETAIL_INLINE const Step* go_to(const Step* to) {
    if (earliest_ready_ == nullptr || to < earliest_ready_) return to;
    if (to == earliest_ready_ && would_all_be_together()) {
      ready_.pop_back();
      earliest_ready_ = nullptr;
      alone_ = true;
      active_ = &whole_;
      return to;
    }
    leave_at(to, active_->mask());
    return resume();
  }

  /// As `go_to`, but a thread cannot loop for ever while the one that it waits for stands still.
  GPUX_DETAIL_INLINE const Step* jump(const Step& from, std::int32_t distance) {
    if (distance > 0 || patience.lasts()) return go_to(&from + distance);
    branch(from, distance, active_->mask());
    return resume();
  }

  /// Some of the active threads jump. Once all have, call `resume`.
  GPUX_DETAIL_HOT void branch(const Step& from, std::int32_t distance, const Mask& threads) {
    if (distance > 0 || patience.lasts()) {
      leave_at(&from + distance, threads);
    } else {
      resting_.emplace_back(threads, &from + distance);
      patience.rest();
    }
  }

  /// The active threads part ways. The `near` ones jump to the earlier step.
  GPUX_DETAIL_INLINE const Step* split(const Step& from, std::int32_t near, const Mask& near_threads, std::int32_t far,
                                       const Mask& far_threads) {
    const bool was_alone = alone_;
    branch(from, far, far_threads);
    if (far <= 0 || earliest_ready_ <= &from + near || (near <= 0 && !patience.lasts())) {
      branch(from, near, near_threads);
      return resume();
    }
    add_live(held_words_, *(&from + far), was_alone);
    part_.assign(near_threads);
    active_ = &part_;
    return &from + near;
  }

  /// Makes `threads` ready at `step`.
  GPUX_DETAIL_HOT void leave_at(const Step* step, const Mask& threads) {
    alone_ = false;
    if (step == earliest_ready_) {
      ready_.back().threads = ready_.back().threads | threads;
    } else if (earliest_ready_ == nullptr || step < earliest_ready_) {
      ready_.emplace_back(threads, step);
      earliest_ready_ = step;
    } else {
      leave_behind(step, threads);
    }
  }

  void leave_at(const Step* step, unsigned warp, std::uint32_t lanes) {
    if (step == earliest_ready_) {
      ready_.back().threads[warp] |= lanes;
      return;
    }
    Mask threads{};
    threads[warp] = lanes;
    leave_at(step, threads);
  }

  /// Some lanes wait at `step` until `release` sends them to the next one.
  void wait_at(const Step& step, std::uint32_t lanes) {
    add_live(held_by_waiters_.data(), step, waiting_ == 0);
    waiting_ += std::popcount(lanes);
  }
  void release(const Step& step, unsigned warp, std::uint32_t lanes) {
    waiting_ -= std::popcount(lanes);
    leave_at(&step + 1, warp, lanes);
  }

  GPUX_DETAIL_HOT void exit_active() {
    alive_ = without(alive_, active_->mask());
    any_exited_ = true;
  }

  void wake_resting() {
    for (const Path& path : resting_) leave_at(path.step, path.threads);
    resting_.clear();
  }

  /// Once the active threads have all been sent elsewhere, activates the earliest that are ready.
  GPUX_DETAIL_HOT const Step* resume() {
    const Step* step = earliest_ready_;
    if (step == nullptr) return nullptr;
    const bool all = would_all_be_together();
    if (!all) part_.assign(ready_.back().threads);
    active_ = all ? &whole_ : &part_;
    ready_.pop_back();
    note_held();
    return step;
  }

  Patience patience;

 private:
  struct Path {
    Path(const Mask& its_threads, const Step* its_step) : threads(its_threads), step(its_step) {}

    Mask threads;
    const Step* step;
  };

  /// Whether the one ready path and the active threads make up the whole block.
  [[nodiscard]] GPUX_DETAIL_INLINE bool would_all_be_together() const {
    return ready_.size() == 1 && resting_.empty() && waiting_ == 0 && !any_exited_;
  }

  [[gnu::noinline]] void leave_behind(const Step* step, const Mask& threads) {
    const auto place = std::ranges::lower_bound(ready_, step, std::greater{}, &Path::step);
    if (place->step == step) {
      place->threads = place->threads | threads;
    } else {
      ready_.emplace(place, threads, step);
    }
  }

  /// Adds the slots that threads at `step` may still read to `words`, or to nothing if `afresh`.
  GPUX_DETAIL_INLINE void add_live(std::uint64_t* words, const Step& step, bool afresh) const {
    const std::uint64_t kept = afresh ? 0 : ~std::uint64_t{0};
    const std::uint64_t* live = step.live->words.data();
    for (std::size_t i = 0; i < held_.size(); ++i) words[i] = (words[i] & kept) | live[i];
  }

  GPUX_DETAIL_HOT void note_held() {
    earliest_ready_ = ready_.empty() ? nullptr : ready_.back().step;
    alone_ = ready_.empty() && resting_.empty() && waiting_ == 0;
    if (alone_) return;
    bool afresh = waiting_ == 0;
    if (!afresh) std::ranges::copy(held_by_waiters_, held_words_);
    for (const Path& path : ready_) add_live(held_words_, *path.step, std::exchange(afresh, false));
    for (const Path& path : resting_) add_live(held_words_, *path.step, std::exchange(afresh, false));
  }

  ThreadSet whole_;
  ThreadSet part_;
  const ThreadSet* active_ = &whole_;
  Mask alive_ = whole_.mask();
  std::vector<Path> ready_;  // The earliest last.
  const Step* earliest_ready_ = nullptr;
  std::vector<Path> resting_;
  int waiting_ = 0;
  bool alone_ = true;
  bool any_exited_ = false;
  std::vector<std::uint64_t> held_;
  std::uint64_t* held_words_ = held_.data();
  std::vector<std::uint64_t> held_by_waiters_;
};

}  // namespace gpux::detail::host::interpreter
