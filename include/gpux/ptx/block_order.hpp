// Orders basic blocks so that threads which always run the earliest block reconverge as soon as they can.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include <gpux/ptx/control_flow.hpp>

namespace gpux::detail::ptx {

/// The tree of a depth-first search from the first block.
class DepthFirstTree {
 public:
  explicit DepthFirstTree(const std::vector<BasicBlock>& blocks) : entered_(blocks.size()), left_(blocks.size()) {
    std::vector<std::pair<std::uint32_t, std::size_t>> stack{{0, 0}};
    std::uint32_t time = entered_[0] = 1;
    while (!stack.empty()) {
      auto& [block, visited] = stack.back();
      if (visited == blocks[block].successors.size()) {
        left_[block] = ++time;
        postorder_.push_back(block);
        stack.pop_back();
      } else if (const std::uint32_t next = blocks[block].successors[visited++]; entered_[next] == 0) {
        entered_[next] = ++time;
        stack.emplace_back(next, 0);
      }
    }
  }

  [[nodiscard]] const std::vector<std::uint32_t>& postorder() const { return postorder_; }

  /// A block is its own descendant; an unreachable one is nobody's.
  [[nodiscard]] bool descends(std::uint32_t block, std::uint32_t ancestor) const {
    return entered_[ancestor] <= entered_[block] && left_[block] <= left_[ancestor];
  }

 private:
  std::vector<std::uint32_t> entered_;
  std::vector<std::uint32_t> left_;
  std::vector<std::uint32_t> postorder_;
};

/// For each block, the header of the innermost loop around it, or `blocks.size()`. A header is outside its own loop.
inline std::vector<std::uint32_t> enclosing_loops(const std::vector<BasicBlock>& blocks, const DepthFirstTree& tree) {
  std::vector<std::uint32_t> enclosing(blocks.size(), static_cast<std::uint32_t>(blocks.size()));
  std::vector<std::uint32_t> merged_into(blocks.size());
  std::iota(merged_into.begin(), merged_into.end(), 0U);
  for (const std::uint32_t header : tree.postorder()) {
    std::vector<std::uint32_t> pending = blocks[header].predecessors;
    while (!pending.empty()) {
      std::uint32_t block = pending.back();
      pending.pop_back();
      if (!tree.descends(block, header)) continue;
      while (merged_into[block] != block) block = merged_into[block] = merged_into[merged_into[block]];
      if (block == header) continue;
      enclosing[block] = merged_into[block] = header;
      pending.insert(pending.end(), blocks[block].predecessors.begin(), blocks[block].predecessors.end());
    }
  }
  return enclosing;
}

/// Gives each loop a single back edge, from a new empty block, so that all threads finish a round before any starts the
/// next.
inline void merge_back_edges(std::vector<BasicBlock>& blocks) {
  const DepthFirstTree tree(blocks);
  for (const std::uint32_t header : tree.postorder()) {
    std::vector<std::uint32_t> sources = blocks[header].predecessors;
    std::erase_if(sources, [&](std::uint32_t source) { return !tree.descends(source, header); });
    if (sources.size() < 2) continue;
    for (const std::uint32_t source : sources) {
      for (std::uint32_t& target : blocks[source].successors) {
        if (target == header) target = static_cast<std::uint32_t>(blocks.size());
      }
    }
    blocks.push_back({.successors = {header}});
  }
  for (BasicBlock& block : blocks) block.predecessors.clear();
  find_predecessors(blocks);
}

/// The reachable blocks, renumbered: only back edges lead backwards, and each loop is contiguous. A loop with several
/// entries may have other backward edges.
inline std::vector<BasicBlock> ordered_blocks(const Function& function) {
  std::vector<BasicBlock> blocks = basic_blocks(function);
  merge_back_edges(blocks);
  const DepthFirstTree tree(blocks);
  const std::vector<std::uint32_t> enclosing = enclosing_loops(blocks, tree);
  std::vector<std::vector<std::uint32_t>> members(blocks.size() + 1);
  for (const std::uint32_t block : tree.postorder()) members[enclosing[block]].push_back(block);

  std::vector<BasicBlock> ordered;
  std::vector<std::uint32_t> position(blocks.size());
  for (std::vector<std::uint32_t> stack = members.back(); !stack.empty();) {
    const std::uint32_t block = stack.back();
    stack.pop_back();
    stack.insert(stack.end(), members[block].begin(), members[block].end());
    position[block] = static_cast<std::uint32_t>(ordered.size());
    ordered.push_back(std::move(blocks[block]));
  }
  for (BasicBlock& block : ordered) {
    for (std::uint32_t& target : block.successors) target = position[target];
    block.predecessors.clear();
  }
  find_predecessors(ordered);
  return ordered;
}

}  // namespace gpux::detail::ptx
