// What only the remote backend does, or refuses.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include <unistd.h>

#include <gpux/core/environment.hpp>
#include <gpux/dlpack.hpp>

#include "support/eventually.hpp"
#include "support/fixture.hpp"
#include "support/gate.hpp"
#include "support/printed.hpp"

namespace gpux::test {
namespace {

TEST_CASE_FIXTURE(Fixture, "what needs a device to reach the client's memory is unsupported, as its features say") {
  CHECK_FALSE(device.supports(Feature::mapped_memory));
  CHECK_FALSE(device.supports(Feature::managed_memory));
  Ints own(512);
  const auto pinned = allocate_pinned<int>(device, 1).value();
  const auto registered = register_memory(device, own).value();
  const auto add = kernel("add");
  CHECK(fails(stream.launch(add, one_thread, pinned, 1), Errc::unsupported, "argument 1"));
  CHECK(fails(stream.launch(add, one_thread, registered.last(1), 1), Errc::unsupported));
  CHECK(fails(stream.launch(add, one_thread, pinned.data(), 1), Errc::unsupported));
  CHECK(fails(device.create_graph()->add_launch({}, add, one_thread, pinned, 1), Errc::unsupported));
  CHECK(fails(create_texture(device, pinned), Errc::unsupported));
  CHECK(fails(allocate_managed<int>(device, 1), Errc::unsupported));
  CHECK(fails(device.adopt_stream(nullptr), Errc::unsupported));
  CHECK(fails(to_dlpack(stream, allocate_tensor<int>(stream, Extents{1}).value()), Errc::unsupported));
  CHECK(stream.sync().has_value());
}

TEST_CASE("what kernels print is shown at the client by the time of the wait") {
  std::string printed;
  std::string expected;
  Fixture fixture({.on_print = [&](std::string_view text) { printed += text; }});
  const auto greet = fixture.kernel("greet");
  for (const int threads : {1, 7, 8192}) {
    fixture.stream.launch(greet, {.grid = threads, .block = 1}, threads * 1000).value();
    fixture.stream.sync().value();
    for (int i = 0; i < threads; ++i) expected += detail::concat("hello ", threads * 1000, '\n');
    CHECK((printed == expected));
  }
}

TEST_CASE_FIXTURE(Fixture, "the client learns which assertion failed, from the error or on standard error") {
  const Printed printed;
  const int former = dup(STDERR_FILENO);
  printed.take_over(STDERR_FILENO);
  Status status = stream.launch(kernel("insist"), one_thread, 0);
  if (status) status = stream.sync();
  dup2(former, STDERR_FILENO);
  close(former);
  REQUIRE(fails(status, Errc::kernel_fault));
  CHECK((status.error().message() + printed.text()).find("`truth` failed") != std::string::npos);
}

TEST_CASE("work runs though nobody waits or flushes") {
  std::atomic<bool> has_printed = false;
  Fixture fixture({.on_print = [&](std::string_view) { has_printed = true; }});
  fixture.stream.launch(fixture.kernel("greet"), one_thread, 1).value();
  CHECK(eventually([&] { return has_printed.load(); }));
  CHECK(fixture.stream.flush().has_value());
  CHECK(fails(Stream<>().flush(), Errc::expired));
}

TEST_CASE_FIXTURE(Fixture, "a pinned source is read after the download that another stream was waited for") {
  auto other = device.create_stream().value();
  auto done = device.create_event().value();
  for (const std::size_t count : {std::size_t{4}, std::size_t{3} << 20U}) {
    const auto pinned = allocate_pinned<int>(device, count).value();
    const auto from = allocate<int>(device, count).value();
    const auto to = allocate<int>(device, count).value();
    for (int round = 0; round < 4; ++round) {
      stream.fill(from, round).value();
      stream.copy(from, pinned).value();
      stream.record(done).value();
      other.wait(done).value();
      other.copy(pinned.last(4), to.last(4)).value();
      REQUIRE(other.download(to.last(4)).value() == Ints(4, round));
    }
  }
}

TEST_CASE_FIXTURE(Fixture, "a download has arrived when work that waited for it is seen done") {
  constexpr std::size_t count = std::size_t{12} << 20U;  // More than may be on its way.
  auto other = device.create_stream().value();
  auto done = device.create_event().value();
  const auto pinned = allocate_pinned<int>(device, count).value();
  const auto values = allocate<int>(stream, count).value();
  for (const std::size_t part : {count, count / 8}) {
    stream.fill(values, static_cast<int>(part)).value();
    stream.copy(values.last(part), pinned.last(part)).value();
    stream.record(done).value();
    other.wait(done).value();
    other.sync().value();
    CHECK(pinned[count - 1] == static_cast<int>(part));
    CHECK(done.is_done().value());
  }
}

TEST_CASE_FIXTURE(Fixture, "a thread that waits holds up no other") {
  const auto values = allocate<int>(device, 1).value();
  Gate gate(stream);
  stream.fill(values, 1).value();
  const std::jthread waiter([&] { stream.sync().value(); });
  auto other = device.create_stream().value();
  const auto add = device.load(Source::file(kernels_path))->kernel("add").value();
  const auto own = allocate<int>(other, 1, {.placement = Placement::exact}).value();
  other.fill(own, 1).value();
  other.launch(add, one_thread, own, 1).value();
  CHECK(other.download(own).value() == Ints{2});
  gate.open();
}

/// Past the client's own checks.
void give_bad_command(Stream<>& stream) {
  const std::array<std::byte, 1> pattern{};
  detail::Access::state(stream)->submit("fill", detail::command::Fill{nullptr, 1, pattern}).value();
}

TEST_CASE_FIXTURE(Fixture, "a future behind a refused command stays failed, and those around it do not") {
  const auto values = stream.upload(Ints{1}).value();
  const auto before = stream.download_async(values).value();
  give_bad_command(stream);
  const auto behind = stream.download_async(values).value();
  CHECK(fails(stream.sync(), Errc::out_of_range));
  CHECK(fails(behind.get(), Errc::out_of_range, "before the event"));
  CHECK(before.get().value() == Ints{1});
  CHECK(stream.download_async(values)->get().value() == Ints{1});
}

TEST_CASE_FIXTURE(Fixture, "a wait for an earlier event leaves a failure for the stream's own") {
  const auto before = stream.download_async(stream.upload(Ints{1}).value()).value();
  give_bad_command(stream);
  REQUIRE(detail::Access::state(stream)->timeline->sync().has_value());  // The failure has arrived, and nobody is told.
  CHECK(fails(before.sync(), Errc::out_of_range));
  CHECK(before.get().value() == Ints{1});
  CHECK(fails(stream.sync(), Errc::out_of_range));
}

TEST_CASE("a refused command is reported at the end, though a fault follows it") {
  std::vector<Errc> codes;
  {
    const auto platform =
        Platform<>::open({.on_unobserved_error = [&](const Error& error) { codes.push_back(error.code()); }}).value();
    auto stream = platform.device(0)->create_stream().value();
    const auto give_up = stream.device().load(Source::file(kernels_path))->kernel("give_up").value();
    give_bad_command(stream);
    stream.launch(give_up, one_thread).value();
  }
  CHECK(codes == std::vector{Errc::out_of_range, Errc::kernel_fault});
}

TEST_CASE_FIXTURE(Fixture, "a command that the server refuses fails the next wait, once") {
  const auto values = stream.upload(Ints{1}).value();
  give_bad_command(stream);
  Status seen;
  stream.add_callback([&](const Status& status) { seen = status; }).value();
  CHECK(fails(stream.sync(), Errc::out_of_range, "an earlier command failed"));
  CHECK(fails(seen, Errc::out_of_range));
  CHECK(stream.download(values).value() == Ints{1});

  give_bad_command(stream);
  CHECK(fails(device.sync(), Errc::out_of_range));
}

TEST_CASE_FIXTURE(Watchful, "the devices of several servers are one platform, and fail apart") {
  const std::string_view server = detail::environment("GPUX_SERVER");
  const int each = Platform<>::open()->device_count();
  const auto platform = Platform<>::open({.connection = {.servers = detail::concat(server, ',', server)},
                                          .on_unobserved_error = unobserved.handler()})
                            .value();
  REQUIRE(platform.device_count() == 2 * each);
  auto here = platform.device(0)->create_stream().value();
  auto there = platform.device(each)->create_stream().value();
  const Ints values = counting((std::size_t{5} << 19U) + 3);
  const auto source = here.upload(values).value();
  const auto target = allocate<int>(there, values.size()).value();
  copy_between(here, source, there, target).value();
  CHECK((there.download(target).value() == values));

  here.launch(here.device().load(Source::file(kernels_path))->kernel("give_up").value(), one_thread).value();
  Status copied = copy_between(here, source, there, target);
  if (copied) copied = there.sync();
  CHECK(copied.has_error());
  CHECK(fails(here.sync(), Errc::kernel_fault));
  CHECK(there.download(target.last(1)).value() == Ints{values.back()});
}

TEST_CASE_FIXTURE(Fixture, "a graph's callbacks and pinned copies run again at each launch, in a loop too") {
  const auto add = kernel("add");
  const auto pinned = allocate_pinned<int>(device, 1).value();
  const auto left = allocate<int>(device, 1).value();
  const auto sum = stream.upload(Ints{0}).value();
  auto body = device.create_graph().value();
  const GraphNode counted = body.add_launch({}, add, one_thread, left, -1).value();
  const GraphNode added = body.add_launch({counted}, add, one_thread, sum, 10).value();
  body.add_copy({added}, sum, pinned).value();
  auto graph = device.create_graph().value();
  const GraphNode chosen =
      graph.add_callback({}, [&, rounds = 0](const Status&) mutable { pinned[0] = ++rounds; }).value();
  graph.add_while({graph.add_copy({chosen}, pinned, left).value()}, left, body).value();
  auto runnable = graph.instantiate().value();
  for (int i = 0; i < 3; ++i) stream.launch(runnable).value();
  stream.sync().value();
  CHECK(pinned[0] == 10 * (1 + 2 + 3));
}

}  // namespace
}  // namespace gpux::test
