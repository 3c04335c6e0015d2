// What needs no GPU: profiling under the checkers, and the parts of the profiler.
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/core/utf8.hpp>
#include <gpux/gpux.hpp>
#include <gpux/profile/device_clock.hpp>
#include <gpux/profile/stamp_queue.hpp>

#include "profile/trace_reader.hpp"
#include "support/fixture.hpp"
#include "support/gate.hpp"

namespace gpux::test {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

/// Two streams add to one buffer, with `between` called in between.
template <class Between>
Status add_on_two_streams(const Host::Options& options, Between between) {
  Fixture fixture(options);
  auto other = fixture.device.create_stream().value();
  auto values = fixture.stream.upload(Ints(32)).value();
  fixture.stream.sync().value();
  auto scope = fixture.stream.scope("first").value();
  fixture.stream.launch(fixture.kernel("add"), one_warp, values, 1).value();
  between(fixture.device, scope);
  other.launch(fixture.kernel("add"), one_warp, values, 1).value();
  return fixture.device.sync();
}

TEST_CASE("profiling hides no race, and makes none") {
  const TemporaryTrace trace;
  const Host::Options traced{.check = true, .trace = trace.path()};
  const Status plain = add_on_two_streams({.check = true, .trace = ""}, [](Device<>&, Scope<>&) {});
  const Status profiled = add_on_two_streams(traced, [](Device<>& device, Scope<>& scope) {
    scope.end().value();
    device.profile().value();
  });
  REQUIRE(fails(plain, Errc::kernel_fault, "[stream-race]"));
  CHECK(fails(profiled, Errc::kernel_fault, plain.error().message()));
  CHECK(add_on_two_streams(traced, [](Device<>&, Scope<>& scope) { scope.elapsed().value(); }));
}

TEST_CASE("each device of a platform has its own totals and tracks") {
  const TemporaryTrace trace;
  const auto platform = Platform<>::open({.devices = 2, .trace = trace.path()}).value();
  const Device<> first = platform.device(0).value();
  const Device<> second = platform.device(1).value();
  const auto program = second.load(Source::file(kernels_path)).value();
  second.create_stream()->launch(program.kernel("nothing").value(), one_thread).value();
  CHECK(first.profile()->kernels.empty());
  CHECK(second.profile()->kernel("nothing").count == 1);
  CHECK(trace.read().only("nothing").device.starts_with("host device 1"));
}

TEST_CASE("a backlog behind a stuck stream neither stops its caller nor is lost") {
  Fixture fixture({.profile = true, .trace = ""});
  const Kernel<> nothing = fixture.kernel("nothing");
  constexpr std::size_t launches = (detail::profile::StampQueue::backlog / 2) + 10;
  Gate gate(fixture.stream);
  for (std::size_t i = 0; i < launches; ++i) fixture.stream.launch(nothing, one_thread).value();
  gate.open();
  CHECK(fixture.device.profile()->kernel("nothing").count == launches);
}

/// Tells time as CUDA does.
struct FloatEvent {
  nanoseconds time;

  [[nodiscard]] static Expected<bool> is_done() { return true; }

  [[nodiscard]] Expected<nanoseconds> elapsed_since(const FloatEvent& start) const {
    const auto rounded = static_cast<float>(std::chrono::duration<double, std::milli>(time - start.time).count());
    return std::chrono::round<nanoseconds>(std::chrono::duration<double, std::milli>(rounded));
  }
};

struct PlainDevice {
  nanoseconds now{};

  [[nodiscard]] Expected<FloatEvent> create_event(EventOptions) const { return FloatEvent{now}; }
};

struct BatchingDevice : PlainDevice {
  std::size_t calls = 0;

  Expected<std::vector<nanoseconds>> elapsed_since(const FloatEvent& start, std::span<const FloatEvent* const> events) {
    ++calls;
    std::vector<nanoseconds> times(events.size());
    for (std::size_t i = 0; i < events.size(); ++i) times[i] = events[i]->elapsed_since(start).value();
    return times;
  }
};

template <class ItsDevice>
struct FloatBackend {
  using Device = ItsDevice;
  using Event = FloatEvent;
};

TEST_CASE_TEMPLATE("short slices stay exact after hours", FloatDevice, PlainDevice, BatchingDevice) {
  FloatDevice device;
  detail::profile::DeviceTimerOf<FloatBackend<FloatDevice>> timer(device);
  detail::profile::DeviceClock clock(timer);
  std::mt19937_64 random(8);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  constexpr std::size_t batches = 100;
  constexpr std::size_t size = 20;
  for (std::size_t batch = 0; batch < batches; ++batch) {
    std::vector<nanoseconds> truth(size);
    std::vector<std::unique_ptr<detail::profile::TimedEvent>> events(size);
    const std::size_t after_pause = random() % size;
    for (std::size_t i = 0; i < size; ++i) {
      truth[i] = device.now += nanoseconds(random() % (i == after_pause ? 3'600'000'000'000 : 5'000));
      events[i] = timer.create_event().value();
    }
    const std::vector<nanoseconds> times = clock.read(events).value();
    for (std::size_t i = 1; i < size; ++i) {
      const nanoseconds step = truth[i] - truth[i - 1];
      CHECK(abs(times[i] - times[i - 1] - step) <= 16ns + (step / 10'000'000));
    }
  }
  if constexpr (requires { device.calls; }) CHECK(device.calls <= 2 * batches);
}

TEST_CASE("only what is no UTF-8 is replaced") {
  const std::string edges = "\x7f\u0080\u07ff\u0800\ud7ff\ue000\uffff\U00010000\U0010ffff";
  CHECK(detail::valid_utf8(edges) == edges);
  for (const std::string bytes : {"\x80", "\xc1\xbf", "\xe0\x9f\xbf", "\xed\xa0\x80", "\xed\xbf\xbf",
                                  "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80", "\xf5\x80\x80\x80", "\xf0\x9f\x98"}) {
    std::string expected;
    for (std::size_t i = 0; i < bytes.size(); ++i) expected += "\ufffd";
    CHECK(detail::valid_utf8(bytes) == expected);
    CHECK(detail::valid_utf8(bytes + 'a') == expected + 'a');
  }
}

}  // namespace
}  // namespace gpux::test
