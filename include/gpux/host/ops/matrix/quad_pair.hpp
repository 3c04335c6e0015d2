// The f16 `mma.m8n8k4`: four separate products, each in a pair of quads, lanes 4q to 4q + 3 and those 16 above them.
#pragma once

#include <array>
#include <span>

#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/matrix/fragment.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/host/ops/soft_float.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops::quad_pair {

struct Cell {
  unsigned row;
  unsigned column;
};

/// A row of A or a column of B, in f32.
using Line = std::array<Bits, 4>;

/// The lane that is `member`th of the eight that work with `lane`.
constexpr unsigned lane_of(unsigned member, unsigned lane) { return member / 4 * 16 + (lane & 12) + member % 4; }

/// An element of a lane's fragment, in f32.
inline Bits element_of(std::span<const Row> registers, ptx::Type type, unsigned lane, unsigned element) {
  if (type == ptx::Type::f32) return registers[element][lane];
  return convert(f32, f16, registers[element / 2][lane] >> (element % 2 * 16) & element_mask(type));
}

/// A line is either `whole` in one lane or spread over a quad.
inline Line line_of(std::span<const Row> registers, bool whole, unsigned line, unsigned lane) {
  Line elements{};
  for (unsigned k = 0; k < 4; ++k) {
    const unsigned member = whole ? line : line / 4 * 4 + k;
    elements[k] = element_of(registers, ptx::Type::f16, lane_of(member, lane), whole ? k : line % 4);
  }
  return elements;
}

constexpr Cell accumulator_cell(ptx::Type type, unsigned lane, unsigned element) {
  const unsigned upper = lane / 16 * 4;
  if (type == ptx::Type::f16) return {upper + lane % 4, element};
  return {upper + (element & 2) + (lane & 1), (element & 5) + (lane & 2)};
}

inline Bits accumulator_at(std::span<const Row> registers, ptx::Type type, Cell cell, unsigned lane) {
  if (type == ptx::Type::f16) return element_of(registers, type, lane_of(cell.row, lane), cell.column);
  return element_of(registers, type, lane_of((cell.row & 5) + (cell.column & 2), lane),
                    (cell.column & 5) + (cell.row & 2));
}

/// Hopper has no such instruction. These two are the f32 operations that its assembler puts in the place of one.
inline Bits sum_for_f32(const Line& a, const Line& b, Bits c) {
  Bits sum = 0;
  for (unsigned k = 0; k < 4; ++k) sum = fused_multiply_add({f32}, a[k], b[k], sum);
  return add({f32}, c, sum);
}

inline Bits sum_for_f16(const Line& a, const Line& b, Bits c) {
  const auto pair = [&](unsigned k) {
    return fused_multiply_add({f32}, a[k + 1], b[k + 1], multiply({f32}, a[k], b[k]));
  };
  return convert(f16, f32, add({f32}, add({f32}, c, pair(0)), pair(2)));
}

inline void multiply_fragments(const ptx::Instruction& instruction, const Warp& warp) {
  const ptx::Type d_type = instruction.types[0];
  Sources sources(instruction, warp.in);
  const std::span<const Row> a = sources.next();
  const std::span<const Row> b = sources.next();
  const std::span<const Row> c = sources.next();

  for (Row& row : warp.out) row.fill(0);
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    for (unsigned element = 0; element < 8; ++element) {
      const Cell cell = accumulator_cell(d_type, lane, element);
      const Line row = line_of(a, instruction.layouts[0] == ptx::Layout::row, cell.row, lane);
      const Line column = line_of(b, instruction.layouts[1] == ptx::Layout::column, cell.column, lane);
      const Bits addend = accumulator_at(c, instruction.types[3], cell, lane);
      if (d_type == ptx::Type::f32) {
        warp.out[element][lane] = sum_for_f32(row, column, addend);
      } else {
        warp.out[element / 2][lane] |= sum_for_f16(row, column, addend) << (element % 2 * 16);
      }
    }
  }
}

}  // namespace gpux::detail::host::ops::quad_pair
