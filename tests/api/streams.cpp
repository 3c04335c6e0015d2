// Devices, streams, events and callbacks, on every backend.
#include <chrono>
#include <memory>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "support/fixture.hpp"
#include "support/gate.hpp"

namespace gpux::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a platform numbers its devices, and each describes itself") {
  const auto platform = Platform<>::open().value();
  const auto device = platform.device(0).value();
  CHECK(device == platform.device(0U).value());
  CHECK(device.ordinal() == 0);
  CHECK(fails(platform.device(platform.device_count()), Errc::out_of_range));
  CHECK(fails(platform.device(-1), Errc::out_of_range));
  CHECK(fails(platform.device(1LL << 32), Errc::out_of_range));

  CHECK_FALSE(device.name().empty());
  CHECK(device.compute_capability() >= Version{7, 0});
  CHECK(device.limits().warp_size == 32);
  CHECK(device.limits().block == Dim3(1024, 1024, 64));
  CHECK(device.supports(Feature::cooperative_launch));
  const MemoryInfo memory = device.memory().value();
  CHECK(memory.free > 0);
  CHECK(memory.free <= memory.total);
}

TEST_CASE_FIXTURE(Fixture, "a stream knows its device and its priority, which is clamped") {
  CHECK(stream.device() == device);
  CHECK(stream.priority() == 0);
  CHECK(device.create_stream({.priority = -1})->priority() == -1);
  CHECK(device.create_stream({.priority = -100})->priority() == device.limits().most_urgent_priority);
  CHECK(device.create_stream({.priority = 100})->priority() == 0);
}

TEST_CASE_FIXTURE(Fixture, "a launch returns before its kernel runs, and other streams go on") {
  if (!device.supports(Feature::mapped_memory)) return;
  const auto add = kernel("add");
  const auto held = allocate_pinned<int>(device, 1).value();
  auto other = device.create_stream().value();
  const auto free = other.upload(Ints{0}).value();
  held[0] = 0;
  other.launch(add, one_thread, free, 0).value();  // The driver makes a kernel's later launches wait for its first.
  Gate gate(stream);
  stream.launch(add, one_thread, held, 1).value();
  other.launch(add, one_thread, free, 2).value();
  CHECK(other.download(free).value() == Ints{2});
  CHECK_FALSE(stream.is_done().value());
  CHECK(held[0] == 0);
  gate.open();
  device.sync().value();
  CHECK(stream.is_done().value());
  CHECK(held[0] == 1);
}

TEST_CASE_FIXTURE(Fixture, "a wait is for the record before it, whatever then becomes of the event") {
  const auto add = kernel("add");
  auto other = device.create_stream().value();
  auto idle = device.create_stream().value();
  const auto values = allocate<int>(device, 1).value();
  auto event = device.create_event({.timing = false}).value();
  Gate gate(stream);
  stream.fill(values, 10).value();
  stream.record(event).value();
  other.wait(event).value();
  other.launch(add, one_thread, values, 1).value();
  CHECK_FALSE(event.is_done().value());
  idle.record(event).value();
  event.sync().value();
  event = {};
  CHECK_FALSE(other.is_done().value());
  gate.open();
  CHECK(other.download(values).value() == Ints{11});
}

TEST_CASE_FIXTURE(Fixture, "a stream is done once an event at its end is") {
  const auto values = allocate<int>(stream, 1).value();
  auto event = device.create_event().value();
  for (int i = 0; i < 500; ++i) {
    stream.fill(values, i).value();
    stream.record(event).value();
    event.sync().value();
    REQUIRE(stream.is_done().value());
  }
}

TEST_CASE_FIXTURE(Fixture, "an event that was never recorded is done, and has no time") {
  const auto event = device.create_event().value();
  CHECK(event.device() == device);
  CHECK(event.is_done().value());
  CHECK(event.sync().has_value());
  CHECK(stream.wait(event).has_value());
  CHECK(stream.sync().has_value());
  CHECK(fails(event.elapsed_since(event), Errc::invalid_argument, "never recorded"));
}

TEST_CASE_FIXTURE(Fixture, "elapsed time is in the right unit, and only for timed events that are done") {
  auto start = device.create_event().value();
  auto stop = device.create_event().value();
  auto untimed = device.create_event({.timing = false}).value();
  const auto began = std::chrono::steady_clock::now();
  stream.record(start).value();
  start.sync().value();
  Gate gate(stream);
  stream.record(untimed).value();
  stream.record(stop).value();
  CHECK(fails(stop.elapsed_since(start), Errc::not_ready));
  std::this_thread::sleep_for(20ms);
  gate.open();
  stop.sync().value();
  const auto outside = std::chrono::steady_clock::now() - began;
  CHECK(stop.elapsed_since(start).value() >= 10ms);
  CHECK(stop.elapsed_since(start).value() <= 2 * outside);
  CHECK(fails(untimed.elapsed_since(start), Errc::invalid_argument, "timing"));
}

TEST_CASE_FIXTURE(Fixture, "callbacks run in order, though their stream moves, and are gone after a sync") {
  Ints order;
  const auto witness = std::make_shared<int>();
  Gate gate(stream);
  for (int i = 0; i < 10; ++i) {
    stream
        .add_callback([&order, witness, number = std::make_unique<int>(i)](const Status& status) {
          if (status) order.push_back(*number);
        })
        .value();
  }
  const Stream<> moved = std::move(stream);
  gate.open();
  moved.sync().value();
  CHECK(order == counting(10));
  CHECK(witness.use_count() == 1);
}

TEST_CASE_FIXTURE(Fixture, "what a callback throws or returns is reported, and the stream goes on") {
  stream.add_callback([](const Status&) { throw std::runtime_error("thrown"); }).value();
  stream.add_callback([](const Status&) -> Status { return Error(Errc::kernel_fault, "returned"); }).value();
  CHECK(stream.sync().has_value());
  const auto errors = unobserved.take();
  REQUIRE(errors.size() == 2);
  CHECK(fails(Status(errors[0]), Errc::callback_failed, "thrown"));
  CHECK(fails(Status(errors[1]), Errc::kernel_fault, "returned"));
}

/// Every operation that calls a device, each of which must fail with `code`.
void check_all_refused(Errc code, const Device<>& device, Stream<>& stream, Event<>& event, const Program<>& program,
                       const Kernel<>& kernel, const Buffer<int>& buffer) {
  Ints values(1);
  CHECK(fails(device.sync(), code));
  CHECK(fails(device.memory(), code));
  CHECK(fails(device.create_stream(), code));
  CHECK(fails(device.create_event(), code));
  CHECK(fails(device.load(Source::file(kernels_path)), code));
  CHECK(fails(allocate<int>(device, 1), code));
  CHECK(fails(allocate<int>(stream, 1), code));
  CHECK(fails(allocate_pinned<int>(device, 1), code));
  CHECK(fails(register_memory(device, values), code));
  CHECK(fails(stream.sync(), code));
  CHECK(fails(stream.is_done(), code));
  CHECK(fails(stream.flush(), code));
  CHECK(fails(stream.launch(kernel, one_thread, buffer, 1), code));
  CHECK(fails(stream.copy(values, buffer), code));
  CHECK(fails(stream.upload(values), code));
  CHECK(fails(stream.download(buffer), code));
  CHECK(fails(stream.fill(buffer, 0), code));
  CHECK(fails(stream.record(event), code));
  CHECK(fails(stream.wait(event), code));
  CHECK(fails(stream.add_callback([](const Status&) {}), code));
  CHECK(fails(stream.external([] {}), code));
  CHECK(fails(event.sync(), code));
  CHECK(fails(event.is_done(), code));
  CHECK(fails(event.elapsed_since(event), code));
  CHECK(fails(program.kernel("add"), code));
  CHECK(fails(global<int>(program, "weights"), code));
  CHECK(fails(kernel.resident_blocks(1), code));
}

TEST_CASE_FIXTURE(Fixture, "no call reaches a device from inside a callback") {
  auto event = device.create_event().value();
  const auto add = kernel("add");
  const auto buffer = stream.upload(Ints{1}).value();
  auto other = device.create_stream().value();
  other
      .add_callback([&](const Status&) {
        check_all_refused(Errc::not_permitted, device, stream, event, program, add, buffer);
        CHECK(fails(Platform<>::open(), Errc::not_permitted));
      })
      .value();
  other.sync().value();
  CHECK(stream.download(buffer).value() == Ints{1});
}

TEST_CASE_FIXTURE(Fixture, "empty objects give errors, and describe nothing") {
  Stream<> no_stream;
  Event<> no_event;
  check_all_refused(Errc::expired, {}, no_stream, no_event, {}, {}, {});
  CHECK(fails(Platform<>().device(0), Errc::expired));
  CHECK(fails(stream.launch(Kernel<>(), one_thread), Errc::expired, "kernel"));
  CHECK(fails(stream.launch(TypedKernel<void(int)>(), one_thread, 1), Errc::expired, "kernel"));
  CHECK(fails(stream.wait(no_event), Errc::expired, "event"));
  CHECK(no_stream.device() == Device<>());
  CHECK(no_stream.native_handle() == nullptr);
  CHECK(Device<>().name().empty());
  CHECK(Program<>().kernels().empty());
  CHECK(HostBuffer<int>().begin() == HostBuffer<int>().end());
}

TEST_CASE_FIXTURE(Fixture, "objects of another device are refused") {
  Fixture other;
  auto event = other.device.create_event().value();
  auto mine = device.create_event().value();
  const auto buffer = other.stream.upload(Ints{1}).value();
  other.stream.record(event).value();
  stream.record(mine).value();
  event.sync().value();
  mine.sync().value();
  for (const Status& status : {stream.launch(other.kernel("nothing"), one_thread), stream.fill(buffer, 0),
                               stream.launch(kernel("add"), one_thread, buffer, 1), stream.copy(Ints{2}, buffer),
                               stream.record(event), stream.wait(event)}) {
    CHECK(fails(status, Errc::invalid_argument, "another device"));
  }
  CHECK(fails(mine.elapsed_since(event), Errc::invalid_argument, "another device"));
}

TEST_CASE_FIXTURE(Fixture, "external work runs on the caller's thread, and its error or exception is the caller's") {
  std::thread::id runner;
  stream.external([&](auto handle) { CHECK(handle == stream.native_handle()); }).value();
  stream.external([&] { runner = std::this_thread::get_id(); }).value();
  CHECK(runner == std::this_thread::get_id());
  CHECK(fails(stream.external([]() -> Status { return Error(Errc::unsupported, "mine"); }), Errc::unsupported, "mine"));
  CHECK_THROWS_AS(stream.external([] { throw std::runtime_error(""); }).value(), std::runtime_error);
  CHECK(stream.sync().has_value());
  CHECK(stream.is_done().value());
}

}  // namespace
}  // namespace gpux::test
