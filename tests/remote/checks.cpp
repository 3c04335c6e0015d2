// The host's checkers, through a server. These cases need one that checks, and pass over any other.
#include <optional>

#include <gpux/core/environment.hpp>

#include "support/fixture.hpp"
#include "support/gate.hpp"

namespace gpux::test {
namespace {

struct Served : Fixture {
  Status add_on(Stream<>& on) const { return on.launch(add, one_warp, values, 1); }

  Stream<> other = device.create_stream().value();
  Buffer<int> values = stream.upload(Ints(32, 0)).value();
  Kernel<> add = kernel("add");
};

bool is_unchecked() { return detail::environment("GPUX_CHECK") != "1"; }

TEST_SUITE("served-checks" * doctest::skip(is_unchecked())) {
  TEST_CASE_FIXTURE(Served, "a server finds a missing wait between streams, and the client has the finding") {
    add_on(stream).value();
    add_on(other).value();
    const Status found = device.sync();
    REQUIRE(fails(found, Errc::kernel_fault, "[stream-race]"));
    CHECK(found.error().finding()->parties.size() == 2);
  }

  TEST_CASE_FIXTURE(Served, "a server's checker hears of each way in which the client orders its streams") {
    auto done = device.create_event().value();
    stream.record(done).value();
    other.wait(done).value();
    add_on(other).value();
    other.sync().value();
    add_on(stream).value();
    stream.record(done).value();
    done.sync().value();
    add_on(other).value();
    device.sync().value();
    add_on(stream).value();
    CHECK(stream.download(values).value() == Ints(32, 4));
  }

  TEST_CASE_FIXTURE(Served, "a buffer is freed for the work after its drop, and not for what was held back") {
    const int* const stale = values.address();
    {
      const Gate gate(stream);
      add_on(stream).value();
      values = {};
      stream.add_callback([](const Status& status) { CHECK(status.has_value()); }).value();
      stream.launch(add, one_warp, stale, 1).value();
    }
    CHECK(fails(stream.sync(), Errc::kernel_fault, "freed"));
  }

  TEST_CASE_FIXTURE(Served, "a server finds a read of what nothing wrote") {
    values = allocate<int>(stream, 32).value();
    add_on(stream).value();
    CHECK(fails(stream.sync(), Errc::kernel_fault, "[uninitialized]"));
  }
}

}  // namespace
}  // namespace gpux::test
