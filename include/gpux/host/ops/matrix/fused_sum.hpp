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
  /// These stand in for exponents, so that a zero is never the largest term, and infinity or NaN always is, even with
  /// a factor of zero.
  static constexpr std::int16_t zero_exponent = -1000;
  static constexpr std::int16_t non_finite_exponent = 2000;

  /// However small they are, terms are aligned to no less.
  static constexpr int lowest_exponent(FloatFormat accumulator) { return accumulator.smallest_normal_exponent() - 7; }

  /// Below the largest exponent, and below the sum's leading one.
  static constexpr int kept_bits(unsigned factor_bits) { return factor_bits == 8 ? 13 : 25; }

  explicit FusedSum(const Factors& factors)
      : factors_(factors),
        kept_bits_(kept_bits(ptx::bits_of(factors.a.type()))),
        a_(decode(factors.a)),
        b_(decode(factors.b)) {}

  /// Adds the products of the `count` columns of A from `first`, in one step: at most 16, or 32 of fp8.
  void add_to(Matrix& accumulator, unsigned first, unsigned count) const {
    const auto add = accumulator.type() == ptx::Type::f16 ? &FusedSum::add_strip<f16> : &FusedSum::add_strip<f32>;
    std::vector<Term> terms(count);
    for (unsigned row = 0; row < accumulator.rows(); ++row) {
      for (unsigned k = 0; k < count; ++k) {
        terms[k] = {row * factors_.a.columns() + first + k, factors_.row_of_b(row, first + k) * factors_.b.columns()};
      }
      for (unsigned column = 0; column < accumulator.columns(); column += strip_width) {
        (this->*add)(terms, column, &accumulator(row, column));
      }
    }
  }

 private:
  template <class T>
  using Strip = std::array<T, strip_width>;

  /// The places of an element of A, and of the row of B that it multiplies.
  struct Term {
    unsigned a, b;
  };

  struct Number {
    double value;  ///< Zero if it is not finite.
    std::int16_t exponent;
  };

  struct Numbers {
    FloatFormat format;
    unsigned padding;  ///< The bits below the format's, in each element.
    std::vector<double> values;
    std::vector<std::int16_t> exponents;
  };

  static constexpr bool is_finite(int exponent) { return exponent < (non_finite_exponent + zero_exponent) / 2; }

  static double power_of_two(int exponent, bool negative = false) {
    return std::bit_cast<double>(f64.zero(negative) | static_cast<Bits>(exponent + f64.bias()) << f64.fraction_bits);
  }

  template <FloatFormat Format>
  static Number decode(Bits x) {
    if (!Format.is_finite(x)) return {0, non_finite_exponent};
    const Unpacked parts = unpack(Format, x);
    return {static_cast<int>(parts.significand) * power_of_two(parts.exponent, parts.negative),
            Format.is_zero(x) ? zero_exponent : static_cast<std::int16_t>(parts.exponent + Format.fraction_bits)};
  }

  template <FloatFormat Format, unsigned Padding = 0>
  static Numbers decode_all(std::span<const Bits> elements) {
    Numbers numbers{Format, Padding, std::vector<double>(elements.size()), std::vector<std::int16_t>(elements.size())};
    for (std::size_t i = 0; i < elements.size(); ++i) {
      const Number number = decode<Format>(elements[i] >> Padding);
      numbers.values[i] = number.value;
      numbers.exponents[i] = number.exponent;
    }
    return numbers;
  }

  static Numbers decode(const Matrix& matrix) {
    switch (matrix.type()) {
      case ptx::Type::e4m3: return decode_all<e4m3>(matrix.elements());
      case ptx::Type::e5m2: return decode_all<e5m2>(matrix.elements());
      case ptx::Type::bf16: return decode_all<bf16>(matrix.elements());
      case ptx::Type::tf32: return decode_all<tf32, tf32_padding>(matrix.elements());
      default: return decode_all<f16>(matrix.elements());
    }
  }

  [[nodiscard]] Strip<std::int16_t> largest_exponents(std::span<const Term> terms, unsigned column) const {
    Strip<std::int16_t> largest{};
    largest.fill(zero_exponent);
    for (const Term& term : terms) {
      const std::int16_t a = a_.exponents[term.a];
      const std::int16_t* b = &b_.exponents[term.b + column];
      for (unsigned i = 0; i < strip_width; ++i) largest[i] = std::max(largest[i], static_cast<std::int16_t>(a + b[i]));
    }
    return largest;
  }

  /// A scaled product is below 2^(`kept_bits_` + 2), so a step's sum fits.
  [[nodiscard]] Strip<std::int32_t> sum_products(std::span<const Term> terms, unsigned column,
                                                 const Strip<double>& scales) const {
    Strip<std::int32_t> sums{};
    for (const Term& term : terms) {
      const double a = a_.values[term.a];
      const double* b = &b_.values[term.b + column];
      for (unsigned i = 0; i < strip_width; ++i) sums[i] += static_cast<std::int32_t>(a * b[i] * scales[i]);
    }
    return sums;
  }

  template <FloatFormat Format>
  void add_strip(std::span<const Term> terms, unsigned column, Bits* accumulators) const {
    const Strip<std::int16_t> largest = largest_exponents(terms, column);
    Strip<int> units{};
    Strip<double> scales{};
    Strip<std::int64_t> addends{};
    for (unsigned i = 0; i < strip_width; ++i) {
      const Number addend = decode<Format>(accumulators[i]);
      units[i] = std::max({int{largest[i]}, int{addend.exponent}, lowest_exponent(Format)}) - kept_bits_;
      scales[i] = is_finite(units[i]) ? power_of_two(-units[i]) : 0;
      addends[i] = static_cast<std::int64_t>(addend.value * scales[i]);
    }
    const Strip<std::int32_t> sums = sum_products(terms, column, scales);
    for (unsigned i = 0; i < strip_width; ++i) {
      accumulators[i] = is_finite(units[i]) ? round<Format>(addends[i] + sums[i], units[i])
                                            : non_finite_sum(terms, column + i, Format, accumulators[i]);
    }
  }

  /// `sum` × 2^`unit`. A zero is never negative.
  template <FloatFormat Format>
  [[nodiscard]] Bits round(std::int64_t sum, int unit) const {
    const Bits rounded = Format == f16 ? pack(f16, {sum < 0, unit, static_cast<std::uint64_t>(sum < 0 ? -sum : sum)})
                                       : cut_to_f32(std::bit_cast<Bits>(static_cast<double>(sum) * power_of_two(unit)));
    return Format.is_zero(rounded) ? 0 : rounded;
  }

  /// From an f64, toward zero; but what is too large becomes infinite.
  [[nodiscard]] Bits cut_to_f32(Bits exact) const {
    constexpr Bits rebias = Bits{f64.bias() - f32.bias()} << f32.fraction_bits;
    const Bits cut = exact & ~Bits{0} << (f64.fraction_bits - kept_bits_);
    const Bits magnitude = f64.magnitude(cut) >> (f64.fraction_bits - f32.fraction_bits);
    if (magnitude < rebias + f32.smallest_normal()) return convert(f32, f64, cut, Rounding::toward_zero);
    return f32.zero(f64.is_negative(cut)) | std::min(magnitude - rebias, f32.infinity_bits());
  }

  [[nodiscard]] Bits non_finite_sum(std::span<const Term> terms, unsigned column, FloatFormat format, Bits sum) const {
    if (format.is_nan(sum)) return format.canonical_nan();
    for (const Term& term : terms) {
      const Bits a = factors_.a.elements()[term.a] >> a_.padding;
      const Bits b = factors_.b.elements()[term.b + column] >> b_.padding;
      if (a_.format.is_finite(a) && b_.format.is_finite(b)) continue;

      const Bits product = format.zero(a_.format.is_negative(a) != b_.format.is_negative(b)) | format.infinity_bits();
      const bool undefined = a_.format.is_nan(a) || b_.format.is_nan(b) || a_.format.is_zero(a) || b_.format.is_zero(b);
      if (undefined || (format.is_infinite(sum) && sum != product)) return format.canonical_nan();
      sum = product;
    }
    return sum;
  }

  const Factors& factors_;
  int kept_bits_;
  Numbers a_;
  Numbers b_;
};

}  // namespace gpux::detail::host::ops
