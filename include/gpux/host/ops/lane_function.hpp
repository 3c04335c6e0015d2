// Finds the definition of an instruction whose results depend only on one thread's sources.
#pragma once

#include <initializer_list>

#include <gpux/host/ops/bitwise.hpp>
#include <gpux/host/ops/comparison.hpp>
#include <gpux/host/ops/conversion.hpp>
#include <gpux/host/ops/floating.hpp>
#include <gpux/host/ops/integer.hpp>
#include <gpux/host/ops/movement.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/host/ops/video.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops {

/// Null if the instruction touches memory, steers control or involves other threads. A `mov` of a special register or
/// of an address expects the value as its source. `in` and `out` must not overlap, and `out` has a place for each `_`.
inline LaneFunction lane_function(const ptx::Instruction& instruction) {
  for (const auto family : {movement::function_of, integer::function_of, floating::function_of, bitwise::function_of,
                            comparison::function_of, conversion::function_of, video::function_of}) {
    if (const LaneFunction function = family(instruction)) return function;
  }
  return nullptr;
}

}  // namespace gpux::detail::host::ops
