// A graph, a second stream and some values, and short ways to look at graphs.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "support/fixture.hpp"

namespace gpux::test {

struct GraphFixture : Fixture {
  explicit GraphFixture(DefaultBackend::Options options = {}) : Fixture(std::move(options)) { stream.sync().value(); }

  /// Instantiates it, launches it so often, and gives `values`.
  Ints run(const Graph<>& work, int times = 1) {
    const RunnableGraph<> runnable = work.instantiate().value();
    for (int i = 0; i < times; ++i) stream.launch(runnable).value();
    return stream.download(values).value();
  }

  /// A graph of one launch.
  Graph<> adding(const Span<int>& to, int amount) {
    return stream.capture([&] { return stream.launch(add, {.block = to.size()}, to, amount); }).value();
  }

  Stream<> other = device.create_stream().value();
  Event<> event = device.create_event().value();
  Kernel<> add = kernel("add");
  Buffer<int> values = stream.upload(Ints(32, 0)).value();
  Graph<> graph = device.create_graph().value();
};

using Kinds = std::vector<NodeKind>;

inline Kinds kinds_of(const Graph<>& graph) {
  Kinds kinds;
  for (const NodeInfo& node : graph.nodes()) kinds.push_back(node.kind);
  return kinds;
}

inline Ints all(int value) {
  Ints values(32, value);
  return values;
}

}  // namespace gpux::test
