// The state of one block of threads, which the steps work on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/core/error.hpp>
#include <gpux/host/interpreter/code.hpp>
#include <gpux/host/interpreter/observer.hpp>
#include <gpux/host/interpreter/paths.hpp>
#include <gpux/host/interpreter/registers.hpp>
#include <gpux/host/kernel/block_memory.hpp>
#include <gpux/host/kernel/explain_access.hpp>
#include <gpux/host/kernel/launch.hpp>
#include <gpux/host/kernel/report.hpp>

namespace gpux::detail::host::interpreter {

/// Whether other threads may be using the same bytes on purpose. Older libraries pass a flag and a value in one `.cg`
/// pair.
inline bool is_strong(const ptx::Instruction& instruction) {
  return instruction.has(".volatile"_mod) || instruction.has(".relaxed"_mod) || instruction.has(".acquire"_mod) ||
         instruction.has(".release"_mod) || instruction.has(".cv"_mod) ||
         (instruction.has(".cg"_mod) && instruction.vector == 2);
}

struct WarpWaiters {
  std::vector<Waiter> for_lanes;  ///< At an instruction that the warp carries out together.
  std::vector<Waiter> for_warp;   ///< At a barrier that the rest of the warp has yet to reach.
  std::vector<Waiter> for_block;  ///< At a barrier that other warps have yet to reach.
};

struct Barrier {
  std::uint32_t warps = 0;  ///< A bit for each that has arrived, which it may do twice.
  unsigned warps_arrived = 0;
  unsigned warps_expected = ~0U;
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
  Block(Launch& of_launch, const Code& of_code, std::size_t shared_margin)
      : launch(of_launch),
        code(of_code),
        shape(launch.grid().threads),
        registers(shape, code.slots),
        paths(shape, code),
        memory(launch, code.sites, shared_margin),
        surroundings(launch.surroundings()) {}

  /// Gives the active threads a value, at no cost for each unless others still need the slot.
  GPUX_DETAIL_INLINE void assign(Slot slot, const Affine& value) {
    if (paths.is_held(slot)) {
      registers.blend(registers[slot], paths.active(), value);
    } else {
      registers[slot].set_affine(value);
    }
  }
  GPUX_DETAIL_INLINE void assign_uniform(Slot slot, Bits value) {
    if (paths.is_held(slot)) {
      registers.blend(registers[slot], paths.active(), {value, 0, 0});
    } else {
      registers[slot].set_uniform(value);
    }
  }

  /// Ends the block, unless an earlier fault has. Gives null, for a handler to return.
  [[gnu::noinline]] std::nullptr_t fail(const Report& report) {
    if (!fault) fault = report.error();
    return nullptr;
  }
  [[gnu::noinline]] std::nullptr_t fail(FaultKind kind, std::string_view what, const Step& step, unsigned thread) {
    return fail(Report(launch, {kind, std::string(what)}).by({index, thread, step.instruction}));
  }
  [[gnu::noinline]] std::nullptr_t refuse(const Step& step, const Access& access) {
    return fault ? nullptr : fail(Report(launch, explain(memory, access)).by(culprit(step, access)));
  }

  [[nodiscard]] Culprit culprit(const Step& step, const Access& access) const {
    return {index, access.thread, step.instruction, access.action, access.size};
  }

  /// The bytes of an access, or null after a fault.
  std::byte* reach(const Step& step, const Access& access, std::uint32_t nth_site = 0) {
    std::byte* bytes = memory.reach(step.site + nth_site, access);
    return bytes != nullptr ? bytes : reach_last_word(step, access, nth_site);
  }

  /// libcu++ updates 8 and 16 bits through the word around them, which may end past their variable. Only the checks
  /// refuse that.
  [[gnu::noinline]] std::byte* reach_last_word(const Step& step, const Access& access, std::uint32_t nth_site) {
    const bool is_atomic =
        access.action == Action::update || (access.action == Action::read && is_strong(*step.instruction));
    if (is_atomic && access.size == 4 && access.alignment == 4 && !launch.device().machine.check) {
      Access first_byte = access;
      first_byte.size = 1;
      if (std::byte* bytes = memory.reach(step.site + nth_site, first_byte)) return bytes;
    }
    return refuse(step, access);
  }

  template <class Event, class... Arguments>
  void notify(Event event, const Arguments&... details) {
    for (const std::unique_ptr<Observer>& observer : observers) (*observer.*event)(details...);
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
  std::vector<Bits> last_loaded;  ///< A digest for each site of a strong load.
  std::uint64_t call_bytes = 0;
  std::vector<PendingArrival> arrivals;
  std::optional<Error> fault;

  std::vector<ops::Row> rows;        ///< Scratch space for the operands of a warp.
  std::vector<std::byte> arguments;  ///< Scratch space for those of a call.

  std::vector<std::unique_ptr<Observer>> observers;
};

}  // namespace gpux::detail::host::interpreter
