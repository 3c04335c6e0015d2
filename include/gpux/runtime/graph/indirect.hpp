// A launch whose grid is read from device memory. Outside a capture it is a graph of one node, run once.
#pragma once

#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/runtime/graph/make_node.hpp>
#include <gpux/runtime/graph/runnable_state.hpp>
#include <gpux/runtime/recorder.hpp>
#include <gpux/runtime/stream_state.hpp>

namespace gpux::detail {

template <class B>
Status enqueue_indirect(StreamState<B>& stream, const LaunchRequest<B>& request) {
  if (const auto recorder = stream.recorder()) return recorder->launch(request);
  GPUX_TRY(Node<B> node, launch_node(*stream.device, request));
  Body<B> body{.nodes = {}, .census = node.census()};
  body.nodes.push_back(std::move(node));
  GPUX_TRY(const auto runnable, RunnableState<B>::instantiate(stream.device, "launch_indirect", body, {}));
  return runnable->launch(stream);
}

}  // namespace gpux::detail
