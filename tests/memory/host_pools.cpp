// The host backend's bounds and checks, for memory that is pooled or adopted.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "memory/trace.hpp"
#include "support/fixture.hpp"
#include "support/gate.hpp"

namespace gpux::test {
namespace {

TEST_CASE("after any use of the pool, each buffer's bounds are its own") {
  for (unsigned seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    Fixture fixture({.check = seed % 4 == 3});
    Stream<>& stream = fixture.stream;
    const auto add = fixture.kernel("add");
    std::mt19937 random(seed);
    std::vector<Buffer<int>> held(8);
    for (std::size_t step = 0; step < 60; ++step) {
      Buffer<int>& slot = held[step < held.size() ? step : random() % held.size()];
      slot = {};
      slot = allocate<int>(stream, 32 * (1 + (random() % 4))).value();
      stream.fill(slot, 0).value();
      stream.launch(add, {.grid = 1, .block = slot.size()}, slot, 1).value();
    }
    stream.sync().value();
    const Buffer<int>& victim = held[random() % held.size()];
    const std::uintptr_t stray = victim.native_handle() + (seed % 2 == 0 ? victim.size_bytes() : -sizeof(int));
    stream.launch(add, one_thread, stray, 1).value();
    CHECK(fails(stream.sync(), Errc::kernel_fault, std::to_string(victim.size_bytes()) + "-byte buffer"));
  }
}

TEST_CASE_FIXTURE(Fixture, "a queued kernel keeps its buffer's bounds, though the buffer has a successor") {
  Gate gate(stream);
  stream.launch(kernel("add"), {.grid = 1, .block = 64}, allocate<int>(stream, 64).value(), 1).value();
  stream.launch(kernel("add"), {.grid = 1, .block = 61}, allocate<int>(stream, 60).value(), 1).value();
  gate.open();
  CHECK(fails(stream.sync(), Errc::kernel_fault, "240-byte buffer"));
}

TEST_CASE_FIXTURE(Fixture, "memory in the cache is out of bounds") {
  const std::uintptr_t stale = allocate<int>(stream, 64)->native_handle();
  stream.launch(kernel("add"), one_thread, stale, 1).value();
  CHECK(fails(stream.sync(), Errc::kernel_fault, "[out-of-bounds]"));
}

TEST_CASE("arrays that are allocated together have their own bounds") {
  for (const bool check : {false, true}) {
    Fixture fixture({.check = check});
    const auto [first, second] = allocate_together<int, int>(fixture.stream, 64, 128).value();
    fixture.stream.fill(first, 0).value();
    fixture.stream.launch(fixture.kernel("add"), {.grid = 1, .block = 65}, first, 1).value();
    CHECK(fails(fixture.stream.sync(), Errc::kernel_fault, "256-byte buffer"));
  }
}

TEST_CASE("the checkers find nothing in a random trace, and find a buffer after it uninitialised") {
  Fixture fixture({.check = true});
  const TraceResult result = Trace(fixture.device, {400, 50, 256, 16'384, std::chrono::microseconds(100)}).run();
  CHECK(result.clashes == 0);
  CHECK(result.spoilt == 0);
  fixture.stream.fill(allocate<int>(fixture.stream, 32).value(), 0).value();
  fixture.stream.launch(fixture.kernel("add"), one_warp, allocate<int>(fixture.stream, 32).value(), 1).value();
  CHECK(fails(fixture.stream.sync(), Errc::kernel_fault, "[uninitialized]"));
}

TEST_CASE_FIXTURE(Fixture, "ordinary memory may be adopted in overlapping views, and is reached while any holds it") {
  Ints values(64, 0);
  Ints model = values;
  const auto add = kernel("add");
  std::mt19937 random(9);
  std::vector<Buffer<int>> views(4);
  for (int step = 0; step < 200; ++step) {
    const std::size_t begin = random() % values.size();
    const std::size_t count = 1 + (random() % std::min<std::size_t>(20, values.size() - begin));
    views[random() % views.size()] = adopt(device, &values[begin], count).value();
    std::vector<bool> is_held(values.size());
    for (const Buffer<int>& view : views) {
      if (view.empty()) continue;
      stream.launch(add, {.grid = 1, .block = view.size()}, view, 1).value();
      const auto first = static_cast<std::size_t>(view.address() - values.data());
      for (std::size_t i = first; i < first + view.size(); ++i) {
        ++model[i];
        is_held[i] = true;
      }
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      REQUIRE((device.locate(&values[i])->kind == AddressKind::device) == is_held[i]);
    }
  }
  stream.sync().value();
  CHECK(values == model);
}

TEST_CASE("adopted memory has bounds, and const memory is read-only") {
  Ints values(8);
  Fixture overrun;
  overrun.stream
      .launch(overrun.kernel("add"), {.grid = 1, .block = 5}, adopt(overrun.device, values.data(), 4).value(), 1)
      .value();
  CHECK(fails(overrun.stream.sync(), Errc::kernel_fault, "16-byte buffer"));
  Fixture constant;
  const auto view = adopt(constant.device, static_cast<const int*>(values.data()), 4).value();
  constant.stream.launch(constant.kernel("add"), one_thread, view, 1).value();
  CHECK(fails(constant.stream.sync(), Errc::kernel_fault, "read-only"));
}

TEST_CASE_FIXTURE(Fixture, "the host has no driver's pool, and no foreign streams or events") {
  CHECK_FALSE(device.supports(Feature::driver_pool));
  CHECK(device.driver_pool().native_handle() == nullptr);
  CHECK(fails(device.driver_pool().attribute(DriverPoolAttribute::reserved), Errc::unsupported));
  CHECK(fails(device.adopt_stream(stream.native_handle()), Errc::unsupported));
  CHECK(fails(device.adopt_event(nullptr), Errc::unsupported));
}

}  // namespace
}  // namespace gpux::test
