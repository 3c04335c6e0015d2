// `mma` and `mma.sp`: D = A × B + C, all in the registers of one warp.
#pragma once

#include <cstddef>
#include <span>

#include <gpux/host/ops/matrix/fragment.hpp>
#include <gpux/host/ops/matrix/fused_sum.hpp>
#include <gpux/host/ops/matrix/matrix.hpp>
#include <gpux/host/ops/matrix/product.hpp>
#include <gpux/host/ops/matrix/sparsity.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/host/ops/soft_float.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops {

/// The same product, with the columns of A that lie in the low halves of registers before those in the high halves.
inline Factors low_halves_first(const Factors& factors) {
  const unsigned rows = factors.a.rows();
  const unsigned depth = factors.a.columns();
  Factors sorted{factors.a, factors.b, Matrix({ptx::Type::u32, rows, depth})};
  for (unsigned row = 0; row < rows; ++row) {
    for (unsigned k = 0; k < depth; ++k) {
      const unsigned place = k / 2 % 2 * (depth / 2) + k / 4 * 2 + k % 2;
      sorted.a(row, place) = factors.a(row, k);
      sorted.positions(row, place) = factors.row_of_b(row, k);
    }
  }
  return sorted;
}

/// Hopper has no fp8 `mma`. Its assembler widens the factors to f16, sums their products in two steps from zero, and
/// adds C with an ordinary addition.
inline void add_fp8_product(const Factors& factors, Matrix& accumulator) {
  Factors widened = low_halves_first(factors);
  widened.a.convert_to(ptx::Type::f16);
  widened.b.convert_to(ptx::Type::f16);

  Matrix product({accumulator.type(), accumulator.rows(), accumulator.columns()});
  const FusedSum sum(widened);
  const unsigned half = widened.a.columns() / 2;
  sum.add_to(product, 0, half);
  sum.add_to(product, half, half);

  const std::span<Bits> elements = accumulator.elements();
  for (std::size_t i = 0; i < elements.size(); ++i) {
    elements[i] = add({format_of(product.type())}, elements[i], product.elements()[i]);
  }
}

inline void multiply_fragments(const ptx::Instruction& instruction, const Warp& warp) {
  const auto [d_type, a_type, b_type, c_type] = instruction.types;
  const auto [m, n, k] = instruction.shape;
  Sources sources(instruction, warp.in);
  Factors factors{gather(Tiling::of_a(a_type, m, stored_depth(instruction)), sources.next()),
                  gather(Tiling::of_b(b_type, k, n), sources.next())};
  Matrix accumulator = gather(Tiling::of_accumulator(c_type, m, n), sources.next());
  if (is_sparse(instruction)) {
    const Row& metadata = sources.next().front();
    factors.positions = sparse_positions(factors.a, metadata, sources.next_uniform());
  }

  if (a_type == ptx::Type::e4m3 || a_type == ptx::Type::e5m2) {
    add_fp8_product(factors, accumulator);
  } else {
    add_product(instruction, factors, accumulator);
  }
  scatter(accumulator, Tiling::of_accumulator(d_type, m, n), warp.out);
}

}  // namespace gpux::detail::host::ops
