// The metadata of `mma.sp` and `wgmma.sp`, which says where in A the stored half of its elements stand.
#pragma once

#include <gpux/host/ops/matrix/matrix.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/instruction.hpp>
#include <gpux/ptx/type.hpp>

namespace gpux::detail::host::ops {

inline bool is_sparse(const ptx::Instruction& instruction) {
  return instruction.has(".sp"_mod) || instruction.has(".sp::ordered_metadata"_mod);
}

/// How many columns of A are stored.
inline unsigned stored_depth(const ptx::Instruction& instruction) {
  return is_sparse(instruction) ? instruction.shape.k / 2U : instruction.shape.k;
}

/// A row is cut into groups of four slots, of which two are stored, each with a two-bit index. A slot is one element,
/// but half of a tf32 and a pair of 4-bit integers. Rows r and r + 8 take their indices from lanes 4r to 4r + 3: from
/// as many as they need, which `selector` picks.
inline Matrix sparse_positions(const Matrix& a, const Row& metadata, Bits selector) {
  const unsigned element_bits = ptx::bits_of(a.type());
  const unsigned slot_bits = element_bits >= 16 ? 16 : 8;
  const unsigned lanes_needed = a.columns() * element_bits / slot_bits / 8;
  const unsigned first_lane = static_cast<unsigned>(selector) * lanes_needed % 4;

  const auto index_of = [&](unsigned row, unsigned slot) {
    // With wide slots a lane serves both rows, eight slots of each; otherwise sixteen slots of one.
    const unsigned lane = slot_bits == 16 ? slot / 8 : slot / 16 * 2 + row / 8;
    const unsigned place = slot_bits == 16 ? row / 8 * 8 + slot % 8 : slot % 16;
    return static_cast<unsigned>(metadata[row % 8 * 4 + first_lane + lane] >> (2 * place)) & 3;
  };

  Matrix positions({ptx::Type::u32, a.rows(), a.columns()});
  for (unsigned row = 0; row < a.rows(); ++row) {
    for (unsigned column = 0; column < a.columns(); ++column) {
      const unsigned bit = column * element_bits;
      const unsigned slot = bit / slot_bits;
      const unsigned whole_slot = slot / 2 * 4 + index_of(row, slot);
      positions(row, column) = (whole_slot * slot_bits + bit % slot_bits) / element_bits;
    }
  }
  return positions;
}

}  // namespace gpux::detail::host::ops
