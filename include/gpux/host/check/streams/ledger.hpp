// All that a checked device knows of its commands and buffers, and what each step of theirs changes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include <gpux/core/commands.hpp>
#include <gpux/host/address_space.hpp>
#include <gpux/host/check/streams/order.hpp>
#include <gpux/host/check/streams/report.hpp>
#include <gpux/host/check/streams/shadow.hpp>
#include <gpux/host/check/streams/turns.hpp>
#include <gpux/host/check/streams/uploads.hpp>
#include <gpux/host/check/streams/uses.hpp>
#include <gpux/host/health.hpp>

namespace gpux::detail::host::check::streams {

/// All but `turns` is used under `mutex`, which is never held while a command runs.
struct Ledger {
  Ledger(AddressSpace& its_space, Health& its_health) : space(its_space), health(its_health), shadow(its_space) {}

  /// A callback before the copy may fill the source, or let the host do so: the watch then starts when the copy does.
  void watch_upload(std::size_t track, std::uint64_t tick, const command::Copy& copy) {
    if (!is_shared_with_host(copy.from_kind)) return;
    auto [access, source] = whole_use(space, "copy", Mode::read, read_by(copy));
    access.stream = order.stream(track);
    access.tick = tick;
    uploads.add(track, std::move(access), std::move(source));
    if (queued_callbacks == 0) uploads.arm(track, tick);
    report_refills();
  }

  /// For work that has run on `track`.
  void add_uses(std::size_t track, std::vector<Use> uses) {
    for (Use& use : uses) {
      use.access.stream = order.stream(track);
      use.access.is_in_graph = order.is_lane(track);
      if (writes(use.access.mode)) uploads.excuse(use.ranges);
      if (const auto race = order.add(track, use.access, use.ranges)) health.fail(report_race(use.access, *race));
    }
  }

  void host_learns(const Clock& clock) {
    order.host_learns(clock);
    uploads.host_knows(order.host());
    report_refills();
    forget_settled();
  }

  /// What the host knew can race with nothing once the commands that were queued by then have left. So the history
  /// stays short though some stream is always busy.
  void forget_settled() {
    if (!turns.have_left_before(pending.serial)) return;
    const Knowledge earlier = std::exchange(pending, {order.host(), turns.next_serial()});
    order.forget_up_to(turns.have_left_before(pending.serial) ? pending.clock : earlier.clock);
  }

  void report_refills() {
    if (running_work > 0) return;
    if (const auto upload = uploads.take_changed()) health.fail(report_refill(*upload));
  }

  /// What the host knew when it had submitted the commands before `serial`.
  struct Knowledge {
    Clock clock{};
    std::uint64_t serial = 0;
  };

  AddressSpace& space;
  Health& health;
  Turns turns;
  std::mutex mutex;
  Order order;
  Shadow shadow;
  Uploads uploads;
  Knowledge pending;
  int queued_callbacks = 0;
  int running_work = 0;
};

}  // namespace gpux::detail::host::check::streams
