// Graphs that are built node by node, looked at, copied and changed.
#include <array>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "graph/graph_fixture.hpp"
#include "support/gate.hpp"

namespace gpux::test {
namespace {

TEST_CASE_FIXTURE(GraphFixture, "a graph lists its nodes") {
  const GraphNode fill = graph.add_fill({}, values, 2).value();
  const GraphNode launch = graph.add_launch({fill, fill}, add, one_thread, values, 1).value();
  const GraphNode copy = graph.add_copy({launch}, values.first(4), values.last(4)).value();
  graph.add_empty({copy, fill}).value();
  const std::vector<NodeInfo> nodes = graph.nodes();
  CHECK(kinds_of(graph) == Kinds{NodeKind::fill, NodeKind::launch, NodeKind::copy, NodeKind::empty});
  CHECK(nodes[1].kernel == "add");
  CHECK(nodes[1].after == GraphNodes{fill});
  CHECK(nodes[2].bytes == 16);
  CHECK(nodes[3].after == GraphNodes{fill, copy});
  Ints expected = all(2);
  expected[0] = expected[28] = 3;
  CHECK(run(graph) == expected);
}

TEST_CASE_FIXTURE(GraphFixture, "what is empty does nothing in a graph either") {
  CHECK(run(graph) == all(0));
  const GraphNode fill = graph.add_fill({}, values.first(0), 1).value();
  const GraphNode copy = graph.add_copy({fill}, values, values).value();
  const GraphNode child = graph.add_child({copy}, device.create_graph().value()).value();
  auto [node, nothing] = add_allocation<int>(graph, {child}, 0).value();
  const GraphNode end = graph.add_free({node}, std::move(nothing)).value();
  graph.add_launch({end}, add, {.grid = 0, .block = 32}, values, 1).value();
  CHECK(run(graph) == all(0));
}

TEST_CASE_FIXTURE(GraphFixture, "nodes are checked as a stream's work is, and a refused one leaves no trace") {
  const GraphNode stranger = adding(values, 1).nodes().at(0).node;
  CHECK(fails(graph.add_fill({stranger}, values, 1), Errc::invalid_argument, "not of this graph"));
  CHECK(fails(graph.add_empty({GraphNode()}), Errc::invalid_argument, "empty"));
  CHECK(fails(graph.add_launch({}, add, one_warp, values), Errc::argument_mismatch));
  CHECK(fails(graph.add_launch({}, add, {.block = 2048}, values, 1), Errc::invalid_argument));
  CHECK(fails(graph.add_launch({}, Kernel<>(), one_warp), Errc::expired));
  CHECK(fails(graph.add_copy({}, values.first(2), values.last(3)), Errc::size_mismatch));
  CHECK(fails(graph.add_copy({}, values.first(20), values.last(20)), Errc::invalid_argument, "overlap"));
  CHECK(fails(graph.add_fill({}, values.first(33), 1), Errc::out_of_range));
  CHECK(fails(graph.add_wait({}, Event<>()), Errc::expired));
  CHECK(fails(graph.add_child({}, Graph<>()), Errc::expired));
  CHECK(fails(graph.add_free({}, std::move(values)), Errc::invalid_argument, "did not allocate"));
  CHECK(graph.nodes().empty());
  CHECK(run(graph) == all(0));

  CHECK(fails(Graph<>().instantiate(), Errc::expired));
  CHECK(fails(stream.launch(RunnableGraph<>()), Errc::expired));
  CHECK(fails(RunnableGraph<>().set_shape({}, one_warp), Errc::expired));
}

TEST_CASE_FIXTURE(GraphFixture, "another device's objects are refused") {
  GraphFixture far;
  CHECK(fails(graph.add_fill({}, far.values, 1), Errc::invalid_argument, "another device"));
  CHECK(fails(graph.add_launch({}, far.add, one_warp, values, 1), Errc::invalid_argument, "another device"));
  CHECK(fails(graph.add_record({}, far.event), Errc::invalid_argument, "another device"));
  CHECK(fails(graph.add_child({}, far.graph), Errc::invalid_argument, "another device"));
  CHECK(fails(stream.capture(far.graph, {}, [] {}), Errc::invalid_argument, "another device"));
  CHECK(fails(stream.launch(far.graph.instantiate().value()), Errc::invalid_argument, "another device"));
}

TEST_CASE_FIXTURE(GraphFixture, "a graph's events order it with other streams") {
  Event<> done = device.create_event().value();
  const GraphNode wait = graph.add_wait({}, event).value();
  const GraphNode launch = graph.add_launch({wait}, add, one_warp, values, 1).value();
  graph.add_record({launch}, done).value();
  const RunnableGraph<> runnable = graph.instantiate().value();
  for (int round = 1; round <= 2; ++round) {
    Gate gate(other);
    other.fill(values, 10 * round).value();
    other.record(event).value();
    stream.launch(runnable).value();
    CHECK_FALSE(done.is_done().value());
    gate.open();
    other.wait(done).value();
    CHECK(other.download(values).value() == all((10 * round) + 1));
    done.sync().value();
    CHECK(done.elapsed_since(event).value().count() >= 0);
  }
}

TEST_CASE_FIXTURE(GraphFixture, "the launches of one graph on two streams do not overlap") {
  const RunnableGraph<> runnable = adding(values, 1).instantiate({.upload = true, .keep_priorities = true}).value();
  Gate gate(stream);
  stream.fill(values, 5).value();
  stream.launch(runnable).value();
  other.launch(runnable).value();
  CHECK_FALSE(other.is_done().value());
  gate.open();
  CHECK(other.download(values).value() == all(7));
}

TEST_CASE_FIXTURE(GraphFixture, "clones, children and instances are copies") {
  const GraphNode first = graph.add_launch({}, add, one_warp, values, 1).value();
  Graph<> copy = graph.clone().value();
  const RunnableGraph<> early = graph.instantiate().value();
  const GraphNode child = copy.add_child({first}, graph).value();
  copy.add_child({child}, copy).value();
  graph.add_launch({first}, add, one_warp, values, 100).value();
  stream.launch(early).value();
  CHECK(run(copy) == all(1 + 4));
  CHECK(run(graph) == all(5 + 101));
}

TEST_CASE_FIXTURE(GraphFixture, "a graph's size and depth have limits") {
  graph.add_empty({}).value();
  Graph<> deep = graph.clone().value();
  for (int depth = 0; depth < 32; ++depth) {
    Graph<> outer = device.create_graph().value();
    outer.add_child({}, deep).value();
    deep = std::move(outer);
  }
  CHECK(run(deep) == all(0));
  CHECK(fails(graph.add_child({}, deep), Errc::unsupported, "32 deep"));
  for (int doubling = 0; doubling < 18; ++doubling) graph.add_child({}, graph).value();
  CHECK(fails(graph.add_child({}, graph), Errc::unsupported, "1048576 nodes"));
}

TEST_CASE_FIXTURE(GraphFixture, "a wide child after many nodes takes no edge from each to each") {
  constexpr std::size_t width = 32;
  Graph<> child = device.create_graph().value();
  GraphNodes fills(width);
  for (std::size_t i = 0; i < width; ++i) {
    fills[i] = graph.add_fill({}, values.subspan(i, 1), 1).value();
    child.add_launch({}, add, one_thread, values.subspan(width - 1 - i), 2).value();
  }
  graph.add_child(fills, child).value();
  CHECK(run(graph) == all(3));

  std::vector<detail::Node<DefaultBackend>> steps;
  detail::flatten(detail::Access::state(graph)->finished_body("").value(), {}, steps);
  std::size_t edges = 0;
  for (const auto& step : steps) edges += step.after.size();
  CHECK(edges == 3 * width);
}

TEST_CASE_FIXTURE(GraphFixture, "a launch's arguments, shape and kernel change for the launches to come") {
  const GraphNode node = graph.add_launch({}, add, one_thread, values, 1).value();
  const GraphNode empty = graph.add_empty({node}).value();
  RunnableGraph<> runnable = graph.instantiate().value();
  Gate gate(stream);
  stream.launch(runnable).value();
  runnable.set_arguments(node, values.subspan(1), 20).value();
  stream.launch(runnable).value();
  runnable.set_shape(node, {.grid = 2, .block = 1}).value();
  stream.launch(runnable).value();
  runnable.set_shape(node, {.grid = 0}).value();
  stream.launch(runnable).value();
  const auto store = gpux::kernel<void(int*, short)>(program, "store_short").value();
  runnable.set_launch(node, store, one_thread, values.subspan(3), 300).value();
  stream.launch(runnable).value();
  gate.open();
  CHECK(stream.download(values.first(5)).value() == Ints{1, 40, 20, 300, 0});

  CHECK(fails(runnable.set_arguments(node, values, 1), Errc::argument_mismatch, "store_short"));
  CHECK(fails(runnable.set_launch(node, store, one_thread, values, 70'000), Errc::invalid_argument, "does not fit"));
  CHECK(fails(runnable.set_shape(node, {.block = 2048}), Errc::invalid_argument));
  CHECK(fails(runnable.set_shape(node, {.cooperative = true}), Errc::invalid_argument, "cooperative"));
  CHECK(fails(runnable.set_shape(empty, one_warp), Errc::invalid_argument, "no launch"));
  runnable.set_arguments(node, std::vector<Argument>{values, short{7}}).value();
  stream.launch(runnable).value();
  CHECK(stream.download(values.first(5)).value() == Ints{7, 40, 20, 300, 0});
}

TEST_CASE_FIXTURE(GraphFixture, "a change reaches each copy of a child") {
  const Graph<> child = adding(values, 1);
  graph.add_child({graph.add_child({}, child).value()}, child).value();
  RunnableGraph<> runnable = graph.instantiate().value();
  runnable.set_arguments(child.nodes().at(0).node, values, 4).value();
  stream.launch(runnable).value();
  CHECK(stream.download(values).value() == all(8));
}

TEST_CASE_FIXTURE(GraphFixture, "cooperative launches, shared memory and aligned structs work in a graph") {
  struct alignas(16) Quad {
    std::array<int, 4> values;
  };
  graph.add_launch({}, kernel("roll_call"), {.grid = 2, .block = 32, .cooperative = true}, values, values.subspan(1))
      .value();
  const GraphNode quad =
      graph.add_launch({}, kernel("store_quad"), one_thread, values.subspan(3), Quad{{4, 5, 6, 7}}, char{8}).value();
  graph.add_launch({quad}, kernel("reverse"), {.block = 32, .shared_bytes = 20}, values.subspan(3), 5).value();
  run(graph);
  CHECK(stream.download(values.first(8)).value() == Ints{2, 2, 2, 8, 7, 6, 5, 4});
}

TEST_CASE_FIXTURE(GraphFixture, "a graph is written as DOT, in which names stay text") {
  const GraphNode fill = graph.add_fill({}, values.first(1), 1).value();
  graph.add_if({fill}, values.first(1), adding(values, 1)).value();
  CHECK(graph.to_dot() == R"dot(digraph {
  node [shape=box];
  n0 [label="fill of 4 bytes"];
  subgraph cluster_n1 {
    n1 [label="run_if", shape=diamond];
    n1_0 [label="launch of add\ngrid (1,1,1), block (32,1,1)"];
    n1 -> n1_0 [style=dashed];
  }
  n0 -> n1;
}
)dot");
  CHECK(detail::dot_text("f<\"a\\n\">(int&lt)\n\xff") == "f<\\\"a\\\\n\\\">(int&amp;lt) \xEF\xBF\xBD");
}

}  // namespace
}  // namespace gpux::test
