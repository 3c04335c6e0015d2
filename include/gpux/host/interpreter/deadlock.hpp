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

inline Error deadlock_of(const Block& block) {
  std::map<const Step*, Mask> waiting;
  for (unsigned warp = 0; warp < block.waiters.size(); ++warp) {
    const WarpWaiters& waiters = block.waiters[warp];
    for (const auto* list : {&waiters.for_lanes, &waiters.for_warp, &waiters.for_block}) {
      for (const Waiter& waiter : *list) waiting[waiter.step][warp] |= waiter.lanes;
    }
  }
  std::string what = "every thread waits for one that will not come\n  in " +
                     block.launch.plan().kernel().function.name + ", block " + describe(block.surroundings.block);
  for (const auto& [step, threads] : waiting) {
    what += "\n  threads " + describe_threads(block.shape, threads) + " wait at " +
            describe(*block.launch.plan().image, *step->instruction);
  }
  return Error::fault(FaultKind::deadlock, what);
}

}  // namespace gpux::detail::host::interpreter
