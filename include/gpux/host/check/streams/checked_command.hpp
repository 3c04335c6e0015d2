// Gives a command its place in the order of a checked device, from its submission until it has run.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <variant>

#include <gpux/core/commands.hpp>
#include <gpux/host/check/streams/checked_graph.hpp>
#include <gpux/host/check/streams/checked_work.hpp>
#include <gpux/host/check/streams/ledger.hpp>
#include <gpux/host/checker.hpp>
#include <gpux/host/execute.hpp>

namespace gpux::detail::host::check::streams {

class CheckedCommand final : public CommandChecker {
 public:
  CheckedCommand(Ledger& ledger, std::size_t track, const Command& command)
      : ledger_(ledger), track_(track), is_callback_(calls_back(command)) {
    const bool is_work = !std::holds_alternative<command::Record<Milestone>>(command) &&
                         !std::holds_alternative<command::Wait<Milestone>>(command);
    const std::scoped_lock lock(ledger_.mutex);
    serial_ = ledger_.turns.enter(track_);
    clock_ = ledger_.order.submit(track_, is_work);
    if (is_callback_) ++ledger_.queued_callbacks;
    watch(std::get_if<command::Copy>(&command));
    if (const auto* replay = std::get_if<Replay>(&command)) watch(*replay->plan);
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
  static bool calls_back(const Command& command) {
    const auto is_call = [](const Plan::Step& each) { return std::holds_alternative<step::Call>(each.work); };
    const auto* replay = std::get_if<Replay>(&command);
    return replay != nullptr ? std::ranges::any_of(replay->plan->steps, is_call)
                             : std::holds_alternative<command::Callback>(command);
  }

  void watch(const command::Copy* copy) {
    if (copy != nullptr) ledger_.watch_upload(track_, tick_of(clock_, track_), *copy);
  }

  /// A copy that may never run, or whose source a callback may yet fill, is watched only from its own start.
  void watch(const Plan& plan) {
    if (ledger_.queued_callbacks > 0) return;
    for (std::uint32_t index = 0; index < plan.steps.size(); index = plan.next(index)) {
      watch(std::get_if<command::Copy>(&plan.steps[index].work));
    }
  }

  template <class Work>
  void check(Work& work) {
    CheckedWork(ledger_, {track_, serial_}, track_, clock_).check(work);
  }

  void check(Replay& replay) { CheckedGraph::check(ledger_, {track_, serial_}, clock_, replay); }

  Ledger& ledger_;
  std::size_t track_;
  bool is_callback_;
  std::uint64_t serial_ = 0;
  Clock clock_;
};

}  // namespace gpux::detail::host::check::streams
