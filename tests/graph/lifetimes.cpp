// What a graph keeps alive, what it only watches, and its temporaries.
#include <cstddef>
#include <functional>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "graph/graph_fixture.hpp"
#include "support/eventually.hpp"
#include "support/gate.hpp"

namespace gpux::test {
namespace {

/// A checked device does not.
bool reuses_memory(const Device<>& device) {
  return detail::Access::state(device)->backend.pooling().reuse != detail::Reuse::never;
}

TEST_CASE_FIXTURE(GraphFixture,
                  "a graph keeps its kernels, events and callbacks, and may be dropped while it is queued") {
  auto calls = std::make_shared<int>(0);
  {
    Event<> brief = device.create_event().value();
    const Kernel<> own = device.load(Source::file(kernels_path))->kernel("add").value();
    const GraphNode launch = graph.add_launch({}, own, one_warp, values, 1).value();
    graph.add_record({launch}, brief).value();
    graph.add_callback({launch}, [kept = std::make_unique<std::shared_ptr<int>>(calls)](const Status&) { ++**kept; })
        .value();
  }
  device.sync().value();
  RunnableGraph<> runnable = std::exchange(graph, {}).instantiate().value();
  Gate gate(stream);
  stream.launch(runnable).value();
  stream.launch(runnable).value();
  runnable = {};
  gate.open();
  CHECK(stream.download(values).value() == all(2));
  CHECK(*calls == 2);
  CHECK(eventually([&] { return calls.use_count() == 1; }));
}

TEST_CASE_FIXTURE(GraphFixture, "a graph is refused once any memory that it uses is gone") {
  Buffer<int> doomed;
  const std::vector<std::function<Status()>> uses{
      [&] { return stream.launch(add, one_warp, doomed, 1); },
      [&] { return stream.launch(add, one_thread, doomed.address() + 1, 1); },
      [&] { return stream.launch(add, one_warp, as_tensor<2>(doomed, {4, 8}), 1); },
      [&] { return stream.launch_indirect(add, {.grid = reinterpret<unsigned>(doomed.first(1))}, values, 1); },
      [&] { return stream.copy(doomed, values); },
      [&] { return stream.copy(values, doomed); },
      [&] { return stream.copy(as_tensor<2>(doomed, {4, 8}), as_tensor<2>(values, {4, 8})); },
      [&] { return stream.fill(doomed, 1); },
      [&] { return stream.fill(as_tensor<2>(doomed, {4, 8}), 1); },
      [&] { return stream.submit(Batch<>().copy(doomed, values)); },
  };
  for (const auto& use : uses) {
    CAPTURE(&use - uses.data());
    doomed = stream.upload(all(1)).value();
    const Graph<> user = stream.capture(use).value();
    graph = device.create_graph().value();
    graph.add_child({}, user).value();
    const RunnableGraph<> runnable = graph.instantiate().value();
    stream.launch(runnable).value();
    doomed = {};
    CHECK(fails(stream.launch(runnable), Errc::expired, "is gone"));
    CHECK(fails(user.instantiate(), Errc::expired, "is gone"));
  }
  CHECK(stream.sync());
}

TEST_CASE_FIXTURE(GraphFixture, "a bare pointer's buffer is gone though its release still waits for the device") {
  auto doomed = allocate<int>(device, 32, {.placement = Placement::exact}).value();
  graph.add_launch({}, add, one_thread, doomed.address() + 1, 1).value();
  const RunnableGraph<> runnable = graph.instantiate().value();
  Gate gate(other);
  doomed = {};
  CHECK(fails(stream.launch(runnable), Errc::expired, "is gone"));
  gate.open();
}

TEST_CASE_FIXTURE(GraphFixture, "a batch that copies nothing ties no memory to a graph") {
  auto doomed = stream.upload(all(1)).value();
  const GraphNode fill = graph.add_fill({}, values, 3).value();
  stream.capture(graph, {fill}, [&] { return stream.submit(Batch<>().copy(doomed, doomed)); }).value();
  doomed = {};
  CHECK(run(graph) == all(3));
}

TEST_CASE_FIXTURE(GraphFixture, "new arguments take the place of a buffer that is gone") {
  auto first = stream.upload(all(0)).value();
  const GraphNode node = graph.add_launch({}, add, one_warp, first, 1).value();
  RunnableGraph<> runnable = graph.instantiate().value();
  first = {};
  CHECK(fails(stream.launch(runnable), Errc::expired, "launch of add"));
  runnable.set_arguments(node, values, 2).value();
  stream.launch(runnable).value();
  CHECK(stream.download(values).value() == all(2));
  values = {};
  CHECK(fails(stream.launch(runnable), Errc::expired));
}

TEST_CASE_FIXTURE(GraphFixture, "a temporary belongs to the graph") {
  Span<int> stale;
  Buffer<int> kept;
  const auto work = [&]() -> Status {
    GPUX_TRY(const auto scratch, stream.upload(values));
    stale = scratch;
    GPUX_TRY(stream.launch(add, one_warp, scratch, 3));
    GPUX_TRY(kept, allocate<int>(stream, 8));
    GPUX_TRY(stream.copy(scratch.first(8), kept));
    return stream.copy(scratch, values);
  };
  graph = stream.capture(work).value();
  using enum NodeKind;
  CHECK(kinds_of(graph) == Kinds{allocate, copy, launch, allocate, copy, copy, free});
  CHECK(fails(stream.fill(stale, 0), Errc::expired));
  CHECK(fails(graph.clone(), Errc::not_permitted, "allocates"));
  CHECK(fails(device.create_graph()->add_child({}, graph), Errc::invalid_argument, "allocates"));

  RunnableGraph<> runnable = graph.instantiate().value();
  CHECK(fails(graph.instantiate(), Errc::not_permitted, "twice"));
  CHECK(graph.memory_bytes() == 160);
  graph = {};
  CHECK(runnable.memory_bytes() == 160);
  CHECK(device.graph_memory().in_use == 160);
  stream.launch(runnable).value();
  CHECK(stream.download(kept).value() == Ints(8, 3));
  kept = {};
  const auto bystander = stream.upload(all(77)).value();
  stream.launch(runnable).value();
  runnable = {};
  CHECK(stream.download(values).value() == all(6));
  CHECK(stream.download(bystander).value() == all(77));
  CHECK(device.graph_memory().in_use == 0);
  CHECK(device.graph_memory().peak_in_use == 160);
}

TEST_CASE_FIXTURE(GraphFixture, "temporaries share their bytes only where one ends before the other begins") {
  const auto round_trip = [&](Stream<>& on, const Span<int>& part) -> Status {
    GPUX_TRY(const auto scratch, on.upload(part));
    GPUX_TRY(on.launch(add, {.block = 16}, scratch, 1));
    return on.copy(scratch, part);
  };
  const auto work = [&]() -> Status {
    GPUX_TRY(stream.record(event));
    for (int i = 0; i < 3; ++i) GPUX_TRY(round_trip(stream, values.first(16)));
    GPUX_TRY(other.wait(event));
    GPUX_TRY(round_trip(other, values.last(16)));
    GPUX_TRY(other.record(event));
    return stream.wait(event);
  };
  graph = stream.capture(work).value();
  CHECK(graph.memory_bytes() == (reuses_memory(device) ? 2 : 4) * 64);
  const Ints result = run(graph, 2);
  CHECK(result.front() == 6);
  CHECK(result.back() == 2);
}

TEST_CASE_FIXTURE(GraphFixture, "a dropped temporary ends after all that may use it, though no stream waits for that") {
  GraphNodes users;
  const auto work = [&]() -> Status {
    GPUX_TRY(const auto scratch, allocate<int>(stream, 32));
    GPUX_TRY(const GraphNodes allocation, stream.capture_dependencies());
    users.push_back(graph.add_fill(allocation, scratch.first(16), 1).value());
    GPUX_TRY(stream.fill(scratch.last(16), 2));
    users.push_back(stream.capture_dependencies()->front());
    return stream.set_capture_dependencies(allocation);
  };
  stream.capture(graph, {}, work).value();
  CHECK(graph.nodes().back().kind == NodeKind::free);
  CHECK(graph.nodes().back().after == users);
}

TEST_CASE_FIXTURE(GraphFixture, "one stream's capture is a straight line, whenever its temporaries are dropped") {
  const auto work = [&]() -> Status {
    GPUX_TRY(const auto first, stream.upload(values));
    GPUX_TRY(const auto second, stream.upload(first));
    for (int i = 0; i < 3; ++i) GPUX_TRY(stream.upload(second));
    return {};
  };
  const std::vector<NodeInfo> nodes = stream.capture(work)->nodes();
  REQUIRE(nodes.size() == 15);
  for (std::size_t i = 1; i < nodes.size(); ++i) CHECK(nodes[i].after == GraphNodes{nodes[i - 1].node});
}

TEST_CASE_FIXTURE(GraphFixture, "a fork's temporaries may be dropped between its last event and the join") {
  const auto work = [&]() -> Status {
    GPUX_TRY(stream.record(event));
    GPUX_TRY(other.wait(event));
    for (int round = 0; round < 2; ++round) {
      GPUX_TRY(const auto first, other.upload(values));
      GPUX_TRY(const auto second, other.upload(first));
      GPUX_TRY(other.launch(add, one_warp, second, 1));
      GPUX_TRY(other.copy(second, values));
      GPUX_TRY(other.record(event));
    }
    return stream.wait(event);
  };
  graph = stream.capture(work).value();
  CHECK(graph.memory_bytes() == (reuses_memory(device) ? 2 : 4) * values.size_bytes());
  CHECK(run(graph, 2) == all(4));
}

TEST_CASE_FIXTURE(GraphFixture, "temporaries are allocated and freed by hand") {
  const GraphNode aside = graph.add_empty({}).value();
  auto [allocation, scratch] = add_allocation<int>(graph, {}, 32).value();
  const Span<int> view = scratch;
  const GraphNode fill = graph.add_fill({allocation}, scratch, 4).value();
  const GraphNode copy = graph.add_copy({fill}, scratch, values).value();
  const auto free_after = [&, &buffer = scratch](GraphNode node) { return graph.add_free({node}, std::move(buffer)); };
  CHECK(fails(free_after(aside), Errc::invalid_argument, "allocates the buffer"));
  const GraphNode end = free_after(copy).value();
  CHECK(fails(graph.add_fill({end}, view, 0), Errc::expired));
  CHECK(fails(add_allocation<int>(graph, {}, std::size_t{1} << 50U), Errc::out_of_memory));
  CHECK(run(graph, 2) == all(4));
}

TEST_CASE_FIXTURE(GraphFixture, "a graph's callback may drop objects, may not call the device, and loses no error") {
  RunnableGraph<> runnable;
  const auto callback = [&](const Status&) {
    CHECK(fails(stream.fill(values, 1), Errc::not_permitted, "callback"));
    CHECK(fails(graph.instantiate(), Errc::not_permitted, "callback"));
    graph = {};
    runnable = {};
    throw std::runtime_error("thrown");
  };
  graph.add_callback({}, callback).value();
  runnable = graph.instantiate().value();
  Gate gate(stream);
  stream.launch(runnable).value();
  gate.open();
  stream.sync().value();
  const std::vector<Error> errors = unobserved.take();
  REQUIRE(errors.size() == 1);
  CHECK(errors[0].code() == Errc::callback_failed);
}

TEST_CASE_FIXTURE(GraphFixture, "a graph's callback may drop the graph and its stream before the launch has returned") {
  RunnableGraph<> runnable;
  const GraphNode drop = graph.add_callback({}, [&](const Status&) { runnable = {}, other = {}; }).value();
  graph.add_launch({graph.add_record({drop}, event).value()}, add, one_warp, values, 1).value();
  for (int i = 0; i < 100; ++i) {
    other = device.create_stream().value();
    runnable = graph.instantiate().value();
    other.launch(runnable).value();
    device.sync().value();
  }
  CHECK(stream.download(values).value() == all(100));
}

TEST_CASE_FIXTURE(GraphFixture, "a dropped graph is released though the device stays busy") {
  const auto token = std::make_shared<int>();
  graph.add_callback({graph.add_launch({}, add, one_warp, values, 1).value()}, [token](const Status&) {}).value();
  Gate before(stream);
  stream.launch(std::exchange(graph, {}).instantiate().value()).value();
  stream.record(event).value();
  other.wait(event).value();  // The driver calls one callback at a time.
  Gate elsewhere(other);
  before.open();
  CHECK(eventually([&] { return token.use_count() == 1; }));
  elsewhere.open();
}

TEST_CASE_FIXTURE(GraphFixture, "graphs that were launched and dropped leave nothing behind") {
  const auto token = std::make_shared<int>();
  const std::size_t before = device.pool().usage().in_use;
  const auto work = [&]() -> Status {
    GPUX_TRY(const auto scratch, stream.upload(values));
    GPUX_TRY(stream.launch(add, one_warp, values, 1));
    return stream.add_callback([token](const Status&) {});
  };
  for (int i = 0; i < 200; ++i) stream.launch(stream.capture(work)->instantiate().value()).value();
  CHECK(stream.download(values).value() == all(200));
  CHECK(eventually([&] { return token.use_count() == 1; }));
  CHECK(device.pool().usage().in_use == before);
}

}  // namespace
}  // namespace gpux::test
