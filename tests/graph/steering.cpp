// Work that device memory steers: conditions, loops and indirect launches.
#include <chrono>
#include <cstdint>
#include <thread>
#include <vector>

#include "graph/graph_fixture.hpp"
#include "support/gate.hpp"

namespace gpux::test {
namespace {

using Words = std::vector<std::uint32_t>;

struct Steered : GraphFixture {
  /// `body`, and then a launch that counts `counter` down.
  Graph<> counting_down(const Span<int>& counter, const Graph<>& body) {
    Graph<> loop = device.create_graph().value();
    loop.add_child({}, body).value();
    loop.add_launch({}, add, one_thread, counter, -1).value();
    return loop;
  }

  Buffer<int> flag = stream.upload(Ints{0}).value();
  Buffer<std::uint32_t> grid = stream.upload(Words{0, 0, 0}).value();
};

TEST_CASE_FIXTURE(Steered, "a condition reads its flag at each launch") {
  const GraphNode condition = graph.add_if({}, flag, adding(values, 1)).value();
  graph.add_launch({condition}, add, one_warp, values, 10).value();
  const RunnableGraph<> runnable = graph.instantiate().value();
  for (const int value : {0, 256, 0, -1}) {
    stream.fill(flag, value).value();
    stream.launch(runnable).value();
  }
  CHECK(stream.download(values).value() == all(42));
  CHECK(fails(graph.instantiate(), Errc::not_permitted, "condition"));
  CHECK(fails(graph.clone(), Errc::not_permitted, "condition"));
}

TEST_CASE_FIXTURE(Steered, "a loop runs while its flag is set, and its kernels can be changed") {
  const Graph<> body = adding(values, 1);
  graph.add_while({}, flag, counting_down(flag, body)).value();
  RunnableGraph<> runnable = graph.instantiate().value();
  stream.launch(runnable).value();
  stream.fill(flag, 5).value();
  stream.launch(runnable).value();
  runnable.set_arguments(body.nodes().at(0).node, values, 100).value();
  stream.fill(flag, 2).value();
  stream.launch(runnable).value();
  CHECK(stream.download(values).value() == all(205));
}

TEST_CASE_FIXTURE(Steered, "loops nest, and use the temporaries of the graph around them") {
  const auto work = [&]() -> Status {
    GPUX_TRY(const auto inner, allocate<int>(stream, 1));
    GPUX_TRY(stream.fill(flag, 3));
    GPUX_TRY(Graph<> body, device.create_graph());
    GPUX_TRY(const GraphNode reset, body.add_copy({}, flag, inner));
    GPUX_TRY(const GraphNode loop,
             body.add_while(
                 {reset}, inner,
                 counting_down(inner, other.capture([&] { return other.launch(add, one_warp, values, 1); }).value())));
    GPUX_TRY(body.add_launch({loop}, add, one_thread, flag, -1));
    GPUX_TRY(const GraphNode outer, graph.add_while(stream.capture_dependencies().value(), flag, body));
    return stream.set_capture_dependencies({outer});
  };
  stream.capture(graph, {}, work).value();
  CHECK(run(graph, 2) == all(2 * (3 + 2 + 1)));
}

TEST_CASE_FIXTURE(Steered, "a body stays on the device, and a flag is one word") {
  Graph<> body = device.create_graph().value();
  CHECK(fails(graph.add_if({}, values, body), Errc::size_mismatch, "32 elements"));
  CHECK(fails(graph.add_while({}, Span<int>(), body), Errc::expired));
  graph.add_if({}, flag, body).value();
  SUBCASE("callback") {
    body.add_callback({}, [](const Status&) {}).value();
  }
  SUBCASE("event") { body.add_record({}, event).value(); }
  SUBCASE("temporary") { add_allocation<int>(body, {}, 1).value(); }
  SUBCASE("texels") {
    const auto texels = allocate_texels<int, 1>(device, {32}).value();
    body.add_child({}, stream.capture([&] { return stream.copy(values, texels); }).value()).value();
  }
  CHECK(fails(graph.add_while({}, flag, body), Errc::invalid_argument, "a body may have no"));
  const RunnableGraph<> runnable = graph.instantiate().value();
  stream.launch(runnable).value();
  flag = {};
  CHECK(fails(stream.launch(runnable), Errc::expired));
}

TEST_CASE_FIXTURE(Steered, "an indirect launch reads its grid in stream order") {
  const Kernel<> coordinates = kernel("coordinates");
  const auto launch_both = [&] {
    stream.launch_indirect(coordinates, {.grid = grid}, values, 3, 2, 2).value();
    stream.launch_indirect(add, {.grid = grid.first(1), .block = 2}, values, 1000).value();
  };
  launch_both();
  CHECK(stream.download(values).value() == all(0));
  Gate gate(stream);
  stream.fill(grid, 2).value();
  stream.launch(add, one_thread, grid, 1).value();
  launch_both();
  gate.open();
  CHECK(stream.download(values.first(13)).value() ==
        Ints{1000, 1001, 1002, 1010, 1011, 1012, 100, 101, 102, 110, 111, 112, 0});

  CHECK(fails(stream.launch_indirect(add, {}, values, 1), Errc::expired, "the grid"));
  CHECK(fails(stream.launch_indirect(add, {.grid = grid.first(0)}, values, 1), Errc::size_mismatch, "1 to 3"));
  CHECK(fails(stream.launch_indirect(add, {.grid = grid, .block = 0}, values, 1), Errc::invalid_argument));
  CHECK(fails(stream.launch_indirect(add, {.grid = grid}, values), Errc::argument_mismatch));
}

TEST_CASE_FIXTURE(Steered, "indirect launches keep their own arguments, however far the stream lags") {
  stream.fill(grid, 1).value();
  stream.launch_indirect(add, {.grid = grid}, values, 0).value();
  // Not a gate: the driver may wait for the device when it makes a graph.
  stream.add_callback([](const Status&) { std::this_thread::sleep_for(std::chrono::milliseconds(50)); }).value();
  for (int i = 0; i < 200; ++i) {
    stream.launch_indirect(add, {.grid = grid, .block = 1 + (i % 2)}, values, i % 80).value();
    if (i > 150) stream.sync().value();
  }
  CHECK(stream.download(values.first(3)).value() == Ints{7100, 3600, 0});
}

TEST_CASE_FIXTURE(Steered, "an indirect launch keeps no program alive") {
  stream.fill(grid, 1).value();
  for (int i = 0; i < 3; ++i) {
    Program<> brief = device.load(Source::file(kernels_path)).value();
    const Span<int> weights = global<int>(brief, "weights").value();
    stream.launch_indirect(brief.kernel("add").value(), {.grid = grid}, values, 1).value();
    brief = {};
    CHECK(fails(stream.fill(weights, 0), Errc::expired));
    device.sync().value();
  }
  CHECK(stream.download(values.first(2)).value() == Ints{3, 0});
}

TEST_CASE_FIXTURE(Steered, "a graph's indirect launch reads its grid at each launch") {
  const GraphNode node = graph.add_launch_indirect({}, add, {.grid = grid.first(1)}, values, 1).value();
  RunnableGraph<> runnable = graph.instantiate().value();
  const RunnableGraph<> twin = graph.instantiate({.upload = true}).value();
  for (const std::uint32_t blocks : {3U, 0U, 1U, 2U}) {
    stream.fill(grid, blocks).value();
    stream.launch(runnable).value();
  }
  stream.launch(twin).value();
  runnable.set_launch(node, add, {.grid = 9, .block = 2}, values, 10).value();
  CHECK(fails(runnable.set_shape(node, {.grid = 0}), Errc::invalid_argument, "turned off"));
  stream.launch(runnable).value();
  CHECK(stream.download(values.first(5)).value() == Ints{14, 13, 11, 10, 0});
}

TEST_CASE_FIXTURE(Steered, "a loop's indirect launch reads its grid in each round") {
  const auto work = [&]() -> Status {
    GPUX_TRY(stream.launch_indirect(add, {.grid = grid.first(1)}, values, 1));
    return stream.launch(add, one_thread, grid, -1);
  };
  graph.add_while({graph.add_fill({}, grid, 3).value()}, grid.first(1), stream.capture(work).value()).value();
  run(graph, 2);
  CHECK(stream.download(values.first(4)).value() == Ints{6, 4, 2, 0});
}

}  // namespace
}  // namespace gpux::test
