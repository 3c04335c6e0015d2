// What only the host backend has: its options, its limit on memory, and faults that end with their platform.
#include <chrono>
#include <cstddef>
#include <cstdlib>
#include <fstream>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "support/fixture.hpp"
#include "support/gate.hpp"
#include "support/own_process.hpp"

namespace gpux::test {
namespace {

TEST_CASE("options shape the devices, and the defaults do not depend on the machine") {
  const auto usual = Platform<Host>::open()->device(0).value();
  CHECK(usual.compute_capability() == Version{8, 0});
  CHECK(usual.limits().multiprocessors == 108);
  CHECK(usual.limits().shared_bytes_per_block == 163 * 1024);

  const auto platform =
      Platform<Host>::open({.devices = 3, .threads = 5, .compute_capability = {7, 5}, .multiprocessors = 2}).value();
  CHECK(platform.device_count() == 3);
  const auto device = platform.device(2).value();
  CHECK(device.ordinal() == 2);
  CHECK(device.name() == "CPU, 5 threads");
  CHECK(device.limits().shared_bytes_per_block == 64 * 1024);
  CHECK(device.load(Source::file(kernels_path))->kernel("add")->resident_blocks(100).value() == 2 * 8);
}

TEST_CASE("an option outside its limits is named") {
  CHECK(fails(Platform<Host>::open({.devices = 0}), Errc::invalid_argument, "devices"));
  CHECK(fails(Platform<Host>::open({.threads = -1}), Errc::invalid_argument, "threads"));
  CHECK(fails(Platform<Host>::open({.compute_capability = {8, 1}}), Errc::invalid_argument, "8.9"));
  CHECK(fails(Platform<Host>::open({.multiprocessors = 1 << 30}), Errc::invalid_argument, "multiprocessors"));
}

TEST_CASE("GPUX_THREADS sets what the code leaves unset") {
  if (ran_in_own_process()) return;
  setenv("GPUX_THREADS", "3", 1);  // NOLINT(concurrency-mt-unsafe)
  CHECK(Platform<Host>::open()->device(0)->name() == "CPU, 3 threads");
  for (const char* wrong : {"0", "many", "3x", "99999999999"}) {
    setenv("GPUX_THREADS", wrong, 1);  // NOLINT(concurrency-mt-unsafe)
    CHECK(fails(Platform<Host>::open(), Errc::invalid_argument, "GPUX_THREADS"));
    CHECK(Platform<Host>::open({.threads = 1})->device(0)->name() == "CPU, 1 thread");
  }
}

TEST_CASE("GPUX_ENGINE sets what the code leaves unset and only jit needs libLLVM") {
  if (ran_in_own_process()) return;
  setenv("GPUX_LLVM", "off", 1);    // NOLINT(concurrency-mt-unsafe)
  setenv("GPUX_ENGINE", "jit", 1);  // NOLINT(concurrency-mt-unsafe)
  CHECK(fails(Platform<Host>::open(), Errc::not_found, "libLLVM is turned off"));
  CHECK(Platform<Host>::open({.engine = HostEngine::automatic}).has_value());
  CHECK(Platform<Host>::open({.engine = HostEngine::interpreter}).has_value());
  setenv("GPUX_ENGINE", "fast", 1);  // NOLINT(concurrency-mt-unsafe)
  CHECK(fails(Platform<Host>::open(), Errc::invalid_argument, "auto, interpreter or jit"));
}

TEST_CASE("a small launch does not open libLLVM") {
  if (ran_in_own_process()) return;
  const auto device = Platform<Host>::open({.engine = HostEngine::automatic})->device(0).value();
  auto stream = device.create_stream().value();
  const auto x = stream.upload(std::vector<float>(32, 1)).value();
  const auto saxpy = device.load(Source::file(kernels_path))->kernel("saxpy").value();
  stream.launch(saxpy, {.grid = 1, .block = 32}, 2.0F, x, x, 32).value();
  CHECK(stream.download(x).value() == std::vector<float>(32, 3));
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) REQUIRE(line.find("libLLVM") == std::string::npos);
}

TEST_CASE("each device has its own limit on memory") {
  const auto platform = Platform<Host>::open({.devices = 2, .memory_limit = 1000}).value();
  const auto device = platform.device(0).value();
  auto buffer = allocate<char>(device, 600).value();
  CHECK(device.memory()->free == 400);
  CHECK(device.memory()->total == 1000);
  CHECK(fails(allocate<char>(device, 401), Errc::out_of_memory, "400 of 1000"));
  CHECK(allocate<char>(device, 400).has_value());
  CHECK(allocate_pinned<char>(device, 2000).has_value());
  CHECK(allocate<char>(platform.device(1).value(), 1000).has_value());
  buffer = {};
  CHECK(device.memory()->free == 1000);
}

TEST_CASE("an allocation waits for dropped memory if that helps, and only then") {
  Fixture fixture({.memory_limit = 1000});
  Stream<>& stream = fixture.stream;
  for (int i = 0; i < 200; ++i) REQUIRE(stream.fill(allocate<char>(stream, 600).value(), 0).has_value());
  fixture.device.sync().value();

  const Gate gate(stream);
  stream.fill(allocate<char>(stream, 600).value(), 0).value();
  CHECK(fixture.device.memory()->free == 400);
  CHECK(fails(allocate<char>(stream, 1001), Errc::out_of_memory));
}

TEST_CASE("a fault stays with its device, as long as the platform") {
  const auto platform = Platform<Host>::open({.devices = 2}).value();
  {
    auto stream = platform.device(0)->create_stream().value();
    stream.launch(stream.device().load(Source::file(kernels_path))->kernel("give_up").value(), one_thread).value();
    CHECK(fails(stream.sync(), Errc::kernel_fault));
  }
  CHECK(fails(platform.device(0)->sync(), Errc::kernel_fault));
  CHECK(platform.device(1)->sync().has_value());
}

TEST_CASE_FIXTURE(Fixture, "a stray write faults at a buffer's exact end, and later work is skipped") {
  const auto small = allocate_pinned<int>(device, 3).value();
  const auto later = allocate_pinned<int>(device, 1).value();
  later[0] = 1;
  stream.fill(small, 0).value();
  stream.launch(kernel("add"), {.grid = 1, .block = 4}, small, 1).value();
  stream.fill(later, 2).value();
  CHECK(fails(stream.sync(), Errc::kernel_fault, "12-byte buffer"));
  CHECK(later[0] == 1);
}

TEST_CASE_FIXTURE(Fixture, "a write to memory that was registered as const faults") {
  const Ints values{1};
  const auto registered = register_memory(device, values).value();
  stream.launch(kernel("add"), one_thread, registered, 1).value();
  CHECK(fails(stream.sync(), Errc::kernel_fault));
  CHECK(values == Ints{1});
}

TEST_CASE_FIXTURE(Fixture, "ranges are refused registration exactly when they overlap") {
  std::vector<char> bytes(40);
  std::mt19937 random(7);
  const auto first = register_memory(device, std::span(bytes).subspan(10, 1)).value();
  const auto second = register_memory(device, std::span(bytes).subspan(20, 5)).value();
  for (int i = 0; i < 500; ++i) {
    const std::size_t begin = random() % bytes.size();
    const std::size_t end = begin + 1 + random() % (bytes.size() - begin);
    const bool overlaps = (begin < 11 && end > 10) || (begin < 25 && end > 20);
    REQUIRE(register_memory(device, std::span(bytes).subspan(begin, end - begin)).has_error() == overlaps);
  }
}

TEST_CASE_FIXTURE(Fixture, "an upload too large to set aside waits for its stream instead") {
  const std::vector<char> large((std::size_t{256} << 20U) + 1, 1);
  const auto buffer = allocate<char>(stream, large.size()).value();
  bool was_reached = false;
  stream
      .add_callback([&](const Status&) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        was_reached = true;
      })
      .value();
  stream.copy(large, buffer).value();
  CHECK(was_reached);
  CHECK(stream.download(buffer.last(1)).value().front() == 1);
}

TEST_CASE("what kernels print goes to on_print") {
  std::string printed;
  Fixture fixture({.on_print = [&](std::string_view text) { printed += text; }});
  fixture.stream.launch(fixture.kernel("greet"), one_thread, 7).value();
  fixture.stream.sync().value();
  CHECK(printed == "hello 7\n");
}

TEST_CASE_FIXTURE(Fixture, "external work uses device memory in stream order") {
  const auto values = stream.upload(Ints{1}).value();
  stream.launch(kernel("add"), one_thread, values, 1).value();
  stream.external([&] { *values.address() *= 10; }).value();
  stream.launch(kernel("add"), one_thread, values, 1).value();
  CHECK(stream.download(values).value() == Ints{21});
}

}  // namespace
}  // namespace gpux::test
