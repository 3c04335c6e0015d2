// What a trace holds.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/core/read_file.hpp>
#include <gpux/core/utf8.hpp>
#include <gpux/gpux.hpp>

#include "profile/trace_reader.hpp"
#include "support/eventually.hpp"
#include "support/fixture.hpp"
#include "support/gate.hpp"

namespace gpux::test {
namespace {

using namespace std::chrono_literals;

struct Traced : TemporaryTrace, Fixture {
  Traced() : Fixture({.trace = path()}) {}

  [[nodiscard]] TraceEvents finish() const {
    device.sync().value();
    return read();
  }
};

std::int64_t steady_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

TEST_CASE_FIXTURE(Traced, "a trace shows each command of a stream, in order") {
  CHECK(read().empty());
  auto event = device.create_event().value();
  const std::int64_t before = steady_nanoseconds();
  auto values = stream.upload(Ints(64)).value();
  stream.fill(values.first(8), 1).value();
  stream.launch(kernel("add"), {.grid = 2, .block = 32, .shared_bytes = 16}, values, 1).value();
  stream.record(event).value();
  stream.wait(event).value();
  stream.add_callback([](const Status&) {}).value();
  stream.external([] {}).value();
  CHECK(stream.download(values.first(2)).value() == Ints{2, 2});

  const TraceEvents events = finish();
  REQUIRE(events.names() == "copy, fill, add, wait, callback, external, copy");
  CHECK(events[0].details == "bytes=256 from=ordinary to=device");
  CHECK(events[1].details == "bytes=32");
  CHECK(events[2].details == "grid=[2, 1, 1] block=[32, 1, 1] shared_bytes=16");
  CHECK(events[2].category == "kernel");
  CHECK(events[6].details == "bytes=8 from=device to=ordinary");
  CHECK(events[0].device.starts_with(std::string(DefaultBackend::name) + " device 0 (" + device.name() + ')'));
  CHECK(events.where(&TraceEvent::track, "stream 1").size() == events.size());
  CHECK(events.front().start >= before);
  CHECK(events.back().end <= steady_nanoseconds());
  for (std::size_t i = 1; i < events.size(); ++i) CHECK(events[i].start >= events[i - 1].end);
  CHECK(device.profile()->kernel("add").count == 1);
}

TEST_CASE_FIXTURE(Traced, "a large copy is one slice, however it is staged") {
  const std::vector<char> bytes(std::size_t{16} << 20U);
  auto buffer = allocate<char>(stream, bytes.size()).value();
  for (int i = 0; i < 7; ++i) stream.copy(bytes, buffer).value();
  CHECK(finish().where(&TraceEvent::details, "bytes=16777216 from=ordinary to=device").size() == 7);
  CHECK(read().size() == 7);
}

TEST_CASE_FIXTURE(Traced, "streams share one scale of time") {
  const Kernel<> nothing = kernel("nothing");
  auto other = device.create_stream().value();
  auto event = device.create_event().value();
  Gate gate(other);
  other.record(event).value();
  stream.wait(event).value();
  stream.launch(nothing, one_thread).value();
  std::this_thread::sleep_for(2ms);
  const std::int64_t opened = steady_nanoseconds();
  gate.open();
  other = {};

  const TraceEvents events = finish();
  CHECK(events.only("callback").track == "stream 2");
  CHECK(events.only("nothing").track == "stream 1");
  CHECK(events.only("callback").end <= events.only("wait").end);
  CHECK(events.only("callback").start < opened);
}

TEST_CASE_FIXTURE(Traced, "scopes hold their work, and may overlap") {
  const Kernel<> nothing = kernel("nothing");
  auto whole = stream.scope("whole").value();
  auto step = stream.scope("first").value();
  stream.launch(nothing, one_thread).value();
  step = stream.scope("second").value();
  stream.launch(nothing, one_thread).value();
  whole.end().value();
  stream.add_callback([dropped = std::move(step)](const Status&) {}).value();
  device.sync().value();
  stream.scope("later").value();

  const TraceEvents events = finish();
  const TraceEvents launches = events.named("nothing");
  const auto holds = [&](const char* name, const TraceEvent& inner) {
    return events.only(name).start <= inner.start && inner.end <= events.only(name).end;
  };
  CHECK((holds("whole", launches.at(0)) && holds("whole", launches.at(1))));
  CHECK((holds("first", launches[0]) && holds("second", launches[1])));
  CHECK(events.only("first").end <= launches[1].start);
  CHECK(events.only("whole").category == "scope");
  CHECK(events.only("second").track == "stream 1, scopes 3");
  CHECK(events.only("later").track == "stream 1, scopes 1");
}

TEST_CASE_FIXTURE(Traced, "any name stays text") {
  const std::vector<std::string> pieces{
      "\"", "\\", "\n",     {'\0'}, "\x1f", "\x7f", "]}",           "\"},{\"",  "\\u0041",
      "é",  "𝄞",  "\u2028", "\xff", "\xc3", "\x80", "\xed\xa0\x80", "\xc0\xaf", "\xf4\x90\x80\x80"};
  std::mt19937 random(8);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<std::string> expected;
  for (int i = 0; i < 200; ++i) {
    std::string name;
    for (auto count = random() % 8; count > 0; --count)
      name += random() % 3 == 0 ? std::string(1, static_cast<char>(random())) : pieces[random() % pieces.size()];
    if (i == 0) name.append(100'000, '\n');
    stream.scope(name).value();
    expected.push_back(detail::valid_utf8(name));
    if (i % 50 == 0) device.sync().value();
  }
  std::vector<std::string> found;
  for (const TraceEvent& event : finish()) found.push_back(event.name);
  std::ranges::sort(expected);
  std::ranges::sort(found);
  CHECK(found == expected);
}

TEST_CASE_FIXTURE(Traced, "a kernel goes by its C++ name") {
  const auto quoted =
      device.load(Source::ptx(".version 8.0\n.target sm_70\n.address_size 64\n"
                              ".visible .entry _Zli2_xy() { ret; }"));
  stream.launch(quoted->kernel("_Zli2_xy").value(), one_thread).value();
  CHECK(finish().names() == "operator\"\" _x(unsigned long long)");
}

TEST_CASE_FIXTURE(Traced, "work is written as it finishes, though nobody waits and later work is stuck") {
  stream.launch(kernel("nothing"), one_thread).value();
  Gate gate(stream);
  CHECK(eventually([&] { return detail::read_file(path())->find("nothing") != std::string::npos; }));
  gate.open();
  CHECK(finish().names() == "nothing, callback");
}

TEST_CASE_FIXTURE(Traced, "a graph's launch is one slice, and its capture none") {
  const Kernel<> nothing = kernel("nothing");
  auto around = stream.scope("around").value();
  const auto work = [&]() -> Status {
    GPUX_TRY(stream.launch(nothing, one_thread));
    GPUX_TRY(around.end());
    GPUX_TRY(stream.add_callback([](const Status&) {}));
    return stream.launch(nothing, one_thread);
  };
  auto runnable = stream.capture(work)->instantiate().value();
  for (int i = 0; i < 2; ++i) stream.launch(runnable).value();
  CHECK(fails(stream.capture([&]() -> Status { return stream.scope("inside").error(); }), Errc::not_permitted,
              "around the launch"));

  const TraceEvents events = finish();
  CHECK(events.names() == "around, graph launch, graph launch");
  CHECK(events.back().category == "graph");
  const Profile profile = device.profile().value();
  CHECK(profile.kernels.size() == 1);
  CHECK(profile.kernel("graph launch").count == 2);
}

TEST_CASE_FIXTURE(Traced, "an indirect launch goes by its kernel's name") {
  const auto grid = stream.upload(std::vector{2U}).value();
  stream.launch_indirect(kernel("nothing"), {.grid = grid}).value();
  const TraceEvents events = finish();
  CHECK(events.names() == "copy, nothing");
  CHECK(events.back().category == "kernel");
  CHECK(device.profile()->kernel("nothing").count == 1);
}

TEST_CASE_FIXTURE(Traced, "a traced stream may be dropped by its own work") {
  auto other = device.create_stream().value();
  other.external([&] { other = {}; }).value();
  CHECK(finish().names() == "external");
}

}  // namespace
}  // namespace gpux::test
