// Runs a command in its turn, and enters what it does in the ledger.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include <gpux/core/commands.hpp>
#include <gpux/host/check/streams/ledger.hpp>
#include <gpux/host/execute.hpp>

namespace gpux::detail::host::check::streams {

/// A command's place among all that the device was given. A graph's steps share that of its launch.
struct Turn {
  std::size_t line;
  std::uint64_t serial;
};

class CheckedWork {
 public:
  /// `clock` is what the work comes after, and is.
  CheckedWork(Ledger& ledger, Turn turn, std::size_t track, const Clock& clock)
      : ledger_(ledger), turn_(turn), track_(track), clock_(clock) {}

  void check(const PackedLaunch& launch) {
    std::vector<Footprint> footprints;
    run_work([&] { execute(launch, ledger_.health, turn_.serial, &footprints); },
             [&] { return uses_of(ledger_.space, std::move(footprints)); });
  }

  void check(const command::Copy& copy) {
    run_work([&] { execute(copy, ledger_.health); },
             [&] {
               ledger_.shadow.copy(copy);
               return uses_of(ledger_.space, copy);
             });
  }

  void check(const command::Fill& fill) {
    run_work([&] { execute(fill, ledger_.health); },
             [&] {
               ledger_.shadow.fill(fill);
               return std::vector{whole_use(ledger_.space, "fill", Mode::write, written_by(fill))};
             });
  }

  /// It touches no memory, and so needs no turn.
  void check(const command::Record<Milestone>& record) {
    const std::scoped_lock lock(ledger_.mutex);
    ledger_.order.stream_learns(track_, clock_);
    record.event->clock = ledger_.order.clock(track_);
    execute(record, ledger_.health);
  }

  void check(const command::Wait<Milestone>& wait) {
    auto lock = begin(patience_with_waits);
    lock.unlock();
    execute(wait, ledger_.health);
    lock.lock();
    ledger_.order.stream_learns(track_, wait.event->clock);
  }

  /// A callback is the host: it may tell other threads what has finished, and wait for what they know.
  void check(command::Callback& callback) {
    auto lock = begin(patience_with_waits);
    ledger_.host_learns(ledger_.order.clock(track_));
    lock.unlock();
    execute(callback, ledger_.health);
    lock.lock();
    ledger_.order.stream_learns(track_, ledger_.order.host());
  }

  /// For bytes that decide what a graph does next.
  void check_read(std::span<const std::byte> bytes, const char* reader) {
    run_work([] {},
             [&] {
               Use use = whole_use(ledger_.space, reader, Mode::read, {range_of(bytes.data(), bytes.size())});
               if (!ledger_.shadow.is_defined(bytes)) ledger_.health.fail(report_undefined(use.access));
               return std::vector{std::move(use)};
             });
  }

  /// For a graph's temporary, when it is allocated or freed.
  void check_discard(std::span<std::byte> bytes) {
    run_work([] {},
             [&] {
               ledger_.shadow.undefine(bytes);
               return std::vector{
                   whole_use(ledger_.space, discard_work, Mode::write, {range_of(bytes.data(), bytes.size())})};
             });
  }

 private:
  // How long other streams wait for work, and for what is likely to be waiting itself.
  static constexpr std::chrono::milliseconds patience_with_work{2000};
  static constexpr std::chrono::milliseconds patience_with_waits{50};

  [[nodiscard]] std::unique_lock<std::mutex> begin(std::chrono::milliseconds patience) {
    ledger_.turns.begin(turn_.line, turn_.serial, patience);
    std::unique_lock lock(ledger_.mutex);
    ledger_.order.stream_learns(track_, clock_);
    return lock;
  }

  /// `work` runs without the lock. `finish` runs with it, and gives what the work used.
  template <class Work, class Finish>
  void run_work(Work work, Finish finish) {
    auto lock = begin(patience_with_work);
    ledger_.uploads.arm(track_, tick_of(clock_, track_));
    ++ledger_.running_work;
    lock.unlock();
    work();
    lock.lock();
    --ledger_.running_work;
    if (ledger_.health.status()) ledger_.add_uses(track_, finish());
    ledger_.report_refills();
  }

  Ledger& ledger_;
  Turn turn_;
  std::size_t track_;
  const Clock& clock_;
};

}  // namespace gpux::detail::host::check::streams
