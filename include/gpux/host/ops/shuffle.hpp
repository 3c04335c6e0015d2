// `shfl`: each lane reads a register of another.
#pragma once

#include <cstdint>

#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops {

enum class ShuffleMode : std::uint8_t { up, down, butterfly, index };

inline ShuffleMode shuffle_mode(const ptx::Instruction& instruction) {
  if (instruction.has(".up"_mod)) return ShuffleMode::up;
  if (instruction.has(".down"_mod)) return ShuffleMode::down;
  return instruction.has(".bfly"_mod) ? ShuffleMode::butterfly : ShuffleMode::index;
}

struct ShuffleSource {
  unsigned lane;  ///< The reader's own, when not in range.
  bool in_range;
};

/// `b` is a lane or a distance. `c` holds a bound in bits 0 to 4 and, in bits 8 to 12, which bits of a lane's number
/// name its segment of the warp.
constexpr ShuffleSource shuffle_source(ShuffleMode mode, unsigned lane, Bits b, Bits c) {
  constexpr unsigned lane_bits = warp_size - 1;
  const unsigned operand = static_cast<unsigned>(b) & lane_bits;
  const unsigned segment_bits = static_cast<unsigned>(c >> 8) & lane_bits;
  const unsigned segment = lane & segment_bits;
  const unsigned bound = segment | (static_cast<unsigned>(c) & lane_bits & ~segment_bits);

  if (mode == ShuffleMode::up) {
    return lane >= bound + operand ? ShuffleSource{lane - operand, true} : ShuffleSource{lane, false};
  }
  unsigned source = segment | (operand & ~segment_bits);
  if (mode == ShuffleMode::down) source = lane + operand;
  if (mode == ShuffleMode::butterfly) source = lane ^ operand;
  return source <= bound ? ShuffleSource{source, true} : ShuffleSource{lane, false};
}

/// PTX leaves open what a lane that takes no part gives; the hardware gives zero, whatever its register holds.
inline void shuffle(const ptx::Instruction& instruction, const Warp& warp) {
  const ShuffleMode mode = shuffle_mode(instruction);
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const ShuffleSource source = shuffle_source(mode, lane, warp.in[1][lane], warp.in[2][lane]);
    warp.out[0][lane] = (warp.members >> source.lane & 1) != 0 ? warp.in[0][source.lane] : 0;
    if (warp.out.size() > 1) warp.out[1][lane] = Bits{source.in_range};
  }
}

}  // namespace gpux::detail::host::ops
