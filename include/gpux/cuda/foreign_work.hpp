// The driver's own capture, which serves only for what other libraries enqueue.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include <cuda.h>

#include <gpux/core/expected.hpp>
#include <gpux/core/handle.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/plan.hpp>
#include <gpux/core/process_wide.hpp>
#include <gpux/core/unique_function.hpp>
#include <gpux/cuda/context.hpp>

namespace gpux::detail::cuda {

using OwnedGraph = Owned<CUgraph, &Driver::graph_destroy>;

/// Several graphs may hold one, and the driver lets only one thread at a time use it, even to copy it.
struct ForeignGraph {
  OwnedGraph graph;
  std::mutex mutex;
};

/// A wait for a whole context would fail, and spoil a capture in it. Platforms share contexts, so the process has one.
inline std::shared_mutex& capture_mutex() {
  static constinit ProcessWide<std::shared_mutex> mutex("capture mutex");
  return mutex.get();
}

inline Expected<std::vector<CUgraphNodeType>> node_types(const Driver& driver, CUgraph graph) {
  std::size_t count = 0;
  GPUX_TRY(driver.graph_get_nodes(graph, nullptr, &count));
  std::vector<CUgraphNode> nodes(count);
  if (count > 0) GPUX_TRY(driver.graph_get_nodes(graph, nodes.data(), &count));
  std::vector<CUgraphNodeType> types(count);
  for (std::size_t index = 0; index < count; ++index) GPUX_TRY(driver.node_get_type(nodes[index], &types[index]));
  return types;
}

/// The context is current. The result holds a `ForeignGraph`.
inline Expected<step::Foreign> capture(const Context& context, CUstream stream, UniqueFunction<>& work) {
  if (stream == CU_STREAM_LEGACY) {
    return failure(Errc::not_permitted, "the driver cannot capture the legacy default stream; create another");
  }
  const Driver& driver = context.driver();
  const std::scoped_lock lock(capture_mutex());
  GPUX_TRY(driver.capture_begin(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  const auto foreign = std::make_shared<ForeignGraph>();
  Status ended;
  {
    const auto end = [&](CUstream captured_stream) {
      CUgraph captured{};
      ended = driver.capture_end(captured_stream, &captured);
      foreign->graph = OwnedGraph(captured, {&context});
    };
    const Handle<CUstream, decltype(end)> open(stream, end);  // `work` may throw.
    work();
  }
  if (!ended) return in_context(ended.error(), "the work cannot be captured");

  GPUX_TRY(const auto types, node_types(driver, foreign->graph.get()));
  const auto has = [&](CUgraphNodeType type) { return std::ranges::find(types, type) != types.end(); };
  if (has(CU_GRAPH_NODE_TYPE_CONDITIONAL)) {
    return failure(Errc::unsupported,
                   "the driver cannot embed work that has a conditional node; use add_if or add_while");
  }
  // cuBLAS allocates, unless it was given a workspace.
  return step::Foreign{foreign, has(CU_GRAPH_NODE_TYPE_MEM_ALLOC) || has(CU_GRAPH_NODE_TYPE_MEM_FREE)};
}

}  // namespace gpux::detail::cuda
