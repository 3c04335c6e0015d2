// Happens-before among a launch's threads: what barriers, meetings, fences, atomics and mbarriers let each one know.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <unordered_map>
#include <utility>
#include <vector>

#include <gpux/host/check/kernel/clock.hpp>
#include <gpux/host/kernel/limits.hpp>
#include <gpux/host/ops/operation.hpp>

namespace gpux::detail::host::check {

/// What the strong writes to one location have published.
struct Published {
  Clock to_device;
  Clock to_block;
  Clock to_both;  ///< Their join, once a thread of the block has asked: many may poll.
  std::uint64_t block = 0;
};

using Publications = std::unordered_map<const std::byte*, Published>;

/// The launch's time, and which block ran when. Blocks run one at a time.
class Timeline {
 public:
  /// A record of an access has 30 bits for its time. The rest is room for the ticks of one step.
  static constexpr Time latest = (1U << 30) - (1U << 16);

  explicit Timeline(std::uint64_t blocks)
      : height_(2 + (static_cast<unsigned>(std::bit_width(blocks - 1)) + 4) / Clock::level_bits) {}

  [[nodiscard]] unsigned height() const { return height_; }
  [[nodiscard]] Time now() const { return now_; }
  Time tick() { return ++now_; }

  /// Gives the time since which no other has run.
  Time switch_to(std::uint64_t block) {
    if (turns_.empty() || turns_.back().second != block) turns_.emplace_back(tick(), block);
    return turns_.back().first;
  }

  [[nodiscard]] std::uint64_t block_at(Time time) const {
    return std::prev(std::ranges::upper_bound(turns_, time, {}, &Turn::first))->second;
  }

  Publications in_global_memory;

 private:
  using Turn = std::pair<Time, std::uint64_t>;

  unsigned height_;
  Time now_ = 0;
  std::vector<Turn> turns_;
};

/// Threads that synchronise pool all three, so a fence before a barrier serves another thread's flag after it.
struct Knowledge {
  Clock seen{};
  Clock fenced_for_block{};
  Clock fenced_for_device{};

  friend bool operator==(const Knowledge&, const Knowledge&) = default;
  friend Knowledge join(const Knowledge& a, const Knowledge& b) {
    // The three are often one clock, and should stay so: joining a clock with itself takes no time.
    Knowledge joined{.seen = join(a.seen, b.seen)};
    joined.fenced_for_block = a.fenced_for_block == a.seen && b.fenced_for_block == b.seen
                                  ? joined.seen
                                  : join(a.fenced_for_block, b.fenced_for_block);
    joined.fenced_for_device = a.fenced_for_device == a.fenced_for_block && b.fenced_for_device == b.fenced_for_block
                                   ? joined.fenced_for_block
                                   : join(a.fenced_for_device, b.fenced_for_device);
    return joined;
  }
};

class BlockOrdering {
 public:
  BlockOrdering(Timeline& timeline, unsigned threads) : timeline_(timeline), threads_(threads) {}

  void restart(std::uint64_t block) {
    block_ = block;
    floor_ = 0;
    start_ = timeline_.now() + 1;
    common_ = {};
    own_.clear();
    barriers_ = {};
    mbarriers_.clear();
    in_shared_memory_.clear();
  }

  void resume() { turn_ = timeline_.switch_to(block_); }

  [[nodiscard]] Time now() const { return timeline_.now(); }
  /// When the block began, or last passed a barrier as a whole.
  [[nodiscard]] Time last_agreement() const { return std::max(start_, floor_); }
  /// Since when no other block has run, and when the whole block last met.
  [[nodiscard]] Time turn() const { return turn_; }
  [[nodiscard]] Time floor() const { return floor_; }
  /// Whether all threads know the same.
  [[nodiscard]] bool is_uniform() const { return own_.empty(); }
  [[nodiscard]] bool is_of_this_turn(Time time) const { return time >= turn_; }
  /// Whether a barrier of the whole block has come since. A quick test that may say no.
  [[nodiscard]] bool is_behind_barrier(Time time) const { return time >= turn_ && time < floor_; }
  [[nodiscard]] std::uint64_t block_at(Time time) const { return time >= turn_ ? block_ : timeline_.block_at(time); }

  /// Whether what thread `by` did at `time` happens before what `thread` of this block does now.
  [[nodiscard]] bool precedes(Time time, unsigned by, unsigned thread) const {
    const std::uint64_t block = block_at(time);
    if (block == block_ && (by == thread || time < floor_)) return true;
    return time < knowledge_of(thread).seen.at(block << 10 | by, timeline_.height());
  }

  void synchronise_block() {
    common_ = pooled(0, threads_, common_);
    own_.clear();
    floor_ = timeline_.tick();
  }

  void synchronise_lanes(unsigned warp, std::uint32_t lanes) {
    Knowledge known{.seen = clock_of(warp * ops::warp_size, 1, lanes, timeline_.tick())};
    const Knowledge* last = nullptr;
    for (const unsigned lane : ops::LaneSet{lanes}) pool(knowledge_of(warp * ops::warp_size + lane), last, known);
    for (const unsigned lane : ops::LaneSet{lanes}) own(warp * ops::warp_size + lane) = known;
  }

  void arrive_at_barrier(std::uint32_t number, unsigned warp) {
    barriers_[number].emplace_back(warp, timeline_.tick(), pooled_warp(warp));
  }

  /// For a barrier that only `warps` have waited at.
  void open_barrier(std::uint32_t number, std::uint32_t warps) {
    Knowledge known;
    for (const Arrival& arrival : std::exchange(barriers_[number], {})) {
      known = join(known, arrival.known);
      known.seen = join(known.seen, clock_of(0, 2, 1U << arrival.warp, arrival.time));
    }
    for (const unsigned warp : ops::LaneSet{warps}) {
      for (unsigned thread = warp * ops::warp_size; thread < std::min(threads_, (warp + 1) * ops::warp_size); ++thread)
        own(thread) = known;
    }
  }

  void open_barrier_for_all(std::uint32_t number) {
    barriers_[number].clear();
    synchronise_block();
  }

  void arrive_at_mbarrier(unsigned thread, const std::byte* mbarrier) {
    Knowledge known = knowledge_of(thread);
    known.seen = everything_seen(thread);
    Phases& phases = mbarriers_[mbarrier];
    phases.current = join(phases.current, known);
  }
  void complete_phase(const std::byte* mbarrier) { mbarriers_[mbarrier].complete = mbarriers_[mbarrier].current; }
  void pass_mbarrier(unsigned thread, const std::byte* mbarrier) { learn(thread, mbarriers_[mbarrier].complete); }

  void fence(unsigned thread, bool for_device) {
    const Clock seen = everything_seen(thread);
    Knowledge& known = own(thread);
    known.fenced_for_block = seen;
    if (for_device) known.fenced_for_device = seen;
  }

  /// A strong write hands on what has been fenced.
  void publish(unsigned thread, const std::byte* location, bool is_shared) {
    const Knowledge& known = knowledge_of(thread);
    if (!known.fenced_for_block) return;
    Published& published = (is_shared ? in_shared_memory_ : timeline_.in_global_memory)[location];
    const Clock to_device = join(published.to_device, known.fenced_for_device);
    const Clock to_block = join(published.block == block_ ? published.to_block : Clock{}, known.fenced_for_block);
    if (to_device != published.to_device || to_block != published.to_block) published = {to_device, to_block, {}};
    published.block = block_;
  }

  /// A strong read takes it up. Real code often leaves out the fence on this side, so none is asked for.
  void acquire(unsigned thread, const std::byte* location, bool is_shared) {
    Publications& publications = is_shared ? in_shared_memory_ : timeline_.in_global_memory;
    const auto found = publications.empty() ? publications.end() : publications.find(location);
    if (found == publications.end()) return;
    Published& published = found->second;
    if (published.block == block_ && !published.to_both)
      published.to_both = join(published.to_device, published.to_block);
    const Clock& seen = published.block == block_ ? published.to_both : published.to_device;
    learn(thread, {seen, seen, published.to_device});
  }

 private:
  struct Arrival {
    Arrival(unsigned of_warp, Time at, Knowledge knowing) : warp(of_warp), time(at), known(std::move(knowing)) {}

    unsigned warp;
    Time time;
    Knowledge known;
  };
  struct Phases {
    Knowledge current;
    Knowledge complete;
  };
  /// Neighbouring threads mostly know and learn the same.
  struct Lesson {
    Knowledge before;
    Knowledge learnt;
    Knowledge after;
  };

  [[nodiscard]] const Knowledge& knowledge_of(unsigned thread) const { return own_.empty() ? common_ : own_[thread]; }

  Knowledge& own(unsigned thread) {
    if (own_.empty()) own_.assign(threads_, common_);
    return own_[thread];
  }

  [[nodiscard]] Clock clock_of(unsigned thread, unsigned level, std::uint32_t children, Time time) const {
    return Clock::of(block_ << 10 | thread, timeline_.height(), level, children, time);
  }

  /// With what the thread knows without a clock: its own past, and its block's before the last barrier.
  Clock everything_seen(unsigned thread) {
    const Clock seen =
        join(knowledge_of(thread).seen, clock_of(thread, 1, 1U << thread % ops::warp_size, timeline_.tick()));
    return floor_ == 0 ? seen : join(seen, clock_of(0, 2, ~0U, floor_));
  }

  static void pool(const Knowledge& more, const Knowledge*& last, Knowledge& known) {
    if (last == nullptr || *last != more) known = join(known, more);
    last = &more;
  }

  [[nodiscard]] Knowledge pooled(unsigned begin, unsigned end, Knowledge known) const {
    const Knowledge* last = nullptr;
    for (unsigned thread = begin; thread < end && !own_.empty(); ++thread) pool(own_[thread], last, known);
    return known;
  }

  [[nodiscard]] Knowledge pooled_warp(unsigned warp) const {
    return pooled(warp * ops::warp_size, std::min(threads_, (warp + 1) * ops::warp_size), common_);
  }

  void learn(unsigned thread, const Knowledge& learnt) {
    const Knowledge& before = knowledge_of(thread);
    if (lesson_.before != before || lesson_.learnt != learnt) lesson_ = {before, learnt, join(before, learnt)};
    if (lesson_.after != before) own(thread) = lesson_.after;
  }

  Timeline& timeline_;
  unsigned threads_;
  std::uint64_t block_ = 0;
  Time start_ = 0;
  Time turn_ = 0;
  Time floor_ = 0;  // Of the last barrier of the whole block.
  Knowledge common_;
  std::vector<Knowledge> own_;  // Empty while all know just `common_`.
  std::array<std::vector<Arrival>, barrier_count> barriers_;
  std::unordered_map<const std::byte*, Phases> mbarriers_;
  Publications in_shared_memory_;
  Lesson lesson_;
};

}  // namespace gpux::detail::host::check
