// Steps that compute each thread's results from its own operands.
#pragma once

#include <array>
#include <cstddef>

#include <gpux/host/interpreter/block.hpp>
#include <gpux/host/ops/address.hpp>
#include <gpux/host/ops/special_register.hpp>

namespace gpux::detail::host::interpreter::general {

/// No instruction that has a `LaneFunction` reads or writes more.
inline constexpr std::size_t most_lane_operands = 6;

using LaneValues = std::array<Bits, most_lane_operands>;

inline LaneValues compute(RegisterFile& registers, const Step& step, unsigned thread) {
  LaneValues in{};
  LaneValues out{};
  Bits* next = in.data();
  for (const Use& use : step.in) *next++ = registers.read(use, thread);
  step.lane_function(*step.instruction, in.data(), out.data());
  return out;
}

inline const Step* lanewise(Block& block, const Step& step) {
  RegisterFile& registers = block.registers;

  Form form = Form::uniform;
  for (const Use& use : step.in) form = form | registers[use.slot].form;
  if (form == Form::uniform) {
    const LaneValues results = compute(registers, step, 0);
    const Bits* next = results.data();
    for (const Use& use : step.out) block.assign_uniform(use.slot, RegisterFile::widen(use, *next++));
  } else {
    block.paths.active().for_each([&](unsigned thread) {
      const LaneValues results = compute(registers, step, thread);
      const Bits* next = results.data();
      for (const Use& use : step.out) registers.write(use, thread, *next++);
    });
  }
  return &step + 1;
}

/// `cvta`, whose second source is the window to add or, negated, to take away.
inline void convert_address(const ptx::Instruction& /*instruction*/, const Bits* in, Bits* out) {
  out[0] = in[0] + in[1];
}

/// `isspacep`, whose further sources describe the constant bank.
inline void test_space(const ptx::Instruction& instruction, const Bits* in, Bits* out) {
  out[0] = Bits{ops::is_in_space(in[0], instruction.space, {in[1], in[2]})};
}

/// Comes before a step that reads a clock, which its `a` names and its `result` holds.
inline const Step* read_clock(Block& block, const Step& step) {
  block.registers[step.result].set_uniform(
      ops::special_value(static_cast<ptx::Special>(step.a), 0, block.surroundings, 0));
  block.paths.patience.note_poll(false);
  return &step + 1;
}

inline const Step* active_mask(Block& block, const Step& step) {
  const ThreadSet& active = block.paths.active();
  active.for_each(
      [&](unsigned thread) { block.registers.write(step.out[0], thread, active.mask()[thread / warp_size]); });
  return &step + 1;
}

}  // namespace gpux::detail::host::interpreter::general
