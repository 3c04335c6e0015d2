// A block's barriers. They count warps: one arrives when all of its threads that have not exited are there.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include <gpux/host/interpreter/block.hpp>
#include <gpux/host/interpreter/general/meetings.hpp>

namespace gpux::detail::host::interpreter::general {

inline void write_reduction(Block& block, const Barrier& barrier, unsigned warp, const Waiter& waiter) {
  const ptx::Instruction& instruction = *waiter.step->instruction;
  Bits result = barrier.in_favour;
  if (instruction.has(".and"_mod)) result = Bits{barrier.in_favour == barrier.voters};
  if (instruction.has(".or"_mod)) result = Bits{barrier.in_favour > 0};
  for (const unsigned lane : LaneSet{waiter.lanes})
    block.registers.write(waiter.step->out[0], warp * warp_size + lane, result);
}

inline void open_if_complete(Block& block, std::uint32_t number) {
  Barrier& barrier = block.barriers[number];
  for (unsigned warp = 0; warp < block.shape.warps && barrier.warps_arrived < barrier.warps_expected; ++warp) {
    if (block.paths.alive()[warp] != 0 && (barrier.warps >> warp & 1) == 0) return;
  }
  std::uint32_t released = 0;
  for (unsigned warp = 0; warp < block.shape.warps; ++warp) {
    std::erase_if(block.waiters[warp].for_block, [&](const Waiter& waiter) {
      if (waiter.key != number) return false;
      if (!waiter.step->out.empty()) write_reduction(block, barrier, warp, waiter);
      block.paths.release(*waiter.step, warp, waiter.lanes);
      released |= 1U << warp;
      return true;
    });
  }
  barrier = {};
  block.notify(&Observer::barrier_opens, number, released);
}

inline void arrive_if_gathered(Block& block, unsigned warp) {
  WarpWaiters& waiters = block.waiters[warp];
  if (waiters.for_warp.empty()) return;
  const std::uint32_t number = waiters.for_warp.front().key;
  std::uint32_t gathered = 0;
  for (const Waiter& waiter : waiters.for_warp) gathered |= waiter.key == number ? waiter.lanes : 0;
  if (gathered != block.paths.alive()[warp]) return;

  block.notify(&Observer::warp_arrives, warp, waiters.for_warp);
  Barrier& barrier = block.barriers[number];
  ++barrier.warps_arrived;
  barrier.warps |= 1U << warp;
  for (const Waiter& waiter : waiters.for_warp) {
    const Step& step = *waiter.step;
    const auto read = [&](const Use& use, unsigned lane) {
      return static_cast<unsigned>(block.registers.read(use, warp * warp_size + lane));
    };
    if (has_thread_count(step)) {
      const unsigned count = read(step.in[1], *LaneSet{waiter.lanes});
      barrier.warps_expected = count == 0 ? ~0U : (count - 1) / warp_size + 1;
    }
    for (const unsigned lane : LaneSet{step.out.empty() ? 0 : waiter.lanes}) {
      ++barrier.voters;
      barrier.in_favour += read(step.in.back(), lane);
    }
    if (step.instruction->has(".arrive"_mod)) {
      block.paths.release(step, warp, waiter.lanes);
    } else {
      waiters.for_block.push_back(waiter);
    }
  }
  waiters.for_warp.clear();
  open_if_complete(block, number);
}

inline const Step* barrier(Block& block, const Step& step) {
  enlist(block, step, &WarpWaiters::for_warp, [&](unsigned thread) {
    const auto number = static_cast<std::uint32_t>(block.registers.read(step.in[0], thread));
    if (number >= barrier_count) {
      block.fail(FaultKind::barrier, "there is no barrier " + std::to_string(number) + "; they are numbered 0 to 15",
                 step, thread);
    }
    return number;
  });
  if (block.fault) return nullptr;
  const ThreadSet& active = block.paths.active();
  for (const unsigned warp : active.warps()) arrive_if_gathered(block, warp);
  return block.paths.resume();
}

/// Threads that have exited count as arrived everywhere.
inline void settle_after_exit(Block& block) {
  for (unsigned warp = 0; warp < block.shape.warps; ++warp) {
    settle_meetings(block, warp);
    arrive_if_gathered(block, warp);
  }
  for (std::uint32_t number = 0; number < barrier_count; ++number) {
    if (block.barriers[number].warps_arrived > 0) open_if_complete(block, number);
  }
}

}  // namespace gpux::detail::host::interpreter::general
