// The floating-point sums of Hopper's tensor cores, bit for bit.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/matrix/matrix.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/type.hpp>

namespace gpux::detail::host::ops {

/// A tensor core adds an accumulator and several exact products in one step. It finds the largest exponent among them,
/// that of a product being the sum of its factors', cuts each toward zero a fixed number of bits below it, and adds
/// them as integers. The sum is then cut toward zero for f32, and rounded to nearest for f16.
///
/// Products are formed in `double`, where they and their scaling are exact and never subnormal, so that neither the
/// compiler's flags nor the thread's floating-point mode can change them.
class FusedSum {
 public:
  FusedSum(const Factors& factors, ptx::Type accumulator)
      : factors_(factors),
        format_(format_of(accumulator)),
        kept_bits_(ptx::bits_of(factors.a.type()) == 8 ? 13 : 25),
        a_(decode(factors.a)),
        b_(decode(factors.b)) {}

  /// Adds the products of the `count` columns of A from `first`, in one step: at most 16, or 32 of fp8.
  void add_to(Matrix& accumulator, unsigned first, unsigned count) const {
    for (unsigned row = 0; row < accumulator.rows(); ++row) {
      for (unsigned column = 0; column < accumulator.columns(); column += width) {
        add_strip({row, column, first, first + count}, std::span<Bits, width>(&accumulator(row, column), width));
      }
    }
  }

 private:
  /// So many neighbouring sums are made side by side, in loops that compilers turn into vector instructions.
  static constexpr unsigned width = 8;

  /// Terms are never aligned to less.
  static constexpr std::int16_t lowest_exponent = -133;
  /// These stand in for exponents, so that a zero is never the largest term, and infinity or NaN always is.
  static constexpr std::int16_t zero_exponent = -1000;
  static constexpr std::int16_t non_finite_exponent = 2000;

  struct Number {
    double value;  ///< Zero if it is not finite.
    std::int16_t exponent;
  };

  struct Numbers {
    std::vector<double> values;
    std::vector<std::int16_t> exponents;
  };

  /// `width` sums from (`row`, `column`), over the columns of A from `first` to before `last`.
  struct Strip {
    unsigned row, column, first, last;
  };

  static double power_of_two(int exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + f64.bias()) << f64.fraction_bits);
  }

  static Number decode(FloatFormat format, Bits x) {
    if (!format.is_finite(x)) return {0, non_finite_exponent};
    if (format.is_zero(x)) return {0, zero_exponent};
    const Unpacked parts = unpack(format, x);
    const auto significand = static_cast<int>(parts.significand);
    return {(parts.negative ? -significand : significand) * power_of_two(parts.exponent),
            static_cast<std::int16_t>(parts.exponent + format.fraction_bits)};
  }

  static unsigned padding_of(const Matrix& matrix) { return matrix.type() == ptx::Type::tf32 ? tf32_padding : 0; }

  static Numbers decode(const Matrix& matrix) {
    const FloatFormat format = format_of(matrix.type());
    const unsigned padding = padding_of(matrix);
    const std::span<const Bits> elements = matrix.elements();
    Numbers numbers{std::vector<double>(elements.size()), std::vector<std::int16_t>(elements.size())};
    for (std::size_t i = 0; i < elements.size(); ++i) {
      const Number number = decode(format, elements[i] >> padding);
      numbers.values[i] = number.value;
      numbers.exponents[i] = number.exponent;
    }
    return numbers;
  }

  [[nodiscard]] unsigned index_in_a(const Strip& strip, unsigned k) const {
    return strip.row * factors_.a.columns() + k;
  }
  [[nodiscard]] unsigned index_in_b(const Strip& strip, unsigned k) const {
    return factors_.row_of_b(strip.row, k) * factors_.b.columns() + strip.column;
  }

  [[nodiscard]] std::array<std::int16_t, width> largest_exponents(const Strip& strip) const {
    std::array<std::int16_t, width> largest{};
    largest.fill(lowest_exponent);
    for (unsigned k = strip.first; k < strip.last; ++k) {
      const std::int16_t a = a_.exponents[index_in_a(strip, k)];
      const std::int16_t* b = &b_.exponents[index_in_b(strip, k)];
      for (unsigned i = 0; i < width; ++i) largest[i] = std::max(largest[i], static_cast<std::int16_t>(a + b[i]));
    }
    return largest;
  }

  /// A scaled product is below 2^(`kept_bits_` + 2), so a step's sum fits.
  [[nodiscard]] std::array<std::int32_t, width> sum_products(const Strip& strip,
                                                             const std::array<double, width>& scales) const {
    std::array<std::int32_t, width> sums{};
    for (unsigned k = strip.first; k < strip.last; ++k) {
      const double a = a_.values[index_in_a(strip, k)];
      const double* b = &b_.values[index_in_b(strip, k)];
      for (unsigned i = 0; i < width; ++i) sums[i] += static_cast<std::int32_t>(a * b[i] * scales[i]);
    }
    return sums;
  }

  void add_strip(const Strip& strip, std::span<Bits, width> accumulators) const {
    const std::array<std::int16_t, width> largest = largest_exponents(strip);
    std::array<int, width> units{};
    std::array<double, width> scales{};
    std::array<std::int64_t, width> addends{};
    for (unsigned i = 0; i < width; ++i) {
      const Number addend = decode(format_, accumulators[i]);
      units[i] = std::max(largest[i], addend.exponent) - kept_bits_;
      scales[i] = is_finite(units[i]) ? power_of_two(-units[i]) : 0;
      addends[i] = static_cast<std::int64_t>(addend.value * scales[i]);
    }
    const std::array<std::int32_t, width> sums = sum_products(strip, scales);
    for (unsigned i = 0; i < width; ++i) {
      accumulators[i] = is_finite(units[i]) ? round(addends[i] + sums[i], units[i])
                                            : non_finite_sum(strip, strip.column + i, accumulators[i]);
    }
  }

  /// Whether the terms that gave this unit are: an infinite one outweighs even a zero factor.
  static bool is_finite(int unit) { return unit < (non_finite_exponent + zero_exponent) / 2; }

  /// `sum` × 2^`unit` in the accumulator's format. A zero is never negative.
  [[nodiscard]] Bits round(std::int64_t sum, int unit) const {
    const Unpacked exact{sum < 0, unit, static_cast<std::uint64_t>(sum < 0 ? -sum : sum)};
    const Bits rounded = format_ == f16 ? pack(f16, exact) : cut_to_f32(exact);
    return format_.is_zero(rounded) ? 0 : rounded;
  }

  /// Toward zero, but what is too large becomes infinite.
  [[nodiscard]] Bits cut_to_f32(Unpacked x) const {
    const int length = 64 - std::countl_zero(x.significand);
    if (length > 0 && x.exponent + length > f32.bias() + 1) return f32.zero(x.negative) | f32.infinity();
    x.significand &= ~std::uint64_t{0} << std::max(0, length - 1 - kept_bits_);
    return pack(f32, x, Rounding::toward_zero);
  }

  [[nodiscard]] Bits non_finite_sum(const Strip& strip, unsigned column, Bits accumulator) const {
    if (format_.is_nan(accumulator)) return format_.canonical_nan();
    const FloatFormat a_format = format_of(factors_.a.type());
    const FloatFormat b_format = format_of(factors_.b.type());
    Bits sum = accumulator;
    for (unsigned k = strip.first; k < strip.last; ++k) {
      const Bits a = factors_.a(strip.row, k) >> padding_of(factors_.a);
      const Bits b = factors_.b(factors_.row_of_b(strip.row, k), column) >> padding_of(factors_.b);
      if (a_format.is_finite(a) && b_format.is_finite(b)) continue;

      const Bits product = format_.zero(a_format.is_negative(a) != b_format.is_negative(b)) | format_.infinity();
      const bool undefined = a_format.is_nan(a) || b_format.is_nan(b) || a_format.is_zero(a) || b_format.is_zero(b);
      if (undefined || (format_.is_infinite(sum) && sum != product)) return format_.canonical_nan();
      sum = product;
    }
    return sum;
  }

  const Factors& factors_;
  FloatFormat format_;  ///< Of the accumulator.
  int kept_bits_;       ///< Below the largest exponent, and below the sum's leading one.
  Numbers a_;
  Numbers b_;
};

}  // namespace gpux::detail::host::ops
