// Finds barriers that threads reach at different places, and masks that leave out their own thread.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include <gpux/core/message.hpp>
#include <gpux/core/round_up.hpp>
#include <gpux/host/check/kernel/block_shadow.hpp>

namespace gpux::detail::host::check {

class DivergenceChecker {
 public:
  explicit DivergenceChecker(Block& block) : block_(block) {}

  void restart() { arrivals_ = {}; }

  /// For a step that names its members.
  void check_mask(const Step& step) {
    block_.paths.active().all_of([&](unsigned thread) {
      const Bits mask = block_.registers.read(step.in.back(), thread);
      const unsigned lane = thread % ops::warp_size;
      if ((mask >> lane & 1) != 0) return true;
      block_.fail(FaultKind::barrier,
                  concat("the mask ", hexadecimal(mask), " leaves out lane ", lane, ", which runs the instruction"),
                  step, thread);
      return false;
    });
  }

  void warp_arrives(unsigned warp, std::span<const interpreter::Waiter> waiters) {
    const auto arrival_of = [&](const interpreter::Waiter& waiter) {
      const unsigned thread = warp * ops::warp_size + *ops::LaneSet{waiter.lanes};
      const Step& step = *waiter.step;
      return Arrival{&step, thread, has_thread_count(step) ? block_.registers.read(step.in[1], thread) : 0};
    };
    const Arrival arrival = arrival_of(waiters.front());
    for (const interpreter::Waiter& other : waiters) {
      const bool must_agree = is_aligned(*other.step) || is_aligned(*arrival.step);
      if (other.step != arrival.step && must_agree) {
        report("threads of one warp wait at different barriers", arrival_of(other), arrival);
        return;
      }
    }
    if (arrival.count % ops::warp_size != 0 || arrival.count > round_up(block_.shape.threads, ops::warp_size)) {
      const std::string what = "a barrier waits for " + counted(arrival.count, "thread") +
                               ", which must be a multiple of 32 that the block has";
      block_.fail(FaultKind::barrier, what, *arrival.step, arrival.thread);
    }
    const std::uint32_t number = waiters.front().key;
    if (!arrivals_[number]) arrivals_[number] = arrival;
    const Arrival& first = *arrivals_[number];
    if (threads_expected(first) != threads_expected(arrival)) {
      report("warps expect different numbers of threads at one barrier", arrival, first);
      return;
    }
    // Named barriers exist so that warps can meet from different places. __syncthreads does not.
    if (number == 0 && first.step != arrival.step && is_syncthreads(first) && is_syncthreads(arrival)) {
      report("threads of one block wait at different __syncthreads", arrival, first);
    }
  }

  void barrier_opens(std::uint32_t number) { arrivals_[number].reset(); }

 private:
  struct Arrival {
    const Step* step;
    unsigned thread;
    Bits count;  ///< 0 for all.
  };

  static bool is_aligned(const Step& step) {
    return step.instruction->opcode == "bar"_op || step.instruction->has(".aligned"_mod);
  }
  static bool is_syncthreads(const Arrival& arrival) { return arrival.count == 0 && is_aligned(*arrival.step); }

  [[nodiscard]] Bits threads_expected(const Arrival& arrival) const {
    return arrival.count != 0 ? arrival.count : round_up(block_.shape.threads, ops::warp_size);
  }

  void report(const char* what, const Arrival& one, const Arrival& other) {
    block_.fail(Report(block_.launch, {FaultKind::barrier, what})
                    .by({block_.index, one.thread, one.step->instruction, Action::wait})
                    .by({block_.index, other.thread, other.step->instruction, Action::wait}, "another waits "));
  }

  Block& block_;
  std::array<std::optional<Arrival>, barrier_count> arrivals_{};  // The first at each barrier.
};

}  // namespace gpux::detail::host::check
