// What only the host can do with graphs: find their bugs, survive their faults, and run external work as a callback.
#include <algorithm>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <random>
#include <string_view>
#include <vector>

#include "graph/graph_fixture.hpp"
#include "graph/random_nodes.hpp"

namespace gpux::test {
namespace {

struct CheckedGraphs : GraphFixture {
  CheckedGraphs() : GraphFixture({.check = true}) {}

  Status outcome() {
    GPUX_TRY(stream.launch(graph.instantiate().value()));
    return stream.sync();
  }
};

TEST_CASE_FIXTURE(CheckedGraphs, "a missing edge is a race, though the nodes ran in the right order") {
  graph.add_fill({}, values, 1).value();
  graph.add_launch({}, add, one_warp, values, 1).value();
  const Status found = outcome();
  CHECK(fails(found, Errc::kernel_fault, "[stream-race] nothing orders two nodes' uses of offset 0"));
  CHECK(fails(found, Errc::kernel_fault, "written by add (argument 1) in a graph on stream 1"));
  CHECK(fails(found, Errc::kernel_fault, "make one of the nodes wait"));
}

TEST_CASE("a race is reported in just those random graphs that have one") {
  constexpr std::size_t count = 10;
  int racy = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    CheckedGraphs checked;
    std::mt19937 random(seed);
    const std::vector<RandomNode> nodes = random_nodes(random, count, 0.88);
    std::vector<std::bitset<count>> ancestors(count);
    bool has_race = false;
    GraphNodes names;
    for (std::size_t i = 0; i < count; ++i) {
      for (const std::size_t earlier : nodes[i].after) (ancestors[i] |= ancestors[earlier]).set(earlier);
      for (std::size_t j = 0; j < i; ++j)
        has_race = has_race || (nodes[i].conflicts_with(nodes[j]) && !ancestors[i][j]);
      names.push_back(nodes[i].add_to(checked.graph, nodes[i].after_in(names), checked.add, checked.values).value());
    }
    CHECK(checked.outcome().has_error() == has_race);
    racy += has_race ? 1 : 0;
  }
  CHECK(racy > 5);
  CHECK(racy < 35);
}

TEST_CASE_FIXTURE(CheckedGraphs, "a graph races with other streams, up to its events") {
  const GraphNode first = graph.add_fill({}, values.first(16), 1).value();
  graph.add_fill({graph.add_record({first}, event).value()}, values.last(16), 1).value();
  stream.launch(graph.instantiate().value()).value();
  other.wait(event).value();
  other.fill(values.first(16), 2).value();
  REQUIRE(other.sync());
  other.fill(values.last(16), 2).value();
  CHECK(fails(other.sync(), Errc::kernel_fault, "written by fill in a graph on stream 1"));
}

TEST_CASE("the source of a graph's upload must not change, however late the copy runs") {
  // A print holds the copies back: a gate is a callback, which might be what fills their source.
  std::mutex printing;
  GraphFixture checked({.check = true, .on_print = [&](std::string_view) { const std::scoped_lock lock(printing); }});
  auto source = allocate_pinned<int>(checked.device, 32).value();
  std::ranges::fill(source, 1);
  const GraphNode print = checked.graph.add_launch({}, checked.kernel("greet"), one_thread, 1).value();
  checked.graph.add_copy({print}, source.first(16), checked.values.first(16)).value();
  checked.graph.add_copy({print}, source.last(16), checked.values.last(16)).value();
  const RunnableGraph<> runnable = checked.graph.instantiate().value();
  for (int round = 0; round < 2; ++round) {
    source[31] = round;
    checked.stream.launch(runnable).value();
    REQUIRE(checked.stream.sync());
  }
  {
    const std::scoped_lock lock(printing);
    checked.stream.launch(runnable).value();
    source[31] = 7;
  }
  CHECK(fails(checked.stream.sync(), Errc::kernel_fault, "[stream-race]"));
}

TEST_CASE_FIXTURE(CheckedGraphs, "a temporary has no values from the launch before") {
  auto [allocation, scratch] = add_allocation<int>(graph, {}, 1).value();
  const GraphNode store = graph.add_launch({allocation}, kernel("store_short"), one_thread, scratch, short{0}).value();
  graph.add_if({store}, scratch, device.create_graph().value()).value();
  RunnableGraph<> runnable = graph.instantiate().value();
  stream.launch(runnable).value();
  REQUIRE(stream.sync());
  runnable.set_shape(store, {.grid = 0}).value();
  stream.launch(runnable).value();
  CHECK(fails(stream.sync(), Errc::kernel_fault, "[uninitialized] a condition reads offset 0 of a 4-byte buffer"));
}

TEST_CASE_FIXTURE(CheckedGraphs, "a temporary's use must lie between its two nodes") {
  auto [allocation, scratch] = add_allocation<int>(graph, {}, 32).value();
  SUBCASE("before") { graph.add_fill({}, scratch, 1).value(); }
  SUBCASE("after") {
    graph.add_fill({allocation}, scratch, 1).value();
    graph.add_free({allocation}, std::move(scratch)).value();
  }
  CHECK(fails(outcome(), Errc::kernel_fault, "allocate or free"));
}

TEST_CASE_FIXTURE(CheckedGraphs, "the read of an indirect launch's grid is checked") {
  const auto grid = allocate<std::uint32_t>(stream, 1).value();
  const char* expected = "[uninitialized] an indirect launch reads";
  SUBCASE("never written") {}
  SUBCASE("written by another stream") {
    stream.sync().value();
    other.fill(grid, 1).value();
    expected = "read by an indirect launch";
  }
  SUBCASE("too large") {
    stream.fill(grid, 1U << 31U).value();
    expected = "[trap] the indirect launch of add read the grid (2147483648,1,1)";
  }
  stream.launch_indirect(add, {.grid = grid}, values, 1).value();
  CHECK(fails(stream.sync(), Errc::kernel_fault, expected));
}

TEST_CASE_FIXTURE(GraphFixture, "a fault ends a loop, skips the graph's callbacks and reaches its events") {
  stream.fill(values, 1).value();
  Graph<> body = device.create_graph().value();
  body.add_launch({}, kernel("give_up"), one_thread).value();
  const GraphNode loop = graph.add_while({}, values.first(1), body).value();
  graph.add_callback({loop}, [](const Status&) { FAIL_CHECK("called after a fault"); }).value();
  graph.add_record({loop}, event).value();
  stream.launch(graph.instantiate().value()).value();
  CHECK(fails(event.sync(), Errc::kernel_fault, "[trap]"));
}

TEST_CASE_FIXTURE(CheckedGraphs, "captured external work runs at each launch, in a loop too") {
  const auto counter = allocate<int>(stream, 1).value();
  const auto set = [&] { return stream.external([count = counter.address()] { *count = 3; }); };
  const auto step = [&]() -> Status {
    GPUX_TRY(stream.launch(add, one_warp, values, 1));
    return stream.external([count = counter.address()] { --*count; });
  };
  graph.add_while(stream.capture(graph, {}, set).value(), counter, stream.capture(step).value()).value();
  CHECK(graph.nodes().at(0).kind == NodeKind::external);
  CHECK(run(graph, 2) == all(6));
}

}  // namespace
}  // namespace gpux::test
