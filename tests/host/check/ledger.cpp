// What the checker of streams remembers, with commands that move only when the test moves them.
#include <cstddef>
#include <cstdint>
#include <utility>

#include <doctest/doctest.h>

#include <gpux/host/check/streams/ledger.hpp>

namespace gpux::detail::host::check::streams {
namespace {

struct Books {
  /// A stream that writes one range, and that the host then waits for and drops. Gives its track.
  std::size_t use_brief_stream() {
    const std::size_t track = ledger.order.open_track();
    const Clock clock = ledger.order.submit(track, true);
    ledger.order.stream_learns(track, clock);
    CHECK_FALSE(ledger.order.add(track, {.mode = Mode::write}, {&range, 1}).has_value());
    ledger.host_learns(clock);
    ledger.order.close_track(track);
    return track;
  }

  AddressSpace space;
  Health health;
  Ledger ledger{space, health};
  Range range{4096, 4100};
  std::size_t busy = ledger.order.open_track();
};

TEST_CASE_FIXTURE(Books, "the tracks of dropped streams are used again, though another stream is never idle") {
  std::uint64_t queued = ledger.turns.enter(busy);
  for (int i = 0; i < 100; ++i) {
    REQUIRE(use_brief_stream() < 4);
    ledger.turns.leave(busy, std::exchange(queued, ledger.turns.enter(busy)));
  }
}

TEST_CASE_FIXTURE(Books, "a command still races with what the host has waited for since it was queued") {
  ledger.turns.enter(busy);
  const Clock queued = ledger.order.submit(busy, true);
  for (int i = 0; i < 3; ++i) use_brief_stream();
  ledger.order.stream_learns(busy, queued);
  CHECK(ledger.order.add(busy, {.mode = Mode::read}, {&range, 1}).has_value());
}

}  // namespace
}  // namespace gpux::detail::host::check::streams
