// Says who waits where when none of a block's threads can go on.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <gpux/host/interpreter/block.hpp>

namespace gpux::detail::host::interpreter {

/// "0-15, 32-47"
inline std::string describe_threads(const Shape& shape, const Mask& mask) {
  constexpr unsigned most_ranges = 8;
  std::string text;
  unsigned ranges = 0;
  const auto holds = [&](unsigned thread) {
    return thread < shape.threads && (mask[thread / warp_size] >> thread % warp_size & 1) != 0;
  };
  for (unsigned thread = 0; thread < shape.threads; ++thread) {
    if (!holds(thread)) continue;
    if (++ranges > most_ranges) return text + ", ...";
    text += (text.empty() ? "" : ", ") + std::to_string(thread);
    if (!holds(thread + 1)) continue;
    while (holds(thread + 1)) ++thread;
    text += '-' + std::to_string(thread);
  }
  return text;
}

inline Report deadlock_of(const Block& block) {
  std::map<const Step*, Mask> waiting;
  for (unsigned warp = 0; warp < block.waiters.size(); ++warp) {
    const WarpWaiters& waiters = block.waiters[warp];
    for (const auto* list : {&waiters.for_lanes, &waiters.for_warp, &waiters.for_block}) {
      for (const Waiter& waiter : *list) waiting[waiter.step][warp] |= waiter.lanes;
    }
  }
  const auto& [x, y, z] = block.surroundings.block;
  Report report(block.launch, {FaultKind::deadlock, "every thread waits for one that will not come\n  in " +
                                                        block.launch.plan().kernel().function.name + ", block " +
                                                        describe(Dim3(x, y, z))});
  for (const auto& [step, threads] : waiting) {
    const Culprit first{block.index, ThreadSet(block.shape, threads).first(), step->instruction, Action::wait};
    report.add(party_of(block.launch, first), "threads " + describe_threads(block.shape, threads) + " wait ");
  }
  return report;
}

}  // namespace gpux::detail::host::interpreter
