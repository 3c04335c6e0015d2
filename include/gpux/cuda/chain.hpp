// Adds nodes to the driver's graph, each after the one before. The context is current.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include <cuda.h>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/cuda/context.hpp>
#include <gpux/cuda/copy.hpp>

namespace gpux::detail::cuda {

inline CUDA_KERNEL_NODE_PARAMS kernel_node(CUfunction function, void** arguments,
                                           std::array<std::uint32_t, 3> grid = {1, 1, 1},
                                           std::array<std::uint32_t, 3> block = {1, 1, 1}) {
  CUDA_KERNEL_NODE_PARAMS node{};
  node.func = function;
  node.gridDimX = grid[0];
  node.gridDimY = grid[1];
  node.gridDimZ = grid[2];
  node.blockDimX = block[0];
  node.blockDimY = block[1];
  node.blockDimZ = block[2];
  node.kernelParams = arguments;
  return node;
}

class Chain {
 public:
  /// The first node will wait for `after`, which may have nulls and repeats.
  Chain(const Context& context, CUgraph graph, std::vector<CUgraphNode> after)
      : context_(&context), graph_(graph), after_(std::move(after)) {
    std::erase(after_, nullptr);
    std::ranges::sort(after_);
    after_.erase(std::ranges::unique(after_).begin(), after_.end());
  }

  [[nodiscard]] CUgraph graph() const { return graph_; }

  /// What stands for the whole chain, once something was added or it was joined.
  [[nodiscard]] CUgraphNode last() const { return after_.empty() ? nullptr : after_.front(); }

  template <class Entry, class... Arguments>
  Status add(Entry Driver::* function, Arguments... arguments) {
    CUgraphNode node{};
    GPUX_TRY((context_->driver().*function)(&node, graph_, after_.data(), after_.size(), arguments...));
    after_ = {node};
    return {};
  }

  /// Adds no node where it can do without, since the driver launches a straight line of kernels fastest.
  Status join() { return after_.size() > 1 ? add(&Driver::graph_add_empty) : Status(); }

  Status set(const CUDA_MEMSET_NODE_PARAMS& words) { return add(&Driver::graph_add_set, &words, context_->handle()); }
  Status copy(const command::Copy& command) { return copy(describe(command), command); }

  /// A node may not call managed memory unified, if any GPU of the machine lacks concurrent access to it.
  Status copy(CUDA_MEMCPY3D box, const command::Copy& sides) {
    const auto name = [](CUmemorytype& type, MemoryKind kind) {
      if (type == CU_MEMORYTYPE_UNIFIED && kind == MemoryKind::managed) type = CU_MEMORYTYPE_DEVICE;
    };
    name(box.srcMemoryType, sides.from_kind);
    name(box.dstMemoryType, sides.to_kind);
    return add(&Driver::graph_add_copy, &box, context_->handle());
  }

 private:
  const Context* context_;
  CUgraph graph_;
  std::vector<CUgraphNode> after_;
};

}  // namespace gpux::detail::cuda
