// What the interpreter tells those who watch a block run. It knows nothing of what they make of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <gpux/host/interpreter/code.hpp>
#include <gpux/host/ops/operation.hpp>

namespace gpux::detail::host::interpreter {

/// Lanes of one warp that wait at one step.
struct Waiter {
  const Step* step;
  std::uint32_t lanes;
  std::uint32_t key;  ///< The lanes that must meet, or the barrier's number.
};

/// An observer belongs to one `Block`, whose state it may read. It stops the block by giving it a fault.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void block_starts() {}
  /// Also when it first runs. Other blocks may have run in between.
  virtual void block_resumes() {}
  /// For the active threads.
  virtual void step_starts(const Step&) {}

  /// Before the instruction is carried out on `sources`.
  virtual void lanes_meet(unsigned /*warp*/, std::span<const Waiter> /*group*/, std::span<const ops::Row> /*sources*/) {
  }
  virtual void warp_arrives(unsigned /*warp*/, std::span<const Waiter> /*at_barrier*/) {}
  /// `warps` has a bit for each that has waited.
  virtual void barrier_opens(std::uint32_t /*number*/, std::uint32_t /*warps*/) {}
  /// In place of the two above, when all threads that have not exited were active.
  virtual void block_passes_barrier() {}

  /// The thread's oldest pending `cp.async` is about to store `bytes`.
  virtual void copy_lands(unsigned /*thread*/, std::span<const std::byte> /*bytes*/) {}
  virtual void thread_arrives(unsigned /*thread*/, const std::byte* /*mbarrier*/) {}
  virtual void phase_completes(const std::byte* /*mbarrier*/) {}
  virtual void thread_passes(unsigned /*thread*/, const std::byte* /*mbarrier*/) {}

  /// The arguments or results of a call are packed, each at the next of `packed_size` bytes.
  virtual void values_leave(unsigned /*thread*/, std::span<const Use>) {}
  virtual void value_arrives(unsigned /*thread*/, std::size_t /*offset*/, std::size_t /*size*/, const Use& /*to*/) {}
  virtual void function_starts(unsigned /*thread*/, const Callee&, std::uint32_t /*stack_top*/,
                               std::uint32_t /*frame*/) {}
  virtual void function_returns(unsigned /*thread*/, const Step& /*call*/) {}
  /// By `alloca`.
  virtual void stack_grows(unsigned /*thread*/, std::uint32_t /*old_top*/, std::uint32_t /*begin*/) {}
  virtual void system_is_called(const Step&, unsigned /*thread*/, SystemCall,
                                std::span<const ops::Bits> /*arguments*/) {}
};

/// A register takes 8 bytes.
inline std::size_t packed_size(const Use& use) { return use.is_variable ? use.variable_size : sizeof(ops::Bits); }

}  // namespace gpux::detail::host::interpreter
