// Stops a launch that runs for too long.
#pragma once

#include <chrono>
#include <string>

#include <gpux/core/message.hpp>
#include <gpux/host/interpreter/block.hpp>

namespace gpux::detail::host::check {

class TimeKeeper final : public interpreter::Observer {
 public:
  using Clock = std::chrono::steady_clock;

  TimeKeeper(interpreter::Block& block, Clock::time_point start) : block_(block), start_(start) {}

  void step_starts(const interpreter::Step& step) override {
    const std::chrono::nanoseconds limit = *block_.launch.device().machine.time_limit;
    if (++steps_ % steps_between_looks != 0 || Clock::now() - start_ <= limit) return;
    const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(limit).count();
    block_.fail(FaultKind::time_limit, concat("the launch still runs after ", milliseconds, " ms"), step,
                block_.paths.active().first());
  }

 private:
  static constexpr unsigned steps_between_looks = 64;

  interpreter::Block& block_;
  Clock::time_point start_;
  unsigned steps_ = 0;
};

}  // namespace gpux::detail::host::check
