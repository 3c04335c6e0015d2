// Runs one command in its turn, and enters what it does in the ledger.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <utility>
#include <variant>
#include <vector>

#include <gpux/core/commands.hpp>
#include <gpux/host/check/streams/ledger.hpp>
#include <gpux/host/checker.hpp>
#include <gpux/host/execute.hpp>

namespace gpux::detail::host::check::streams {

class CheckedCommand final : public CommandChecker {
 public:
  CheckedCommand(Ledger& ledger, std::size_t track, const Command& command)
      : ledger_(ledger), track_(track), is_callback_(std::holds_alternative<command::Callback>(command)) {
    const bool is_work = !std::holds_alternative<command::Record<Milestone>>(command) &&
                         !std::holds_alternative<command::Wait<Milestone>>(command);
    const std::scoped_lock lock(ledger_.mutex);
    serial_ = ledger_.turns.enter(track_);
    clock_ = ledger_.order.submit(track_, is_work);
    if (is_callback_) ++ledger_.queued_callbacks;
    const auto* copy = std::get_if<command::Copy>(&command);
    if (copy != nullptr && is_shared_with_host(copy->from_kind)) ledger_.watch_upload(track_, tick(), *copy);
  }

  CheckedCommand(const CheckedCommand&) = delete;
  CheckedCommand& operator=(const CheckedCommand&) = delete;

  ~CheckedCommand() override {
    const std::scoped_lock lock(ledger_.mutex);
    if (is_callback_) --ledger_.queued_callbacks;
    ledger_.turns.leave(track_, serial_);
  }

  void run(Command& command) override {
    std::visit([this](auto& each) { check(each); }, command);
  }

 private:
  // How long other streams wait for work, and for what is likely to be waiting itself.
  static constexpr std::chrono::milliseconds patience_with_work{2000};
  static constexpr std::chrono::milliseconds patience_with_waits{50};

  [[nodiscard]] std::uint64_t tick() const { return tick_of(clock_, track_); }

  [[nodiscard]] std::unique_lock<std::mutex> begin(std::chrono::milliseconds patience) {
    ledger_.turns.begin(track_, serial_, patience);
    std::unique_lock lock(ledger_.mutex);
    ledger_.order.stream_learns(track_, clock_);
    return lock;
  }

  /// `work` runs without the lock. `finish` runs with it, and gives what the work used.
  template <class Work, class Finish>
  void run_work(Work work, Finish finish) {
    auto lock = begin(patience_with_work);
    ledger_.uploads.arm(track_, tick());
    ++ledger_.running_work;
    lock.unlock();
    work();
    lock.lock();
    --ledger_.running_work;
    if (ledger_.health.status()) ledger_.add_uses(track_, finish());
    ledger_.report_refills();
  }

  void check(const PackedLaunch& launch) {
    std::vector<Footprint> footprints;
    run_work([&] { execute(launch, ledger_.health, serial_, &footprints); },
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

  Ledger& ledger_;
  std::size_t track_;
  bool is_callback_;
  std::uint64_t serial_ = 0;
  Clock clock_;
};

}  // namespace gpux::detail::host::check::streams
