// Graphs that are made by capturing streams.
#include <array>
#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <stdexcept>
#include <thread>
#include <vector>

#include "graph/graph_fixture.hpp"

namespace gpux::test {
namespace {

TEST_CASE_FIXTURE(GraphFixture, "each kind of work is captured in order, and runs at each launch") {
  auto source = allocate_pinned<int>(device, 32).value();
  auto result = allocate_pinned<int>(device, 32).value();
  Ints seen;
  const auto work = [&]() -> Status {
    GPUX_TRY(stream.add_callback([&, round = 0](const Status&) mutable { std::ranges::fill(source, 100 * ++round); }));
    GPUX_TRY(stream.copy(source, values));
    GPUX_TRY(stream.fill(values.first(1), 5));
    GPUX_TRY(stream.launch(add, one_warp, values, 1));
    GPUX_TRY(stream.copy(values, result));
    return stream.add_callback([&](const Status&) { seen.push_back(result[0] + result[1]); });
  };
  graph = stream.capture(work).value();
  stream.sync().value();
  CHECK(seen.empty());
  using enum NodeKind;
  CHECK(kinds_of(graph) == Kinds{callback, copy, fill, launch, copy, callback});
  run(graph, 3);
  CHECK(seen == Ints{107, 207, 307});
}

TEST_CASE_FIXTURE(GraphFixture, "tensors, batches, wide patterns and pinned copies are captured") {
  using Triple = std::array<int, 3>;
  const auto square = as_tensor<2>(values.first(16), {4, 4});
  auto first = allocate_pinned<int>(device, 32).value();
  auto second = allocate_pinned<int>(device, 32).value();
  const auto work = [&]() -> Status {
    GPUX_TRY(stream.fill(square.window({0, 0}, {2, 2}), 9));
    GPUX_TRY(stream.copy(square.window({0, 1}, {2, 2}), square.window({2, 2}, {2, 2})));
    GPUX_TRY(stream.fill(reinterpret<Triple>(values.subspan(16, 9)), {1, 2, 3}));
    GPUX_TRY(stream.submit(
        Batch<>().copy(values.first(2), values.subspan(26, 2)).copy(values.subspan(17, 2), values.last(2))));
    GPUX_TRY(stream.copy(values, first));
    return stream.copy(first, second);
  };
  const Ints expected{9, 9, 0, 0, 9, 9, 0, 0, 0, 0, 9, 0, 0, 0, 9, 0, 1, 2, 3, 1, 2, 3, 1, 2, 3, 0, 9, 9, 0, 0, 2, 3};
  CHECK(run(stream.capture(work).value()) == expected);
  CHECK(Ints(second.begin(), second.end()) == expected);
}

TEST_CASE_FIXTURE(GraphFixture, "an event forks a capture to another stream, and joins it again") {
  const auto branch = [&]() -> Status {
    GPUX_TRY(other.wait(event));
    CHECK(other.capture_status() == CaptureStatus::active);
    GPUX_TRY(other.launch(add, {.block = 16}, values.last(16), 2));
    return other.record(event);
  };
  bool has_own_thread = false;
  SUBCASE("on one thread") {}
  SUBCASE("on two") { has_own_thread = true; }
  const auto work = [&]() -> Status {
    GPUX_TRY(stream.fill(values, 1));
    GPUX_TRY(stream.record(event));
    GPUX_TRY(stream.launch(add, {.block = 16}, values.first(16), 2));
    if (has_own_thread) {
      std::thread([&] { CHECK(branch()); }).join();
    } else {
      GPUX_TRY(branch());
    }
    GPUX_TRY(stream.wait(event));
    return stream.launch(add, one_warp, values, 10);
  };
  graph = stream.capture(work).value();
  const std::vector<NodeInfo> nodes = graph.nodes();
  REQUIRE(nodes.size() == 4);
  CHECK(nodes[1].after == GraphNodes{nodes[0].node});
  CHECK(nodes[2].after == GraphNodes{nodes[0].node});
  CHECK(nodes[3].after == GraphNodes{nodes[1].node, nodes[2].node});
  CHECK(other.capture_status() == CaptureStatus::none);
  CHECK(run(graph) == all(13));

  CHECK(fails(event.sync(), Errc::not_permitted, "last recorded in a capture"));
  CHECK(fails(other.wait(event), Errc::not_permitted, "add_record"));
  other.record(event).value();
  CHECK(event.sync());
}

TEST_CASE_FIXTURE(GraphFixture, "a fork that is not joined fails the capture, and frees both streams") {
  const auto work = [&]() -> Status {
    GPUX_TRY(stream.record(event));
    GPUX_TRY(other.wait(event));
    return other.fill(values, 1);
  };
  CHECK(fails(stream.capture(work), Errc::not_permitted, "not joined"));
  CHECK(other.download(values).value() == all(0));
}

TEST_CASE_FIXTURE(GraphFixture, "two captures cannot be joined") {
  const auto work = [&]() -> Status {
    GPUX_TRY(stream.record(event));
    CHECK(fails(other.capture([&] { return other.wait(event); }), Errc::not_permitted, "another capture"));
    return stream.fill(values, 1);
  };
  CHECK(run(stream.capture(work).value()) == all(1));
}

TEST_CASE_FIXTURE(GraphFixture, "what no graph can do fails the capture, even if its error is ignored") {
  Ints ordinary(32);
  const RunnableGraph<> runnable = graph.instantiate().value();
  const auto spare = allocate<int>(device, 32).value();
  const auto status_of = [](const auto& result) { return result.has_error() ? Status(result.error()) : Status(); };
  const std::vector<std::function<Status()>> mistakes{
      [&] { return stream.sync(); },
      [&] { return status_of(stream.is_done()); },
      [&] { return stream.copy(ordinary, values); },
      [&] { return stream.copy(values, ordinary); },
      [&] { return stream.copy(as_tensor<2>(ordinary, {4, 8}), as_tensor<2>(values, {4, 8})); },
      [&] { return stream.submit(Batch<>().copy(ordinary, values)); },
      [&] { return status_of(stream.upload(ordinary)); },
      [&] { return status_of(stream.download(values)); },
      [&] { return status_of(stream.download_async(values)); },
      [&] { return status_of(stream.read(values)); },
      [&] { return status_of(stream.scope("inside")); },
      [&] { return status_of(stream.capture([] {})); },
      [&] { return copy_between(stream, values, other, spare); },
      [&] { return stream.launch(runnable); },
  };
  for (const auto& mistake : mistakes) {
    CAPTURE(&mistake - mistakes.data());
    const auto work = [&] {
      CHECK(fails(mistake(), Errc::not_permitted, "being captured"));
      CHECK(stream.capture_status() == CaptureStatus::failed);
      CHECK(fails(stream.fill(values, 1), Errc::not_permitted, "the capture has failed"));
    };
    CHECK(fails(stream.capture(work), Errc::not_permitted, "being captured"));
    CHECK(stream.download(values).value() == all(0));
  }
}

TEST_CASE_FIXTURE(GraphFixture, "a refused launch harms a capture no more than it does a stream") {
  const auto work = [&] {
    CHECK(fails(stream.launch(add, one_warp, values, 1.5), Errc::argument_mismatch));
    return stream.launch(add, one_warp, values, 1);
  };
  CHECK(run(stream.capture(work).value()) == all(1));
}

TEST_CASE_FIXTURE(GraphFixture, "a capture that fails or throws leaves its graph as it was") {
  const GraphNode first = graph.add_fill({}, values, 3).value();
  const auto give_up = [&]() -> Status {
    GPUX_TRY(const auto scratch, allocate<int>(stream, 32));
    GPUX_TRY(stream.fill(values, 4));
    CHECK(fails(graph.instantiate(), Errc::not_permitted, "still being captured"));
    CHECK(fails(other.capture(graph, {}, [] {}), Errc::not_permitted, "captured already"));
    return Error(Errc::not_found, "mine");
  };
  CHECK(fails(stream.capture(graph, {first}, give_up), Errc::not_found, "mine"));
  const auto throw_up = [&] {
    stream.fill(values, 5).value();
    throw std::runtime_error("thrown");
  };
  CHECK_THROWS_AS(static_cast<void>(stream.capture(graph, {first}, throw_up)), std::runtime_error);
  CHECK(device.graph_memory().in_use == 0);
  CHECK(run(graph.clone().value()) == all(3));
}

TEST_CASE_FIXTURE(GraphFixture, "nodes that are added by hand go between captured ones") {
  CHECK(fails(stream.capture_dependencies(), Errc::not_permitted, "not being captured"));
  const GraphNode first = graph.add_fill({}, values, 1).value();
  const auto work = [&]() -> Status {
    CHECK(stream.capture_dependencies().value() == GraphNodes{first});
    GPUX_TRY(stream.launch(add, one_warp, values, 10));
    GPUX_TRY(const GraphNode by_hand,
             graph.add_launch(stream.capture_dependencies().value(), add, one_warp, values, 100));
    CHECK(fails(stream.set_capture_dependencies({GraphNode()}), Errc::invalid_argument, "empty"));
    GPUX_TRY(stream.set_capture_dependencies({by_hand}));
    return stream.launch(add, one_warp, values, 1000);
  };
  const GraphNodes last = stream.capture(graph, {first}, work).value();
  const std::vector<NodeInfo> nodes = graph.nodes();
  CHECK(last == GraphNodes{nodes.at(3).node});
  CHECK(nodes[3].after == GraphNodes{nodes[2].node});
  CHECK(run(graph) == all(1111));
}

TEST_CASE_FIXTURE(GraphFixture, "a captured wait for an event from outside waits at each launch") {
  const auto work = [&]() -> Status {
    GPUX_TRY(stream.wait(event));
    return stream.launch(add, one_warp, values, 1);
  };
  graph = stream.capture(work).value();
  CHECK(kinds_of(graph) == Kinds{NodeKind::wait, NodeKind::launch});
  other.fill(values, 7).value();
  other.record(event).value();
  CHECK(run(graph) == all(8));
}

TEST_CASE_FIXTURE(GraphFixture, "other threads may wait for the device, and drop memory, during a capture") {
  stream.fill(values, 1).value();
  std::atomic<bool> is_done = false;
  std::thread waiter([&] {
    while (!is_done) {
      CHECK(other.fill(allocate<int>(other, 1000).value(), 0));
      CHECK(device.sync());
    }
  });
  for (int i = 0; i < 50; ++i) {
    stream.launch(add, one_warp, values, 1).value();
    CHECK(stream.capture([&] { return stream.external([] {}); }));
  }
  is_done = true;
  waiter.join();
  CHECK(stream.download(values).value() == all(51));
}

TEST_CASE_FIXTURE(GraphFixture, "the captured work may drop its stream") {
  auto doomed = std::make_unique<Stream<>>(device.create_stream().value());
  const auto work = [&] {
    doomed->fill(values, 6).value();
    doomed.reset();
  };
  CHECK(run(doomed->capture(work).value()) == all(6));
}

}  // namespace
}  // namespace gpux::test
