// Adds a matrix product to an accumulator, in each kind of arithmetic that tensor cores have.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/matrix/fused_sum.hpp>
#include <gpux/host/ops/matrix/matrix.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/host/ops/soft_float.hpp>
#include <gpux/ptx/instruction.hpp>
#include <gpux/ptx/type.hpp>

namespace gpux::detail::host::ops {

/// Replaces each element of `accumulator` by `step(element, a, b)` for each of its pairs of factors in turn.
template <class Step>
void fold_products(const Factors& factors, Matrix& accumulator, Step step) {
  for (unsigned row = 0; row < accumulator.rows(); ++row) {
    for (unsigned k = 0; k < factors.a.columns(); ++k) {
      for (unsigned column = 0; column < accumulator.columns(); ++column) {
        Bits& sum = accumulator(row, column);
        sum = step(sum, factors.a(row, k), factors.b(factors.row_of_b(row, k), column));
      }
    }
  }
}

inline void add_bit_products(const Factors& factors, Matrix& accumulator, bool exclusive) {
  fold_products(factors, accumulator, [exclusive](Bits sum, Bits a, Bits b) {
    return static_cast<std::uint32_t>(sum + static_cast<Bits>(std::popcount(exclusive ? a ^ b : a & b)));
  });
}

inline void add_double_products(const Factors& factors, Matrix& accumulator, Rounding rounding) {
  fold_products(factors, accumulator,
                [rounding](Bits sum, Bits a, Bits b) { return fused_multiply_add({f64, rounding}, a, b, sum); });
}

inline std::vector<std::int16_t> integers_of(const Matrix& matrix) {
  const Bits sign = ptx::is_signed(matrix.type()) ? Bits{1} << (ptx::bits_of(matrix.type()) - 1) : 0;
  std::vector<std::int16_t> integers(matrix.elements().size());
  std::transform(matrix.elements().begin(), matrix.elements().end(), integers.begin(),
                 [sign](Bits element) { return static_cast<std::int16_t>((element ^ sign) - sign); });
  return integers;
}

/// Only the whole sum saturates, not those on the way to it.
inline void add_integer_products(const Factors& factors, Matrix& accumulator, bool saturate) {
  using Limits = std::numeric_limits<std::int32_t>;
  const std::vector<std::int16_t> a = integers_of(factors.a);
  const std::vector<std::int16_t> b = integers_of(factors.b);
  const unsigned depth = factors.a.columns();
  for (unsigned row = 0; row < accumulator.rows(); ++row) {
    for (unsigned column = 0; column < accumulator.columns(); column += strip_width) {
      std::array<std::int32_t, strip_width> sums{};
      for (unsigned k = 0; k < depth; ++k) {
        const std::int16_t* strip = &b[factors.row_of_b(row, k) * accumulator.columns() + column];
        for (unsigned i = 0; i < strip_width; ++i) sums[i] += a[row * depth + k] * strip[i];
      }
      for (unsigned i = 0; i < strip_width; ++i) {
        Bits& element = accumulator(row, column + i);
        const std::int64_t sum = std::int64_t{static_cast<std::int32_t>(element)} + sums[i];
        element =
            static_cast<std::uint32_t>(saturate ? std::clamp<std::int64_t>(sum, Limits::min(), Limits::max()) : sum);
      }
    }
  }
}

inline Rounding product_rounding(const ptx::Instruction& instruction) {
  if (instruction.has(".rz"_mod)) return Rounding::toward_zero;
  if (instruction.has(".rm"_mod)) return Rounding::down;
  return instruction.has(".rp"_mod) ? Rounding::up : Rounding::nearest_even;
}

/// What one instruction of the hardware does.
inline void add_product(const ptx::Instruction& instruction, const Factors& factors, Matrix& accumulator) {
  const ptx::Type type = factors.a.type();
  if (type == ptx::Type::f64) {
    add_double_products(factors, accumulator, product_rounding(instruction));
  } else if (ptx::is_float(type)) {
    FusedSum(factors).add_to(accumulator, 0, factors.a.columns());
  } else if (type == ptx::Type::b32) {
    add_bit_products(factors, accumulator, instruction.has(".xor"_mod));
  } else {
    add_integer_products(factors, accumulator, instruction.has(".satfinite"_mod));
  }
}

}  // namespace gpux::detail::host::ops
