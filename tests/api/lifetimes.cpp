// Destruction in any order and on any thread, and kernel faults, on every backend.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <random>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "support/eventually.hpp"
#include "support/fixture.hpp"
#include "support/gate.hpp"
#include "support/own_process.hpp"

namespace gpux::test {
namespace {

struct Job {
  const int* from;
  int* to;
  short count;
};

TEST_CASE_FIXTURE(Fixture, "objects go in any order without waiting, and their queued work still runs") {
  std::mt19937 random(6);
  const auto result = allocate<int>(device, 32).value();
  for (int round = 0; round < 12; ++round) {
    auto doomed = device.create_stream().value();
    auto module = device.load(Source::file(kernels_path)).value();
    auto run_job = module.kernel("run_job").value();
    auto event = device.create_event().value();
    auto pinned = allocate_pinned<int>(device, 32).value();
    auto input = allocate<int>(doomed, 32).value();
    std::ranges::fill(pinned, round);

    Gate gate(doomed);
    doomed.copy(pinned, input).value();
    doomed.launch(run_job, one_warp, Job{input.address(), result.address(), 32}).value();
    doomed.record(event).value();
    stream.wait(event).value();
    std::vector<std::function<void()>> drops{[&] { doomed = {}; }, [&] { module = {}; }, [&] { run_job = {}; },
                                             [&] { event = {}; },  [&] { pinned = {}; }, [&] { input = {}; }};
    std::ranges::shuffle(drops, random);
    for (const auto& drop : drops) std::jthread{drop}.join();
    const auto successor = allocate_pinned<int>(device, 32).value();
    std::ranges::fill(successor, -1);
    gate.open();
    REQUIRE(stream.download(result).value() == Ints(32, round));
  }
}

TEST_CASE_FIXTURE(Fixture, "a pending release holds up no call") {
  const auto add = kernel("add");
  auto other = device.create_stream().value();
  const auto values = other.upload(Ints{0}).value();
  for (int i = 0; i < 20; ++i) {
    auto dropped = std::tuple(allocate<int>(device, 1 << 20).value(), allocate_pinned<int>(device, 1 << 20).value());
    device.sync().value();
    dropped = {};
    const Gate gate(stream);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    other.fill(allocate<int>(other, 1 << 20).value(), 0).value();
    other.launch(add, one_thread, values, 1).value();
    other.sync().value();
  }
  CHECK(other.download(values).value() == Ints{20});
}

TEST_CASE_FIXTURE(Fixture, "dropped memory comes back, though its stream is gone too") {
  const std::size_t bytes = std::size_t{256} << 20U;
  auto buffer = allocate<char>(stream, bytes).value();
  const std::size_t free = device.memory()->free;
  stream.fill(buffer.first(1), 0).value();
  stream = {};
  buffer = {};
  CHECK(eventually([&] { return device.memory()->free > free + bytes / 2; }));
}

TEST_CASE_FIXTURE(Fixture, "a callback may drop objects of every kind, its own stream too") {
  Ints values(8);
  auto own = std::make_unique<Stream<>>(device.create_stream().value());
  Stream<>& queue = *own;
  auto held = std::tuple(allocate<int>(device, 8).value(), allocate_pinned<int>(device, 8).value(),
                         register_memory(device, values).value(), device.create_event().value(),
                         device.create_stream().value(), std::move(program), std::move(own));
  std::atomic<bool> ran = false;
  Gate gate(queue);
  queue.add_callback([&ran, dropped = std::move(held)](const Status&) { ran = true; }).value();
  gate.open();
  device.sync().value();
  CHECK(ran);
  device.sync().value();  // The registration ends before its range does.
}

TEST_CASE_FIXTURE(Fixture, "a range whose registration was dropped in a callback may be registered again at once") {
  Ints values(8);
  for (int i = 0; i < 20; ++i) {
    auto registered = register_memory(device, values);
    REQUIRE(registered.has_value());
    stream.add_callback([dropped = std::move(registered)](const Status&) {}).value();
    stream.sync().value();
  }
  device.sync().value();
}

TEST_CASE("a callback may drop the last owner of its device") {
  auto witness = std::make_shared<int>();
  const std::weak_ptr<int> platform_lives = witness;
  {
    auto stream = Platform<>::open({.on_unobserved_error = [kept = std::move(witness)](const Error&) {}})
                      .value()
                      .device(0)
                      ->create_stream()
                      .value();
    Gate gate(stream);
    stream.add_callback([last = stream.upload(Ints{1}).value()](const Status&) {}).value();
    stream = {};
  }
  CHECK(eventually([&] { return platform_lives.expired(); }));
}

TEST_CASE("the last owner of a device waits for its work, though the platform stays") {
  const auto platform = Platform<>::open().value();
  bool ran = false;
  platform.device(0)
      ->create_stream()
      ->add_callback([&](const Status&) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        ran = true;
      })
      .value();
  CHECK(ran);
}

TEST_CASE("static objects may outlive main with work in flight") {
  if (ran_in_own_process()) return;
  static std::tuple<Buffer<int>, HostBuffer<int>, Kernel<>, Stream<>> lasting;  // Older than the driver.
  const auto device = Platform<>::open().value().device(0).value();
  auto& [buffer, pinned, add, stream] = lasting;
  stream = device.create_stream().value();
  buffer = stream.upload(Ints(1 << 16, 0)).value();
  pinned = allocate_pinned<int>(device, buffer.size()).value();
  add = device.load(Source::file(kernels_path))->kernel("add").value();
  for (int i = 0; i < 100; ++i) stream.launch(add, cover(buffer.size(), 256), buffer, 1).value();
  stream.copy(buffer, pinned).value();
  CHECK(stream.upload(Ints{1}).has_value());
}

TEST_CASE_FIXTURE(Fixture, "threads share a device, a program and a kernel") {
  std::vector<Ints> results(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (Ints& result : results) {
      threads.emplace_back([&] {
        auto mine = device.create_stream().value();
        auto values = mine.upload(Ints(32, 0)).value();
        for (int i = 0; i < 50; ++i) {
          mine.launch(kernel("add"), one_warp, values, 1).value();
          values = mine.upload(values).value();
          if (i % 16 == 0) device.sync().value();
        }
        result = mine.download(values).value();
      });
    }
  }
  CHECK(results == std::vector(4, Ints(32, 50)));
}

/// Uses every kind of allocation, copy and launch, and leaves work in flight at each early return.
Expected<Ints> workflow(const Device<>& device, Ints& registered_values) {
  GPUX_TRY(auto stream, device.create_stream());
  GPUX_TRY(const auto add, device.load(Source::file(kernels_path))->kernel("add"));
  GPUX_TRY(const auto first, stream.upload(Ints(32, 1)));
  GPUX_TRY(const auto second, allocate<int>(device, 32));
  GPUX_TRY(const auto pinned, allocate_pinned<int>(device, 32));
  GPUX_TRY(const auto registered, register_memory(device, registered_values));
  GPUX_TRY(stream.launch(add, one_warp, first, 1));
  GPUX_TRY(stream.copy(first, pinned));
  GPUX_TRY(stream.copy(pinned, second));
  GPUX_TRY(stream.launch(add, one_warp, second, 1));
  GPUX_TRY(stream.copy(second, registered));
  return stream.download(registered);
}

TEST_CASE("a workflow that fails at any one call leaks nothing, and then works") {
  for (const auto& [kind, calls, code] :
       {std::tuple(&FailAt::allocation, 4U, Errc::out_of_memory), std::tuple(&FailAt::copy, 5U, Errc::backend_failed),
        std::tuple(&FailAt::launch, 2U, Errc::backend_failed)}) {
    for (unsigned n = 1; n <= calls + 1; ++n) {
      FailAt fail_at;
      fail_at.*kind = n;
      const Fixture fixture({.fail_at = fail_at});
      const MemoryInfo before = fixture.device.memory().value();
      Ints values(32);
      if (n <= calls) {
        CHECK(fails(workflow(fixture.device, values), code, "fail_at"));
      }
      CHECK(workflow(fixture.device, values).value() == Ints(32, 3));
      fixture.device.sync().value();
      // A GPU's free memory is shared with other processes.
      if (DefaultBackend::name == "host") CHECK(fixture.device.memory()->free == before.free);
    }
  }
}

TEST_CASE("a fault surfaces from the next wait and stays") {
  if (ran_in_own_process()) return;
  Fixture fixture;
  Stream<>& stream = fixture.stream;
  auto event = fixture.device.create_event().value();
  const auto buffer = allocate<int>(stream, 1).value();
  const auto add = fixture.kernel("add");
  Status seen;
  Gate gate(stream);
  stream.launch(add, one_thread, nullptr, 1).value();
  stream.add_callback([&](const Status& status) { seen = status; }).value();
  stream.record(event).value();
  gate.open();

  const Status fault = stream.sync();
  REQUIRE(fails(fault, Errc::kernel_fault, "[out-of-bounds]"));
  CHECK(fault.error().fault_kind() == FaultKind::out_of_bounds);
  CHECK(fails(seen, Errc::kernel_fault, "[out-of-bounds]"));
  CHECK(fails(stream.sync(), Errc::kernel_fault));
  CHECK(fails(stream.is_done(), Errc::kernel_fault));
  CHECK(fails(event.is_done(), Errc::kernel_fault));
  CHECK(fails(event.sync(), Errc::kernel_fault));
  CHECK(fails(fixture.device.sync(), Errc::kernel_fault));
  CHECK(fails(stream.download(buffer), Errc::kernel_fault));
  CHECK(fails(stream.launch(add, one_thread, buffer, 1), Errc::kernel_fault));
  CHECK(fails(allocate<int>(stream, 1), Errc::kernel_fault));
}

TEST_CASE("a fault that nobody waited for is reported once") {
  if (ran_in_own_process()) return;
  Fixture fixture;
  fixture.stream.launch(fixture.kernel("give_up"), one_thread).value();
  fixture.stream = {};
  fixture.program = {};
  fixture.device = {};
  const auto errors = fixture.unobserved.take();
  REQUIRE(errors.size() == 1);
  CHECK(fails(Status(errors[0]), Errc::kernel_fault, "[trap]"));
}

TEST_CASE("a misaligned access is a fault of that kind") {
  if (ran_in_own_process()) return;
  Fixture fixture;
  const auto bytes = allocate<char>(fixture.stream, 8).value();
  fixture.stream.launch(fixture.kernel("add"), one_thread, bytes.subspan(1), 1).value();
  CHECK(fails(fixture.device.sync(), Errc::kernel_fault, "[misaligned]"));
}

TEST_CASE("a failed assertion is a fault of that kind") {
  if (ran_in_own_process()) return;
  Fixture fixture;
  fixture.stream.launch(fixture.kernel("insist"), one_thread, 0).value();
  CHECK(fails(fixture.stream.sync(), Errc::kernel_fault, "[assert]"));
}

}  // namespace
}  // namespace gpux::test
