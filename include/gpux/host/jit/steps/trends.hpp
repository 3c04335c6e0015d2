// Follows trends through the instructions that compute indices.
#pragma once

#include <algorithm>
#include <span>

#include <gpux/host/jit/data/datum.hpp>
#include <gpux/host/ops/operation.hpp>

namespace gpux::detail::host::jit {

/// A quotient changes in few lanes, and a remainder follows its dividend.
inline Trend trend_after(const ptx::Instruction& instruction, std::span<const Datum> in) {
  if (std::ranges::all_of(in, [](const Datum& source) { return trend_of(source).is_flat(); })) return Trend::steady(0);
  const Trend first = trend_of(in[0]);
  const bool is_by_scalar = in.size() == 1 || trend_of(in[1]).is_flat();
  const bool is_steady = first.kind == Trend::Kind::steady && is_by_scalar && !is_float(instruction.type());
  const bool divides = instruction.opcode == "div"_op || instruction.opcode == "shr"_op || instruction.has(".hi"_mod);
  if (is_steady && divides) return Trend::steady(0);
  if (is_steady && (instruction.opcode == "rem"_op || instruction.opcode == "and"_op || instruction.opcode == "abs"_op))
    return first;
  const bool chooses = instruction.opcode == "min"_op || instruction.opcode == "max"_op;
  Trend trend = chooses ? first : Trend{};
  for (const Datum& source : in) trend = join(trend, trend_of(source));
  return trend;
}

}  // namespace gpux::detail::host::jit
