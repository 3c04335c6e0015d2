// The driver's own capture, which serves only for what other libraries enqueue.
#pragma once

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
#include <gpux/core/unique_function.hpp>
#include <gpux/cuda/context.hpp>

namespace gpux::detail::cuda {

using OwnedGraph = Owned<CUgraph, &Driver::graph_destroy>;

/// A wait for a whole context would fail, and spoil a capture in it. Platforms share contexts, so the process has one.
[[gnu::visibility("default")]] inline std::shared_mutex& capture_mutex() {
  static constinit std::shared_mutex mutex;
  return mutex;
}

/// cuBLAS does, unless it was given a workspace.
inline Expected<bool> allocates(const Driver& driver, CUgraph graph) {
  std::size_t count = 0;
  GPUX_TRY(driver.graph_get_nodes(graph, nullptr, &count));
  if (count == 0) return false;
  std::vector<CUgraphNode> nodes(count);
  GPUX_TRY(driver.graph_get_nodes(graph, nodes.data(), &count));
  for (CUgraphNode node : nodes) {
    CUgraphNodeType type{};
    GPUX_TRY(driver.node_get_type(node, &type));
    if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || type == CU_GRAPH_NODE_TYPE_MEM_FREE) return true;
  }
  return false;
}

/// The context is current. The result holds an `OwnedGraph`.
inline Expected<step::Foreign> capture(const Context& context, CUstream stream, UniqueFunction<>& work) {
  const Driver& driver = context.driver();
  const std::scoped_lock lock(capture_mutex());
  GPUX_TRY(driver.capture_begin(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  const auto graph = std::make_shared<OwnedGraph>();
  Status ended;
  {
    const auto end = [&](CUstream captured_stream) {
      CUgraph captured{};
      ended = driver.capture_end(captured_stream, &captured);
      *graph = OwnedGraph(captured, {&context});
    };
    const Handle<CUstream, decltype(end)> open(stream, end);  // `work` may throw.
    work();
  }
  if (!ended) return in_context(ended.error(), "the work cannot be captured");
  GPUX_TRY(const bool has_memory, allocates(driver, graph->get()));
  return step::Foreign{graph, has_memory};
}

}  // namespace gpux::detail::cuda
