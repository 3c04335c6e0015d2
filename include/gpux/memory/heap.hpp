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
/// The backend is told of a buffer's death when its bytes become free, or join others.
template <class B>
class Heap {
 public:
  enum class State : std::uint8_t { free, used, ordered, waiting, no_block };

  struct Block : FreeListHook {
    std::byte* address = nullptr;
    std::size_t size = 0;   ///< With its padding and its gap.
    std::size_t bytes = 0;  ///< Of its buffer, until that has died; else 0.
    State state = State::no_block;
    std::uint64_t mark = 0;  ///< An ordered block is free once its stream has come this far.
    Tract<B>* tract = nullptr;
    Block* before = nullptr;  ///< Its neighbours in the tract, where it has memory.
    Block* after = nullptr;
  };

  explicit Heap(Pooling pooling) : pooling_(pooling) {}
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap() = default;

  /// The size of the block for a buffer.
  [[nodiscard]] std::size_t block_size(std::size_t bytes) const {
    return round_up(bytes, allocation_alignment) + pooling_.gap;
  }

  [[nodiscard]] std::size_t free_bytes() const { return free_bytes_; }
  [[nodiscard]] std::size_t pending_bytes() const { return ordered_bytes_ + waiting_bytes_; }

  /// The free bytes that the latest slab ends with.
  [[nodiscard]] std::size_t free_tail() const {
    return end_.before != nullptr && end_.before->state == State::free ? end_.before->size : 0;
  }

  void add(Slab<B> slab) {
    Block& whole = new_block();
    whole.address = slab.range.data();
    whole.size = slab.range.size();
    whole.tract = slab.tract.get();
    whole.after = &end_;
    if (Block* const last = std::exchange(end_.before, &whole)) {
      const bool adjoins = last->tract == whole.tract && last->address + last->size == whole.address;
      last->after = adjoins ? &whole : nullptr;
      whole.before = adjoins ? last : nullptr;
    }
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

  /// Gives what lies beyond the first `size` bytes of a block that is in no list, as a block in the same state.
  Block& split(Block& block, std::size_t size) {
    Block& rest = new_block();
    rest.address = block.address + size;
    rest.size = block.size - size;
    rest.state = block.state;
    rest.mark = block.mark;
    rest.tract = block.tract;
    rest.before = &block;
    rest.after = block.after;
    if (block.after != nullptr) block.after->before = &rest;
    block.after = &rest;
    block.size = size;
    return rest;
  }

  /// `may_free` is false where the backend cannot be told of it now.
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

  /// Nothing if `address` is in no slab; else the live buffer that holds it, or an empty range. It looks at each block.
  [[nodiscard]] std::optional<std::span<std::byte>> buffer_at(const std::byte* address) const {
    const auto holds = [address](const std::byte* begin, std::size_t bytes) {
      return number(address) - number(begin) < bytes;
    };
    const auto above = slabs_.upper_bound(address);
    if (above == slabs_.begin() || !holds(std::prev(above)->first, std::prev(above)->second.range.size())) return {};
    for (const Block& block : blocks_) {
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

  Block& new_block() {
    if (spare_ == nullptr) [[unlikely]]
      return blocks_.emplace_back();
    Block& block = *std::exchange(spare_, spare_->after);
    block.bytes = 0;
    block.before = block.after = nullptr;
    return block;
  }

  void recycle(Block& block) {
    block.state = State::no_block;
    block.after = std::exchange(spare_, &block);
  }

  /// Takes a slab out of the free block that holds all of it.
  void cut_out(Block& holder, std::span<std::byte> slab) {
    leave(holder);
    const auto lead = static_cast<std::size_t>(slab.data() - holder.address);
    Block& hole = lead == 0 ? holder : split(holder, lead);
    if (lead != 0) enter(holder, State::free);
    if (hole.size > slab.size()) enter(split(hole, slab.size()), State::free);
    if (hole.before != nullptr) hole.before->after = nullptr;
    if (hole.after != nullptr) hole.after->before = nullptr;
    recycle(hole);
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
  std::map<const std::byte*, Slab<B>> slabs_;
  Block end_;  // Comes after the latest slab's last block.
  FreeList<Block> free_;
  FreeList<Block> ordered_;
};

}  // namespace gpux::detail
