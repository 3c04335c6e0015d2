// The records of a heap's blocks, each linked to its neighbours: how they are cut and joined.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <utility>

#include <gpux/memory/free_list.hpp>
#include <gpux/memory/slab.hpp>

namespace gpux::detail {

/// `Heap` says what these mean.
enum class BlockState : std::uint8_t { free, used, latest, ordered, waiting, no_block };

template <class B>
struct HeapBlock : FreeListHook {
  std::byte* address = nullptr;
  std::size_t size = 0;   ///< With its padding and its gap.
  std::size_t bytes = 0;  ///< Of its buffer, until that has died; else 0.
  BlockState state = BlockState::no_block;
  std::uint64_t mark = 0;  ///< An ordered block is free once its stream has come this far.
  Tract<B>* tract = nullptr;
  HeapBlock* before = nullptr;  ///< Its neighbours in the tract, where that has memory.
  HeapBlock* after = nullptr;
};

/// A block that it is given is in no free list. Records stay where they are, and are used again.
template <class B>
class Blocks {
 public:
  using Block = HeapBlock<B>;

  Blocks() = default;
  Blocks(const Blocks&) = delete;
  Blocks& operator=(const Blocks&) = delete;
  ~Blocks() = default;

  /// With those that are `no_block`.
  [[nodiscard]] const std::deque<Block>& records() const { return records_; }

  /// The block that the latest slab ends with; null once that slab is gone.
  [[nodiscard]] const Block* last() const { return end_.before; }

  /// A block that is all of a new slab.
  Block& append(const Slab<B>& slab) {
    Block& whole = make();
    whole.address = slab.range.data();
    whole.size = slab.range.size();
    whole.tract = slab.tract.get();
    whole.before = nullptr;
    whole.after = &end_;
    if (Block* const previous = std::exchange(end_.before, &whole)) {
      const bool adjoins = previous->tract == whole.tract && previous->address + previous->size == whole.address;
      previous->after = adjoins ? &whole : nullptr;
      if (adjoins) whole.before = previous;
    }
    return whole;
  }

  /// Gives what lies beyond the first `size` bytes, as a block in the same state.
  Block& split(Block& block, std::size_t size) {
    Block& rest = make();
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

  void absorb_next(Block& block) {
    Block& next = *block.after;
    block.size += next.size;
    block.after = next.after;
    if (next.after != nullptr) next.after->before = &block;
    recycle(next);
  }

  /// Leaves a hole between its neighbours.
  void remove(Block& block) {
    if (block.before != nullptr) block.before->after = nullptr;
    if (block.after != nullptr) block.after->before = nullptr;
    recycle(block);
  }

 private:
  [[gnu::noinline]] Block& new_record() { return records_.emplace_back(); }

  Block& make() { return spare_ != nullptr ? *std::exchange(spare_, spare_->after) : new_record(); }

  /// It has no buffer.
  void recycle(Block& block) {
    block.state = BlockState::no_block;
    block.after = std::exchange(spare_, &block);
  }

  std::deque<Block> records_;
  Block* spare_ = nullptr;  // Linked by `after`.
  Block end_;               // Comes after the last block, so that cutting and joining keep track of that.
};

}  // namespace gpux::detail
