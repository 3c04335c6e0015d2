// Scopes, and the totals of kernels.
#include <chrono>
#include <future>
#include <sstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/gpux.hpp>

#include "support/fixture.hpp"
#include "support/gate.hpp"

namespace gpux::test {
namespace {

using namespace std::chrono_literals;

struct Profiled : Fixture {
  Profiled() : Fixture({.profile = true}) {}
};

void pause(Stream<>& stream, std::chrono::milliseconds time) {
  stream.add_callback([time](const Status&) { std::this_thread::sleep_for(time); }).value();
}

TEST_CASE_FIXTURE(Fixture, "a scope gives the device's time for its work, with profiling off") {
  const auto before = std::chrono::steady_clock::now();
  auto outer = stream.scope("outer").value();
  pause(stream, 3ms);
  auto inner = stream.scope("inner").value();
  pause(stream, 2ms);
  const auto inner_time = inner.elapsed().value();
  const auto outer_time = outer.elapsed().value();
  const auto host_time = std::chrono::steady_clock::now() - before;

  CHECK(inner_time >= 1900us);
  CHECK(outer_time >= inner_time + 2900us);
  CHECK(outer_time <= host_time + 100us);
  CHECK(stream.is_done().value());
  pause(stream, 1ms);
  CHECK(outer.elapsed().value() == outer_time);
}

TEST_CASE_FIXTURE(Fixture, "a scope waits only in elapsed, and only for its own work") {
  Gate first(stream);
  auto scope = stream.scope("timed").value();
  stream.scope("dropped").value();
  CHECK(scope.end());
  CHECK(scope.end());
  const Gate second(stream);
  first.open();
  CHECK(scope.elapsed().value() >= 0ns);
  CHECK_FALSE(stream.is_done().value());
}

TEST_CASE_FIXTURE(Fixture, "a scope may outlive its stream and its device") {
  auto scope = stream.scope("last").value();
  pause(stream, 2ms);
  stream = {};
  program = {};
  device = {};
  CHECK(scope.elapsed().value() >= 1900us);
}

TEST_CASE_FIXTURE(Fixture, "misuse of a scope is an error") {
  CHECK(fails(Stream<>().scope("none"), Errc::expired, "stream is empty"));
  CHECK(fails(Scope<>().end(), Errc::expired, "scope is empty"));
  CHECK(fails(Scope<>().elapsed(), Errc::expired, "scope is empty"));

  std::vector<Status> results;
  auto callback = [&, scope = stream.scope("held").value()](const Status&) mutable {
    results = {scope.end(), scope.elapsed().error(), stream.scope("inside").error(), device.profile().error()};
  };
  stream.add_callback(std::move(callback)).value();
  device.sync().value();
  REQUIRE(results.size() == 4);
  for (const Status& result : results) CHECK(fails(result, Errc::not_permitted, "a callback may not call a device"));
}

TEST_CASE("totals need to be asked for") {
  const Fixture off({.trace = ""});
  CHECK(fails(off.device.profile(), Errc::not_permitted, ".profile = true"));
  CHECK(fails(off.device.reset_profile(), Errc::not_permitted, "profiling is off"));
  CHECK(fails(Device<>().profile(), Errc::expired));
}

TEST_CASE_FIXTURE(Profiled, "totals count each kernel's launches, on every stream") {
  CHECK(device.profile()->kernels.empty());
  auto values = stream.upload(Ints(32)).value();
  for (int i = 0; i < 3; ++i) stream.launch(kernel("add"), one_warp, values, 1).value();
  device.create_stream()->launch(kernel("nothing"), one_warp).value();
  CHECK_FALSE(stream.launch(kernel("add"), one_warp, values));
  stream.launch(kernel("add"), {.grid = 0, .block = 32}, values, 1).value();

  const Profile profile = device.profile().value();
  REQUIRE(profile.kernels.size() == 2);
  CHECK(profile.kernels[0].total >= profile.kernels[1].total);
  const KernelTotal add = profile.kernel("add");
  CHECK(add.count == 3);
  CHECK(add.least > 0ns);
  CHECK(add.total >= add.most + 2 * add.least);
  CHECK(add.total <= add.least + 2 * add.most);
  const KernelTotal nothing = profile.kernel("nothing");
  CHECK(nothing.count == 1);
  CHECK((nothing.least == nothing.total && nothing.most == nothing.total));
  CHECK(profile.kernel("saxpy").count == 0);
  CHECK(stream.download(values).value() == Ints(32, 3));
}

TEST_CASE_FIXTURE(Profiled, "a kernel's time leaves out what it waited for") {
  const Kernel<> nothing = kernel("nothing");
  auto all = stream.scope("all").value();
  pause(stream, 5ms);
  stream.launch(nothing, one_warp).value();
  const auto elapsed = all.elapsed().value();
  CHECK(device.profile()->kernel("nothing").total <= elapsed - 4900us);
}

TEST_CASE_FIXTURE(Profiled, "totals start afresh after a reset") {
  stream.launch(kernel("nothing"), one_warp).value();
  device.reset_profile().value();
  stream.launch(kernel("bounded"), one_warp).value();
  const Profile profile = device.profile().value();
  REQUIRE(profile.kernels.size() == 1);
  CHECK(profile.kernels[0].name == "bounded");
}

TEST_CASE_FIXTURE(Profiled, "no launch is lost or counted twice while threads launch and read") {
  const Kernel<> nothing = kernel("nothing");
  const auto work = [&] {
    for (int round = 0; round < 10; ++round) {
      auto own = device.create_stream().value();
      for (int i = 0; i < 20; ++i) own.launch(nothing, one_thread).value();
      device.profile().value();
    }
  };
  auto other = std::async(std::launch::async, work);
  work();
  other.get();
  CHECK(device.profile()->kernel("nothing").count == 400);
}

TEST_CASE("a profile prints as a table") {
  std::ostringstream out;
  out << Profile{{{"solve<float>(int)", 4, 2s, 1500ns, 1s}, {"copy", 1, 7ns, 7ns, 7ns}}};
  CHECK(out.str() ==
        "     launches       total us        mean us       least us        most us  kernel\n"
        "            4    2000000.000     500000.000          1.500    1000000.000  solve<float>(int)\n"
        "            1          0.007          0.007          0.007          0.007  copy\n");
}

}  // namespace
}  // namespace gpux::test
