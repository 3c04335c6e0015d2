// Gives the interpreter a block whose threads have not all come to one barrier, or to their end.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <gpux/host/interpreter/general/calls.hpp>
#include <gpux/host/jit/run/state.hpp>
#include <gpux/host/jit/run/threads.hpp>

namespace gpux::detail::host::jit {

inline Parked parked_at_barrier(const BlockState& state, unsigned gang, std::uint32_t lanes, std::uint32_t number,
                                const std::byte* memory) {
  const Region& region = state.program.regions[number];
  Parked parked{gang, lanes, region.barrier, region.scope};
  for (const auto& [slot, stored] : region.slots) parked.slots.emplace_back(slot, Evaluation::of(stored, memory));
  return parked;
}

/// Lanes that came to a barrier early are the whole gang after all if its others have exited since.
inline void settle_diversions(BlockState& state) {
  for (const Diverted& diverted : state.diverted) {
    const unsigned gang = diverted.gang;
    if (std::ranges::count(state.diverted, gang, &Diverted::gang) == 1 &&
        std::ranges::count(state.parked, gang, &Parked::gang) == 0) {
      const auto homes = static_cast<std::ptrdiff_t>(state.program.local_bytes);
      std::copy(diverted.memory.begin() + homes, diverted.memory.end(), state.memory_of(gang) + homes);
    } else {
      state.parked.push_back(parked_at_barrier(state, gang, diverted.lanes, diverted.region, diverted.memory.data()));
      write_as<std::uint32_t>(state.entry_of(gang, state.program.masks), 0);
    }
  }
  state.diverted.clear();
}

/// Makes the calls that were inlined. False after a fault.
inline bool call_into(BlockState& state, std::uint32_t number, unsigned thread) {
  const Scope& scope = state.program.scopes[number];
  if (scope.call != nullptr) {
    return call_into(state, scope.caller, thread) &&
           interpreter::general::push_activation(state.block(), *scope.call, thread, *scope.callee);
  }
  interpreter::RegisterFile& registers = state.block().registers;
  registers.write(registers.whole(state.block().code.frame), thread, 0);
  return state.block().memory.set_stack_top(thread, scope.stack_top);
}

inline void hand_over(BlockState& state) {
  for (unsigned gang = 0; gang < state.program.gangs.size(); ++gang) {
    const auto lanes = read_as<std::uint32_t>(state.entry_of(gang, state.program.masks));
    const auto region = read_as<std::uint32_t>(state.entry_of(gang, state.program.arrivals));
    if (lanes != 0) state.parked.push_back(parked_at_barrier(state, gang, lanes, region, state.memory_of(gang)));
  }
  state.prepare_interpreter();
  interpreter::Mask alive{};
  for (const Parked& parked : state.parked) alive = alive | state.threads(parked.gang, parked.lanes).mask();
  state.block().paths.restart(alive);
  for (const Parked& parked : std::exchange(state.parked, {})) {
    const Threads threads = state.threads(parked.gang, parked.lanes);
    for (const auto& [slot, row] : parked.slots) threads.write(slot, row);
    for (const unsigned lane : threads.lanes()) {
      if (!call_into(state, parked.scope, threads[lane])) return;
      threads.copy_locals(state.memory_of(parked.gang), lane, 0, state.program.scopes[parked.scope].stack_top, false);
    }
    state.block().paths.leave_at(parked.step, threads.mask());
  }
  state.interpreter.take_over();
}

}  // namespace gpux::detail::host::jit
