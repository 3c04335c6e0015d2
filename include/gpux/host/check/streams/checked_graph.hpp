// Checks a graph's steps as if each branch were a stream, although they run one after another.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <gpux/core/commands.hpp>
#include <gpux/host/check/streams/checked_work.hpp>
#include <gpux/host/check/streams/ledger.hpp>
#include <gpux/host/replay.hpp>

namespace gpux::detail::host::check::streams {

/// A runner for `Replayer`. A step knows only what the steps that it waits for knew.
class CheckedGraph {
 public:
  /// `clock` is what the launch comes after, and is.
  static void check(Ledger& ledger, Turn turn, const Clock& clock, const Replay& replay) {
    std::unique_lock lock(ledger.mutex);
    ledger.order.stream_learns(turn.line, clock);
    CheckedGraph runner(ledger, turn, ledger.order.clock(turn.line), replay.plan->steps.size());
    lock.unlock();
    Replayer(replay, ledger.health, runner).run();
    lock.lock();
    ledger.order.stream_learns(turn.line, runner.known_);
  }

  void begin_body() { bodies_.push_back({known_, known_}); }

  void end_body() {
    known_ = std::move(bodies_.back().end);
    bodies_.pop_back();
  }

  void begin_step(std::span<const std::uint32_t> after) {
    known_ = bodies_.back().start;
    for (const std::uint32_t index : after) join_into(known_, step_ends_[index]);
  }

  void end_step(std::uint32_t index) {
    step_ends_[index] = known_;
    join_into(bodies_.back().end, known_);
  }

  template <class Work>
  void run(Work&& work) {
    on_lane([&](CheckedWork& checked, std::size_t lane) {
      if constexpr (std::same_as<std::remove_cvref_t<Work>, command::Copy>) watch(work, lane);
      checked.check(work);
    });
  }

  void read(std::span<const std::byte> bytes, const char* reader) {
    on_lane([&](CheckedWork& checked, std::size_t) { checked.check_read(bytes, reader); });
  }

  void discard(std::span<std::byte> bytes) {
    on_lane([&](CheckedWork& checked, std::size_t) { checked.check_discard(bytes); });
  }

  void external() {
    const std::scoped_lock lock(ledger_.mutex);
    ledger_.shadow.define_all();
  }

 private:
  struct Body {
    Clock start;
    Clock end;
  };

  CheckedGraph(Ledger& ledger, Turn turn, Clock start, std::size_t steps)
      : ledger_(ledger), turn_(turn), known_(std::move(start)), step_ends_(steps) {}

  template <class Check>
  void on_lane(Check check_work) {
    std::unique_lock lock(ledger_.mutex);
    const std::size_t lane = ledger_.order.take_lane(turn_.line, known_);
    lock.unlock();
    CheckedWork checked(ledger_, turn_, lane, known_);
    check_work(checked, lane);
    lock.lock();
    join_into(known_, ledger_.order.clock(lane));
  }

  void watch(const command::Copy& copy, std::size_t lane) {
    const std::scoped_lock lock(ledger_.mutex);
    ledger_.watch_upload(lane, tick_of(known_, lane), copy);
  }

  Ledger& ledger_;
  Turn turn_;
  Clock known_;  // To the step that is running.
  std::vector<Clock> step_ends_;
  std::vector<Body> bodies_;  // The innermost last.
};

}  // namespace gpux::detail::host::check::streams
