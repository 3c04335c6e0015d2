// The streams of a device that may have work, and the point that each has come to.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/memory/spin_lock.hpp>
#include <gpux/memory/tally.hpp>
#include <gpux/memory/timeline.hpp>

namespace gpux::detail {

/// All the work that a device had at one moment, as a mark on each stream that was busy.
template <class B>
class Frontier {
 public:
  void add(const std::shared_ptr<Timeline<B>>& timeline) {
    const std::uint64_t count = timeline->mark();
    if (!timeline->is_known_past(count)) marks_.push_back({timeline, count});
  }

  [[nodiscard]] bool is_empty() const { return marks_.empty(); }

  /// Never waits.
  [[nodiscard]] bool has_passed() const {
    return std::ranges::all_of(marks_, [](const Mark& mark) { return mark.timeline->has_passed(mark.count); });
  }

  /// Learns how far every stream has come, and leaves a fence on each that is still busy. Never waits.
  void poll() const {
    for (const Mark& mark : marks_) mark.timeline->has_passed(mark.count);
  }

  /// Waits for every stream, also after one has failed, and gives the first error.
  [[nodiscard]] Status wait() const {
    Status first;
    for (const Mark& mark : marks_) {
      if (mark.timeline->is_known_past(mark.count)) continue;
      Status status = mark.timeline->sync_between_captures();
      if (first) first = std::move(status);
    }
    return first;
  }

 private:
  struct Mark {
    std::shared_ptr<Timeline<B>> timeline;
    std::uint64_t count;
  };

  std::vector<Mark> marks_;
};

/// Any thread may use it, inside a callback too.
template <class B>
class Timelines {
 public:
  void add(std::shared_ptr<Timeline<B>> timeline) {
    const std::scoped_lock lock(lock_);
    timelines_.push_back(std::move(timeline));
  }

  /// The stream has finished, and will be given nothing more.
  void remove(const std::shared_ptr<Timeline<B>>& timeline) {
    const std::scoped_lock lock(lock_);
    std::erase(timelines_, timeline);
    timeline->tally()->advance_to(Tally::all);
  }

  [[nodiscard]] Frontier<B> frontier() const {
    Frontier<B> frontier;
    const std::scoped_lock lock(lock_);
    for (const auto& timeline : timelines_) frontier.add(timeline);
    return frontier;
  }

  /// The pools guard themselves with it too, so that a drop takes one lock.
  [[nodiscard]] SpinLock& lock() const { return lock_; }

  /// The frontier without its cost: calls `visit(tally, mark)` for each stream that may be busy. `lock()` is held.
  template <class Visit>
  void for_each_busy(Visit visit) const {
    for (const auto& timeline : timelines_) {
      const std::uint64_t mark = timeline->mark();
      if (!timeline->is_known_past(mark)) visit(timeline->tally(), mark);
    }
  }

 private:
  mutable SpinLock lock_;
  std::vector<std::shared_ptr<Timeline<B>>> timelines_;
};

}  // namespace gpux::detail
