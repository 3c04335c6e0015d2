// Gives a launch the observers that its device asks for. With none, the interpreter runs as if they did not exist.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <gpux/core/message.hpp>
#include <gpux/host/check/kernel/checker.hpp>
#include <gpux/host/check/kernel/line_counter.hpp>
#include <gpux/host/check/kernel/time_keeper.hpp>
#include <gpux/host/interpreter/runner.hpp>

namespace gpux::detail::host::check {

class Watch {
 public:
  static Status can_watch(const KernelPlan& plan, const interpreter::Code& code) {
    if (!plan.image->device().machine.check || code.sites <= Record::most_sites) return {};
    return failure(Errc::unsupported, "kernel ", plan.kernel().function.name, " has over ", Record::most_sites,
                   " instructions that touch memory, which is the checkers' limit");
  }

  Watch(Launch& launch, const interpreter::Code& code) : launch_(launch) {
    const Machine& machine = launch.device().machine;
    if (machine.check) checks_.emplace(launch, code);
    if (machine.count_lines) counts_.emplace(code);
    if (machine.time_limit) start_ = TimeKeeper::Clock::now();
  }

  void attach_to(interpreter::Runner& runner) {
    if (checks_) runner.add_observer<Checker>(*checks_);
    if (counts_) runner.add_observer<LineCounter>(*counts_);
    if (start_) runner.add_observer<TimeKeeper>(*start_);
  }

  /// Once the runners are gone.
  void finish(std::vector<Footprint>* footprints) {
    if (counts_) counts_->hand_over(*launch_.plan().image);
    if (!checks_) return;
    if (std::optional<Error> error = checks_->verdict(launch_)) launch_.fail(launch_.blocks(), std::move(*error));
    if (footprints != nullptr) checks_->shadow.add_footprints(launch_, *footprints);
  }

 private:
  Launch& launch_;
  std::optional<LaunchState> checks_;
  std::optional<StepCounts> counts_;
  std::optional<TimeKeeper::Clock::time_point> start_;
};

}  // namespace gpux::detail::host::check
