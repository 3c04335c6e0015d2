// The state of one block of threads, which the steps work on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/core/error.hpp>
#include <gpux/host/interpreter/code.hpp>
#include <gpux/host/interpreter/paths.hpp>
#include <gpux/host/interpreter/registers.hpp>
#include <gpux/host/kernel/block_memory.hpp>
#include <gpux/host/kernel/launch.hpp>
#include <gpux/host/kernel/report.hpp>

namespace gpux::detail::host::interpreter {

/// Lanes of one warp that wait at one step.
struct Waiter {
  const Step* step;
  std::uint32_t lanes;
  std::uint32_t key;  ///< The lanes that must meet, or the barrier's number.
};

struct WarpWaiters {
  std::vector<Waiter> for_lanes;  ///< At an instruction that the warp carries out together.
  std::vector<Waiter> for_warp;   ///< At a barrier that the rest of the warp has yet to reach.
  std::vector<Waiter> for_block;  ///< At a barrier that other warps have yet to reach.
};

struct Barrier {
  unsigned warps_arrived = 0;
  unsigned warps_expected = most_warps;
  unsigned voters = 0;  ///< For `bar.red`.
  unsigned in_favour = 0;
};

/// What a `ret` restores.
struct Activation {
  const Step* call;
  const Callee* callee;
  std::uint32_t frame;
  std::uint32_t stack_top;
};

/// The bytes of a `cp.async`, which reach shared memory only when something waits for them.
struct PendingCopy {
  std::array<std::byte, 16> bytes;
  std::byte* target;
  std::uint32_t size;
  std::uint32_t group;
};

/// What few kernels need for each thread.
struct ThreadState {
  std::vector<Activation> activations;
  std::vector<Bits> saved_registers;
  std::vector<PendingCopy> copies;  ///< Oldest first.
  std::uint64_t copies_issued = 0;
  std::uint32_t open_group = 0;

  /// Keeps the memory, for the next block.
  void restart() {
    activations.clear();
    saved_registers.clear();
    copies.clear();
  }
};

/// An arrival at an mbarrier that is due once a thread's earlier copies are done.
struct PendingArrival {
  std::byte* mbarrier;
  unsigned thread;
  std::uint64_t copies_issued;
};

struct Block {
  Block(Launch& of_launch, const Code& of_code)
      : launch(of_launch),
        code(of_code),
        shape(launch.grid().threads),
        registers(shape, code.slots),
        paths(shape, code),
        memory(launch, code.sites),
        surroundings(launch.surroundings()) {}

  /// Gives the active threads a value, at no cost for each unless others still need the slot.
  GPUX_DETAIL_INLINE void assign(Slot slot, const Affine& value) {
    if (paths.is_held(slot)) return registers.blend(registers[slot], paths.active(), value);
    registers[slot].set_affine(value);
  }
  GPUX_DETAIL_INLINE void assign_uniform(Slot slot, Bits value) {
    if (paths.is_held(slot)) return registers.blend(registers[slot], paths.active(), {value, 0, 0});
    registers[slot].set_uniform(value);
  }

  /// Ends the block. Gives null, for a handler to return.
  std::nullptr_t fail(FaultKind kind, std::string_view what, const Step& step, unsigned thread) {
    if (!fault)
      fault = Error::fault(kind, std::string(what) + describe(launch, Culprit{index, thread, *step.instruction}));
    return nullptr;
  }

  /// The bytes of an access, or null after `fail`.
  std::byte* reach(const Step& step, const Access& access, std::uint32_t nth_site = 0) {
    std::byte* bytes = memory.reach(step.site + nth_site, access);
    if (bytes != nullptr || fault) return bytes;
    const auto [kind, what] = memory.explain(access);
    return fail(kind, what, step, access.thread);
  }

  ThreadState& state_of(unsigned thread) {
    if (threads.empty()) threads.resize(shape.threads);
    return threads[thread];
  }

  Launch& launch;
  const Code& code;
  const Shape shape;
  RegisterFile registers;
  Paths paths;
  BlockMemory memory;

  std::uint64_t index = 0;
  ops::Surroundings surroundings;
  std::vector<WarpWaiters> waiters;  ///< Empty until needed, like `threads`.
  std::array<Barrier, barrier_count> barriers{};
  std::vector<ThreadState> threads;
  std::vector<PendingArrival> arrivals;
  std::string printed;
  std::optional<Error> fault;

  std::vector<ops::Row> rows;        ///< Scratch space for the operands of a warp.
  std::vector<std::byte> arguments;  ///< Scratch space for those of a call.
};

}  // namespace gpux::detail::host::interpreter
