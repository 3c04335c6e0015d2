// Shows the checkers an instruction that a warp's lanes carry out together.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <gpux/host/check/kernel/probe.hpp>
#include <gpux/host/check/kernel/spy.hpp>
#include <gpux/host/check/kernel/state.hpp>
#include <gpux/host/ops/shuffle.hpp>

namespace gpux::detail::host::check {

using interpreter::Waiter;

class MeetingWatcher {
 public:
  MeetingWatcher(BlockState& state, unsigned warp, std::span<const Waiter> group, std::span<const ops::Row> sources)
      : state_(state), step_(*group.front().step), warp_(warp), group_(group), sources_(sources) {
    for (const Waiter& waiter : group) {
      members_ |= waiter.lanes;
      changed_.resize(std::max(changed_.size(), waiter.step->out.size()));
    }
  }

  /// Every meeting orders its members' accesses, as `__syncwarp` does: cooperative groups count on it for shuffles.
  void run() {
    state_.ordering.synchronise_lanes(warp_, members_);
    gather_taints();
    const ptx::Instruction& instruction = *step_.instruction;
    const bool has_address =
        std::ranges::count(instruction.operands, ptx::Operand::Role::address, &ptx::Operand::role) > 0;
    const bool touches_memory = has_address || instruction.opcode == "wgmma"_op;
    if (step_.warp_function != nullptr && (taint_ || touches_memory)) rehearse();
    if (touches_memory) state_.ordering.synchronise_lanes(warp_, members_);
    for_each_member([&](const Step& step, unsigned lane, unsigned thread) {
      for (std::size_t i = 0; i < step.out.size(); ++i) {
        const Use& use = step.out[i];
        const Bits changed = changed_[i][lane] << use.unused_bits >> use.unused_bits;
        state_.undefined.registers.set(use, thread, taint_of_result(instruction, use.type, changed, taint_.origin));
      }
      if (instruction.opcode == "shfl"_op) check_source_lane(step, lane, thread);
    });
  }

 private:
  template <class Visit>
  void for_each_member(Visit visit) const {
    for (const Waiter& waiter : group_) {
      for (const unsigned lane : ops::LaneSet{waiter.lanes}) visit(*waiter.step, lane, warp_ * ops::warp_size + lane);
    }
  }

  void gather_taints() {
    if (!state_.undefined.registers.any()) return;
    undefined_.resize(sources_.size());
    for_each_member([&](const Step& step, unsigned lane, unsigned thread) {
      for (std::size_t i = 0; i < sources_.size(); ++i) {
        const Taint taint = state_.undefined.registers.of(step.in[i], thread);
        taint_.bits |= undefined_[i][lane] = taint.bits;
        taint_.blame(taint.origin);
      }
    });
  }

  void rehearse() {
    Spy spy(state_, step_, warp_);
    std::vector<ops::Row> actual(changed_.size());
    step_.warp_function(*step_.instruction, {members_, warp_, sources_, actual, spy});
    taint_.bits |= spy.taint().bits;
    taint_.blame(spy.taint().origin);
    for (unsigned probe = 0; taint_ && probe < probe_count; ++probe) {
      std::vector<ops::Row> in(sources_.begin(), sources_.end());
      std::vector<ops::Row> out(changed_.size());
      for (std::size_t i = 0; i < undefined_.size(); ++i) {
        for (const unsigned lane : ops::LaneSet{members_})
          in[i][lane] = probed(in[i][lane], undefined_[i][lane], probe, i + lane);
      }
      spy.start_probe(probe);
      step_.warp_function(*step_.instruction, {members_, warp_, in, out, spy});
      for (std::size_t i = 0; i < out.size(); ++i) {
        for (const unsigned lane : ops::LaneSet{members_}) changed_[i][lane] |= out[i][lane] ^ actual[i][lane];
      }
    }
    spy.finish_writes(taint_.origin);
  }

  /// Reading a lane that has exited or never was is common, and gives 0. One that runs elsewhere was likely meant.
  void check_source_lane(const Step& step, unsigned lane, unsigned thread) {
    const unsigned source =
        ops::shuffle_source(ops::shuffle_mode(*step.instruction), lane, sources_[1][lane], sources_[2][lane]).lane;
    if (((state_.block.paths.alive()[warp_] & ~members_) >> source & 1) == 0) return;
    const Origin origin{
        Origin::Cause::lane_not_in_mask, &step, {thread, ptx::Space::generic, 0, 0, 1, Action::execute}};
    state_.undefined.registers.set(step.out[0], thread, {~Bits{0}, state_.undefined.origins.add(origin) | computed});
  }

  BlockState& state_;
  const Step& step_;
  unsigned warp_;
  std::span<const Waiter> group_;
  std::span<const ops::Row> sources_;
  std::uint32_t members_ = 0;
  Taint taint_;  // Of all the sources.
  std::vector<ops::Row> undefined_;
  std::vector<ops::Row> changed_;
};

}  // namespace gpux::detail::host::check
