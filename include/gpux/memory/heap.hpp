// Cuts slabs into blocks, and takes a dropped block back in step with the streams that may still use it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <gpux/core/backend/memory.hpp>
#include <gpux/memory/blocks.hpp>
#include <gpux/memory/free_list.hpp>
#include <gpux/memory/slab.hpp>
#include <gpux/memory/tally.hpp>

namespace gpux::detail {

/// Only bookkeeping: it calls no driver, never waits, and needs a lock around it.
///
/// A block that is dropped while no stream is busy is free. If just one is, the block is *ordered*: that stream may
/// have it at once, since its new work comes after the old. There is only ever one such stream, because another is
/// the only busy one only once the first has finished. If several are busy, the block waits for them all.
///
/// The latest drop is left as it is until the heap is next used, since the same size is often asked for again.
///
/// The backend is told of a buffer's death when its bytes become free, or join others.
template <class B>
class Heap {
 public:
  using Block = HeapBlock<B>;
  using State = BlockState;

  explicit Heap(Pooling pooling) : pooling_(pooling) {}

  /// The size of the block for a buffer.
  [[nodiscard]] std::size_t block_size(std::size_t bytes) const {
    return round_up(bytes, allocation_alignment) + pooling_.gap;
  }

  [[nodiscard]] std::size_t free_bytes() const { return free_bytes_; }
  [[nodiscard]] std::size_t pending_bytes() const { return ordered_bytes_ + waiting_bytes_; }

  /// The free bytes that the latest slab ends with.
  [[nodiscard]] std::size_t free_tail() const {
    const Block* const last = blocks_.last();
    return last != nullptr && last->state == State::free ? last->size : 0;
  }

  void add(Slab<B> slab) {
    Block& whole = blocks_.append(slab);
    slabs_.emplace(whole.address, std::move(slab));
    set_free(whole);
  }

  /// Removes slabs that are all free, the highest first, until they come to `bytes` or none is left.
  [[nodiscard]] std::vector<Slab<B>> remove_idle(std::size_t bytes) {
    std::map<const std::byte*, Block*> holders;
    free_.for_each([&](Block& block) {
      if (block.size >= slab_page) holders.emplace(block.address, &block);
    });
    std::vector<Slab<B>> idle;
    for (auto above = slabs_.end(); above != slabs_.begin() && bytes > 0;) {
      const std::span<std::byte> range = (--above)->second.range;
      const auto later = holders.upper_bound(range.data());
      Block* const holder = later == holders.begin() ? nullptr : std::prev(later)->second;
      if (holder == nullptr || number(range.data()) + range.size() > number(holder->address) + holder->size) continue;
      if (holder->address == range.data()) holders.erase(std::prev(later));
      cut_out(*holder, range);
      bytes -= std::min(bytes, range.size());
      idle.push_back(std::move(above->second));
      above = slabs_.erase(above);
    }
    return idle;
  }

  /// The latest drop, if it had these bytes and `stream` may have it; else null.
  [[nodiscard]] Block* take_latest(std::size_t bytes, const Tally* stream) {
    if (latest_ == nullptr || latest_->bytes != bytes || (latest_->mark != 0 && stream != stream_.get()))
      return nullptr;
    latest_->state = State::used;
    return std::exchange(latest_, nullptr);
  }

  /// The best block for a buffer that is to be ready in the order of `stream`, or on any stream if that is null.
  [[nodiscard]] Block* fit(std::size_t bytes, const Tally* stream) {
    const std::size_t size = block_size(bytes);
    Block* ordered = nullptr;
    if (ordered_bytes_ != 0 && stream == stream_.get()) {
      const auto has_same_bounds = [bytes](const Block& block) { return block.bytes == bytes; };
      ordered = pooling_.reuse == Reuse::in_order ? ordered_.fit(size) : ordered_.find(size, has_same_bounds);
      if (ordered != nullptr && ordered->size == size) return ordered;
    }
    Block* const free = free_.fit(size);
    return free == nullptr || (ordered != nullptr && ordered->size <= free->size) ? ordered : free;
  }

  /// Cuts what `fit` gave down to a buffer's size, and makes it used.
  void take(Block& block, std::size_t bytes) {
    const State state = block.state;
    leave(block);
    if (block.size > block_size(bytes)) enter(split(block, block_size(bytes)), state);
    block.state = State::used;
  }

  /// Makes two used blocks of one that has no buffer yet, and gives the second.
  Block& split(Block& block, std::size_t size) { return blocks_.split(block, size); }

  /// `may_free` is false where the backend cannot be told of it now.
  template <class Timelines>
  void drop(Block& block, const Timelines& timelines, bool may_free) {
    if (latest_ != nullptr) settle_latest();
    std::uint64_t ordered_mark = 0;
    bool is_another_busy = false;
    timelines.for_each_busy([&](const SharedTally& stream, std::uint64_t mark) {
      if (stream == stream_) ordered_mark = mark;
      is_another_busy = is_another_busy || stream != stream_;
    });
    if (is_another_busy || !may_free) [[unlikely]] {
      hold(block, timelines, may_free);
    } else if (pooling_.reuse == Reuse::in_order) {
      block.state = State::latest;
      block.mark = ordered_mark;
      latest_ = &block;
    } else {
      settle(block, ordered_mark);
    }
  }

  /// Frees the blocks whose streams are known to have passed them.
  void collect() {
    if (latest_ != nullptr) settle_latest();
    if (ordered_bytes_ != 0 && stream_->finished() >= earliest_mark_) [[unlikely]]
      collect_ordered();
    if (waiting_bytes_ != 0) [[unlikely]]
      collect_waiting();
  }

  /// Nothing if `address` is in no slab; else the live buffer that holds it, or an empty range. It looks at each block.
  [[nodiscard]] std::optional<std::span<std::byte>> buffer_at(const std::byte* address) const {
    const auto holds = [address](const std::byte* begin, std::size_t bytes) {
      return number(address) - number(begin) < bytes;
    };
    const auto above = slabs_.upper_bound(address);
    if (above == slabs_.begin() || !holds(std::prev(above)->first, std::prev(above)->second.range.size())) return {};
    for (const Block& block : blocks_.records()) {
      if (block.state == State::used && holds(block.address, block.bytes)) return std::span(block.address, block.bytes);
    }
    return std::span<std::byte>();
  }

 private:
  struct Mark {
    SharedTally stream;
    std::uint64_t count;

    [[nodiscard]] bool is_passed() const { return stream->finished() >= count; }
  };

  struct Waiting {
    Block* block;
    std::vector<Mark> marks;
  };

  static std::uintptr_t number(const std::byte* address) { return reinterpret_cast<std::uintptr_t>(address); }

  /// Takes a slab out of the free block that holds all of it.
  void cut_out(Block& holder, std::span<std::byte> slab) {
    leave(holder);
    const auto lead = static_cast<std::size_t>(slab.data() - holder.address);
    Block& hole = lead == 0 ? holder : split(holder, lead);
    if (lead != 0) enter(holder, State::free);
    if (hole.size > slab.size()) enter(split(hole, slab.size()), State::free);
    blocks_.remove(hole);
  }

  // These two are for the states that have a list.

  void enter(Block& block, State state) {
    block.state = state;
    (state == State::free ? free_ : ordered_).insert(block);
    (state == State::free ? free_bytes_ : ordered_bytes_) += block.size;
  }

  void leave(Block& block) {
    (block.state == State::free ? free_ : ordered_).erase(block);
    (block.state == State::free ? free_bytes_ : ordered_bytes_) -= block.size;
  }

  /// Joins a block that is in no list to its neighbours in `state`, and ends its buffer.
  Block& merge(Block& block, State state) {
    if (block.bytes != 0) block.tract->died({block.address, std::exchange(block.bytes, 0)});
    if (block.after != nullptr && block.after->state == state) {
      leave(*block.after);
      blocks_.absorb_next(block);
    }
    if (block.before == nullptr || block.before->state != state) return block;
    Block& first = *block.before;
    leave(first);
    blocks_.absorb_next(first);
    return first;
  }

  void set_free(Block& block) { enter(merge(block, State::free), State::free); }

  /// `mark` is the latest on the stream, and so serves for the neighbours too.
  void order(Block& block, std::uint64_t mark) {
    Block& whole = pooling_.reuse == Reuse::in_order ? merge(block, State::ordered) : block;
    whole.mark = mark;
    if (ordered_bytes_ == 0) earliest_mark_ = mark;
    enter(whole, State::ordered);
  }

  /// `mark` is 0 if no stream is busy.
  [[gnu::noinline, gnu::flatten]] void settle(Block& block, std::uint64_t mark) {
    if (mark == 0) {
      set_free(block);
    } else {
      order(block, mark);
    }
  }

  void settle_latest() {
    Block& block = *std::exchange(latest_, nullptr);
    settle(block, block.mark);
  }

  template <class Timelines>
  [[gnu::noinline]] void hold(Block& block, const Timelines& timelines, bool may_free) {
    std::vector<Mark> marks;
    timelines.for_each_busy([&](const SharedTally& stream, std::uint64_t mark) { marks.push_back({stream, mark}); });
    if (marks.size() == 1 && may_free && pooling_.reuse != Reuse::after_work) {
      if (ordered_bytes_ != 0) collect_ordered();  // All of them, if their stream is another: it is idle.
      stream_ = std::move(marks.front().stream);
      order(block, marks.front().count);
      return;
    }
    block.state = State::waiting;
    waiting_bytes_ += block.size;
    waiting_.push_back({&block, std::move(marks)});
  }

  [[gnu::noinline]] void collect_ordered() {
    const std::uint64_t finished = stream_->finished();
    earliest_mark_ = Tally::all;
    ordered_.for_each([&](Block& block) {
      if (block.mark > finished) {
        earliest_mark_ = std::min(earliest_mark_, block.mark);
        return;
      }
      leave(block);
      set_free(block);
    });
  }

  /// A later block waits for no less than an earlier one.
  [[gnu::noinline]] void collect_waiting() {
    for (; !waiting_.empty() && std::ranges::all_of(waiting_.front().marks, &Mark::is_passed); waiting_.pop_front()) {
      waiting_bytes_ -= waiting_.front().block->size;
      set_free(*waiting_.front().block);
    }
  }

  Pooling pooling_;
  std::size_t free_bytes_ = 0;
  std::size_t ordered_bytes_ = 0;
  std::size_t waiting_bytes_ = 0;
  SharedTally stream_;               // Of the ordered blocks.
  std::uint64_t earliest_mark_ = 0;  // None of them has an earlier one.
  Block* latest_ = nullptr;
  Blocks<B> blocks_;
  std::deque<Waiting> waiting_;
  std::map<const std::byte*, Slab<B>> slabs_;
  FreeList<Block> free_;
  FreeList<Block> ordered_;
};

}  // namespace gpux::detail
