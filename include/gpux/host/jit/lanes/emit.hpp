// Writes IR for the instructions that have a `LaneFunction`, with the bits that it gives for every source.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <utility>

#include <gpux/host/jit/lanes/bitwise.hpp>
#include <gpux/host/jit/lanes/comparison.hpp>
#include <gpux/host/jit/lanes/conversion.hpp>
#include <gpux/host/jit/lanes/floating.hpp>
#include <gpux/host/jit/lanes/integer.hpp>
#include <gpux/host/jit/lanes/site.hpp>
#include <gpux/host/jit/lanes/subroutine.hpp>
#include <gpux/host/kernel/plan.hpp>

namespace gpux::detail::host::jit::lanes {

inline Values write_inline(Site& site) {
  for (const auto family : {bitwise::emit, integer::emit, floating::emit, comparison::emit, conversion::emit}) {
    if (Values values = family(site); !values.empty()) return values;
  }
  return {};
}

/// Sources and results are in the order of a `LaneFunction`'s, and are integers as wide as their operands. A source is
/// a scalar or has 32 lanes, and the results are scalars exactly if all sources are. No bits in any lane make the code
/// trap. It may end in another block than it began in. Gives nothing, and writes nothing, for an instruction that is
/// better left to its definition.
inline std::optional<Results> emit(const Context& context, const ptx::Instruction& instruction,
                                   std::span<const Value> in) {
  Site site(context, instruction, in);
  Values values = write_inline(site);
  if (site.is_long && site.is_possible() && values.front().is_vector() && !may_inline(site.builder.module())) {
    site.rewind();
    values = {call_subroutine(site, values.front().type, in, [](Site& inner) { return write_inline(inner).front(); })};
  }
  return site.finish(std::move(values));
}

/// Whether the kernel runs faster with the processor flushing subnormals. Either way, an instruction that does the
/// opposite is several times as long.
inline bool wants_flushing(const KernelPlan& plan, const Target& target) {
  if (!target.is_x86) return false;  // Others flush what the GPU still rounds up to a normal number.
  std::size_t flushing = 0;
  std::size_t keeping = 0;
  for (const Routine& routine : plan.routines) {
    for (const ptx::Instruction& instruction : routine.function.body) {
      const FloatFormat format = ops::format_of(instruction.type());
      if (!floating::computes(instruction) || format == ops::f16 || instruction.opcode == "tanh"_op) continue;
      ++(format == ops::f32 && instruction.has(".ftz"_mod) ? flushing : keeping);
    }
  }
  return flushing > 2 * keeping;
}

}  // namespace gpux::detail::host::jit::lanes
