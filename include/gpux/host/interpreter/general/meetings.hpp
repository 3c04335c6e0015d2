// Instructions at which the lanes of a warp wait for one another: shuffles, votes, matrix products.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <gpux/host/interpreter/block.hpp>
#include <gpux/host/interpreter/general/memory.hpp>

namespace gpux::detail::host::interpreter {

/// Those that name their lanes do so in their last operand. `.aligned` ones want the whole warp.
inline bool has_member_mask(const ptx::Instruction& instruction) {
  return instruction.has(".sync"_mod) && !instruction.has(".aligned"_mod);
}

namespace general {

/// Adds a lane to the group that has its key, among those from `first` on, or to a new one.
inline void add_to_group(std::vector<Waiter>& groups, std::ptrdiff_t first, const Step& step, std::uint32_t key,
                         unsigned lane) {
  const auto group = std::ranges::find(groups.begin() + first, groups.end(), key, &Waiter::key);
  (group != groups.end() ? *group : groups.emplace_back(Waiter{&step, 0, key})).lanes |= 1U << lane;
}

/// Gives the lanes that a thread names at `step`, from the thread and the lanes that are there with it.
inline auto lanes_named_at(Block& block, const Step& step) {
  return [&block, &step, named = has_member_mask(*step.instruction), whole = step.instruction->has(".aligned"_mod)](
             unsigned thread, std::uint32_t present) -> std::uint32_t {
    if (named) return static_cast<std::uint32_t>(block.registers.read(step.in.back(), thread));
    return whole ? all_lanes : present;
  };
}

/// Makes the active threads wait in `list`, grouped by warp and by `key_of(thread)`.
template <class KeyOf>
void enlist(Block& block, const Step& step, std::vector<Waiter> WarpWaiters::* list, KeyOf key_of) {
  block.waiters.resize(block.shape.warps);
  const ThreadSet& active = block.paths.active();
  for (const unsigned warp : active.warps()) {
    std::vector<Waiter>& waiters = block.waiters[warp].*list;
    const auto earlier = static_cast<std::ptrdiff_t>(waiters.size());
    for (const unsigned lane : LaneSet{active.mask()[warp]}) {
      add_to_group(waiters, earlier, step, key_of(warp * warp_size + lane), lane);
    }
    block.paths.wait_at(step, active.mask()[warp]);
  }
}

/// Lanes may meet at different instructions, if these differ only in their operands.
inline bool can_meet(const Waiter& a, const Waiter& b) {
  if (a.key != b.key) return false;
  const ptx::Instruction& first = *a.step->instruction;
  const ptx::Instruction& second = *b.step->instruction;
  return a.step == b.step || (has_member_mask(first) && first.opcode == second.opcode &&
                              first.modifiers == second.modifiers && first.types == second.types);
}

inline void carry_out(Block& block, unsigned warp, std::span<const Waiter> group, std::uint32_t members) {
  const Step& step = *group.front().step;
  if (step.instruction->has(".aligned"_mod) && members != all_lanes) {
    block.fail(FaultKind::barrier,
               "a matrix instruction needs all 32 lanes of the warp, but only " + hexadecimal(members) + " are left",
               step, warp * warp_size + *LaneSet{members});
    return;
  }
  std::size_t results = 0;
  for (const Waiter& waiter : group) results = std::max(results, waiter.step->out.size());
  block.rows.assign(step.in.size() + results, {});
  const std::span in = std::span(block.rows).first(step.in.size());
  const std::span out = std::span(block.rows).last(results);

  for (const Waiter& waiter : group) {
    for (std::size_t i = 0; i < in.size(); ++i) {
      for (const unsigned lane : LaneSet{waiter.lanes})
        in[i][lane] = block.registers.read(waiter.step->in[i], warp * warp_size + lane);
    }
  }
  block.notify(&Observer::lanes_meet, warp, group, in);
  if (step.warp_function == nullptr) return;
  WarpMemory memory(block, step, warp);
  step.warp_function(*step.instruction, {members, warp, in, out, memory});
  for (const Waiter& waiter : group) {
    for (std::size_t i = 0; i < waiter.step->out.size(); ++i) {
      for (const unsigned lane : LaneSet{waiter.lanes})
        block.registers.write(waiter.step->out[i], warp * warp_size + lane, out[i][lane]);
    }
  }
}

/// Carries out and releases each group whose members have all arrived or exited.
inline void settle_meetings(Block& block, unsigned warp) {
  std::vector<Waiter>& waiters = block.waiters[warp].for_lanes;
  for (std::size_t i = 0; i < waiters.size();) {
    const Waiter first = waiters[i];
    std::uint32_t members = 0;
    for (const Waiter& other : waiters) members |= can_meet(first, other) ? other.lanes : 0;
    if ((first.key & block.paths.alive()[warp] & ~members) != 0) {
      ++i;
      continue;
    }
    const auto group = std::ranges::partition(waiters, [&](const Waiter& other) { return !can_meet(first, other); });
    carry_out(block, warp, group, members);
    for (const Waiter& waiter : group) block.paths.release(*waiter.step, warp, waiter.lanes);
    waiters.erase(group.begin(), group.end());
    i = 0;
  }
}

inline const Step* meet(Block& block, const Step& step) {
  const ThreadSet& active = block.paths.active();
  const auto named_by = lanes_named_at(block, step);
  enlist(block, step, &WarpWaiters::for_lanes,
         [&](unsigned thread) { return named_by(thread, active.mask()[thread / warp_size]); });
  for (const unsigned warp : active.warps()) settle_meetings(block, warp);
  return block.fault ? nullptr : block.paths.resume();
}

}  // namespace general
}  // namespace gpux::detail::host::interpreter
