// Enters in the ledger what happens to a checked device's streams and buffers.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <utility>

#include <gpux/host/check/streams/checked_command.hpp>
#include <gpux/host/check/streams/ledger.hpp>
#include <gpux/host/checker.hpp>

namespace gpux::detail::host::check::streams {

class CheckedStream final : public StreamChecker {
 public:
  CheckedStream(Ledger& ledger, std::size_t track) : ledger_(ledger), track_(track) {}
  CheckedStream(const CheckedStream&) = delete;
  CheckedStream& operator=(const CheckedStream&) = delete;

  ~CheckedStream() override {
    const std::scoped_lock lock(ledger_.mutex);
    ledger_.order.close_track(track_);
  }

  [[nodiscard]] std::unique_ptr<CommandChecker> submitted(const Command& command) override {
    return std::make_unique<CheckedCommand>(ledger_, track_, command);
  }

  void range_ready(std::span<std::byte> bytes) override {
    const Range range = range_of(bytes.data(), bytes.size());
    const std::scoped_lock lock(ledger_.mutex);
    ledger_.order.add_allocation(track_, whole_use(ledger_.space, allocation_work, Mode::write, {range}).access, range);
  }

  void seen_done() override {
    const std::scoped_lock lock(ledger_.mutex);
    ledger_.host_learns(ledger_.order.clock(track_));
  }

  void external() override {
    const std::scoped_lock lock(ledger_.mutex);
    ledger_.host_learns(ledger_.order.clock(track_));
    ledger_.shadow.define_all();
  }

 private:
  Ledger& ledger_;
  std::size_t track_;
};

class CheckedDevice final : public DeviceChecker {
 public:
  CheckedDevice(AddressSpace& space, Health& health) : ledger_(space, health) {}

  [[nodiscard]] std::unique_ptr<StreamChecker> create_stream() override {
    const std::scoped_lock lock(ledger_.mutex);
    return std::make_unique<CheckedStream>(ledger_, ledger_.order.open_track());
  }

  void range_born(Region region, bool is_device_memory) override {
    const std::scoped_lock lock(ledger_.mutex);
    ledger_.shadow.add(std::move(region), is_device_memory);
  }

  void range_dropped(std::span<std::byte> bytes) override {
    const Range range = range_of(bytes.data(), bytes.size());
    const std::scoped_lock lock(ledger_.mutex);
    ledger_.shadow.mark_freed(range, ledger_.turns.next_serial());
    ledger_.uploads.dropped(range);
    ledger_.report_refills();
  }

  void range_died(std::span<std::byte> bytes) override {
    const Range range = range_of(bytes.data(), bytes.size());
    const std::scoped_lock lock(ledger_.mutex);
    ledger_.order.forget(range);
    ledger_.shadow.remove(range);
  }

  void seen_done() override {
    const std::scoped_lock lock(ledger_.mutex);
    ledger_.host_learns(ledger_.order.device());
  }

  void seen_done(const Milestone& milestone) override {
    const std::scoped_lock lock(ledger_.mutex);
    ledger_.host_learns(milestone.clock);
  }

 private:
  Ledger ledger_;
};

}  // namespace gpux::detail::host::check::streams
