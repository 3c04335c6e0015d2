// Cuts slabs into blocks, and takes a dropped block back in step with the streams that may still use it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <gpux/core/backend/memory.hpp>
#include <gpux/memory/free_list.hpp>
#include <gpux/memory/tally.hpp>

namespace gpux::detail {

/// Only bookkeeping: it calls no driver, never waits, and needs a lock around it.
///
/// A block that is dropped while no stream is busy is free. If just one is, the block is *ordered*: that stream may
/// have it at once, since its new work comes after the old. There is only ever one such stream, because another is
/// the only busy one only once the first has finished. If several are busy, the block waits for them all.
///
/// A `Slab` has `range()`, and is told by `died(range)` when no work can use a buffer any more.
template <class Slab>
class Heap {
 public:
  enum class State : std::uint8_t { free, used, ordered, waiting };

  struct Block : FreeListHook {
    std::byte* address = nullptr;
    std::size_t size = 0;   ///< With its padding and its gap.
    std::size_t bytes = 0;  ///< Of its buffer, until that has died; else 0.
    State state = State::free;
    std::uint64_t mark = 0;  ///< An ordered block is free once its stream has come this far.
    Slab* slab = nullptr;
    Block* before = nullptr;  ///< Its neighbours in the slab.
    Block* after = nullptr;

    [[nodiscard]] bool is_whole_slab() const { return before == nullptr && after == nullptr; }
  };

  explicit Heap(Pooling pooling) : pooling_(pooling) {}

  /// The size of the block for a buffer. A slab's last gap lies beyond its end.
  [[nodiscard]] std::size_t block_size(std::size_t bytes) const {
    return round_up(bytes, allocation_alignment) + pooling_.gap;
  }

  [[nodiscard]] std::size_t free_bytes() const {
    return free_bytes_ - std::min(free_bytes_, slabs_.size() * pooling_.gap);
  }

  [[nodiscard]] std::size_t pending_bytes() const { return ordered_bytes_ + waiting_bytes_; }

  /// Gives the free block that is all of the slab.
  Block& add(std::unique_ptr<Slab> slab) {
    const std::span<std::byte> range = slab->range();
    Block& whole = new_block();
    whole.address = range.data();
    whole.size = range.size() + pooling_.gap;
    whole.slab = slab.get();
    slabs_.emplace(range.data(), Entry{std::move(slab), &whole});
    enter(whole, State::free);
    return whole;
  }

  /// Removes slabs that are all free, until they come to `bytes` or none is left.
  [[nodiscard]] std::vector<std::unique_ptr<Slab>> remove_idle(std::size_t bytes) {
    std::vector<std::unique_ptr<Slab>> idle;
    for (auto entry = slabs_.begin(); entry != slabs_.end() && bytes > 0;) {
      Block& first = *entry->second.first;
      if (first.state != State::free || !first.is_whole_slab()) {
        ++entry;
        continue;
      }
      bytes -= std::min(bytes, first.slab->range().size());
      leave(first);
      recycle(first);
      idle.push_back(std::move(entry->second.slab));
      entry = slabs_.erase(entry);
    }
    return idle;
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

  /// Cuts what `fit` or `add` gave down to a buffer's size, and makes it used.
  void take(Block& block, std::size_t bytes) {
    const State state = block.state;
    leave(block);
    if (block.size > block_size(bytes)) enter(split(block, block_size(bytes)), state);
    block.state = State::used;
  }

  /// Gives what lies beyond the first `size` bytes of a block that is in no list, as a block in the same state.
  Block& split(Block& block, std::size_t size) {
    Block& rest = new_block();
    rest.address = block.address + size;
    rest.size = block.size - size;
    rest.state = block.state;
    rest.mark = block.mark;
    rest.slab = block.slab;
    rest.before = &block;
    rest.after = block.after;
    if (block.after != nullptr) block.after->before = &rest;
    block.after = &rest;
    block.size = size;
    return rest;
  }

  /// `may_free` is false where the slab cannot be told of it now.
  template <class Timelines>
  void drop(Block& block, const Timelines& timelines, bool may_free) {
    std::optional<std::uint64_t> ordered_mark;
    std::vector<Mark> others;
    timelines.for_each_busy([&](const SharedTally& stream, std::uint64_t mark) {
      if (stream == stream_) {
        ordered_mark = mark;
      } else {
        others.push_back({stream, mark});
      }
    });
    if (!others.empty() || !may_free) [[unlikely]] {
      if (ordered_mark) others.push_back({stream_, *ordered_mark});
      hold(block, std::move(others), may_free);
    } else if (ordered_mark) {
      order(block, *ordered_mark);
    } else {
      set_free(block);
    }
  }

  /// Frees the blocks whose streams are known to have passed them.
  void collect() {
    if (ordered_bytes_ != 0 && stream_->finished() >= earliest_mark_) [[unlikely]]
      collect_ordered();
    if (waiting_bytes_ != 0) [[unlikely]]
      collect_waiting();
  }

  /// The block that holds `address`, or null.
  [[nodiscard]] const Block* block_at(const std::byte* address) const {
    const auto above = slabs_.upper_bound(address);
    if (above == slabs_.begin()) return nullptr;
    const Entry& entry = std::prev(above)->second;
    const std::size_t offset = number(address) - number(entry.first->address);
    if (offset >= entry.slab->range().size()) return nullptr;
    const Block* block = entry.first;
    while (block->after != nullptr && block->after->address <= address) block = block->after;
    return block;
  }

 private:
  struct Entry {
    std::unique_ptr<Slab> slab;
    Block* first;  // Of two that merge the first remains, so this never changes.
  };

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

  Block& new_block() {
    if (spare_ == nullptr) [[unlikely]]
      return blocks_.emplace_back();
    Block& block = *std::exchange(spare_, spare_->after);
    block.bytes = 0;
    block.before = block.after = nullptr;
    return block;
  }

  void recycle(Block& block) { block.after = std::exchange(spare_, &block); }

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

  /// Joins a block that is in no list to its neighbours in `state`, once the slab has been told of its buffer's end.
  Block& merge(Block& block, State state) {
    if (block.bytes != 0) block.slab->died({block.address, std::exchange(block.bytes, 0)});
    if (block.after != nullptr && block.after->state == state) {
      leave(*block.after);
      absorb_next(block);
    }
    if (block.before == nullptr || block.before->state != state) return block;
    Block& first = *block.before;
    leave(first);
    absorb_next(first);
    return first;
  }

  void absorb_next(Block& block) {
    Block& next = *block.after;
    block.size += next.size;
    block.after = next.after;
    if (next.after != nullptr) next.after->before = &block;
    recycle(next);
  }

  void set_free(Block& block) { enter(merge(block, State::free), State::free); }

  /// `mark` is the latest on the stream, and so serves for the neighbours too.
  void order(Block& block, std::uint64_t mark) {
    Block& whole = pooling_.reuse == Reuse::in_order ? merge(block, State::ordered) : block;
    whole.mark = mark;
    if (ordered_bytes_ == 0) earliest_mark_ = mark;
    enter(whole, State::ordered);
  }

  [[gnu::noinline]] void hold(Block& block, std::vector<Mark> marks, bool may_free) {
    if (marks.size() == 1 && may_free && pooling_.reuse != Reuse::after_work) {
      if (ordered_bytes_ != 0) collect_ordered();  // All of them: their stream is idle.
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
  Block* spare_ = nullptr;           // Records that are no block now, linked by `after`.
  std::deque<Block> blocks_;
  std::deque<Waiting> waiting_;
  std::map<const std::byte*, Entry> slabs_;
  FreeList<Block> free_;
  FreeList<Block> ordered_;
};

}  // namespace gpux::detail
