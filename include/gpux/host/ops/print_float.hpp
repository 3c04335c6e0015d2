// Writes the magnitude of a finite f64 as `%f`, `%e`, `%g` and `%a` do. The C library's digits would depend on the
// locale and the thread's floating-point mode.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/host/ops/float_format.hpp>

namespace gpux::detail::host::ops {

/// The exact decimal digits of a number.
class Decimal {
 public:
  explicit Decimal(Unpacked x) {
    if (x.significand == 0) return;
    // m × 2^-e is m × 5^e × 10^-e. The limbs hold 18 digits each, the lowest first.
    std::vector<std::uint64_t> limbs{x.significand % limb_base, x.significand / limb_base};
    for (int i = 0; i < std::abs(x.exponent); ++i) multiply(limbs, x.exponent < 0 ? 5 : 2);
    for (const std::uint64_t limb : limbs) digits_.insert(0, std::to_string(limb_base + limb).substr(1));
    digits_.erase(0, digits_.find_first_not_of('0'));
    exponent_ = length() - 1 + std::min(x.exponent, 0);
    trim();
  }

  /// The power of ten of the first digit; 0 for zero.
  [[nodiscard]] int exponent() const { return exponent_; }
  /// Without the zeros that end it.
  [[nodiscard]] int length() const { return static_cast<int>(digits_.size()); }

  /// To `count` significant digits, and to even from halfway.
  void round(int count) {
    if (count >= length()) return;
    const bool beyond_half = digit(count) > '5' || (digit(count) == '5' && count + 1 < length());
    const bool up = beyond_half || (digit(count) == '5' && digit(count - 1) % 2 == 1);
    digits_.resize(static_cast<std::size_t>(std::max(count, 0)));
    if (up) increment();
    trim();
  }

  /// `whole` digits, the first worth 10^`highest`, then the point and `decimals` more.
  [[nodiscard]] std::string text(int highest, int whole, int decimals, bool keep_point) const {
    std::string text;
    for (int i = 0; i < whole + decimals; ++i) text += digit(exponent_ - highest + i);
    if (decimals > 0 || keep_point) text.insert(static_cast<std::size_t>(whole), 1, '.');
    return text;
  }

 private:
  static constexpr std::uint64_t limb_base = 1'000'000'000'000'000'000;

  static void multiply(std::vector<std::uint64_t>& limbs, std::uint64_t factor) {
    std::uint64_t carry = 0;
    for (std::uint64_t& limb : limbs) {
      const std::uint64_t product = limb * factor + carry;
      limb = product % limb_base;
      carry = product / limb_base;
    }
    if (carry != 0) limbs.push_back(carry);
  }

  [[nodiscard]] char digit(int index) const {
    return index >= 0 && index < length() ? digits_[static_cast<std::size_t>(index)] : '0';
  }

  void trim() { digits_.erase(digits_.find_last_not_of('0') + 1); }

  void increment() {
    digits_.erase(digits_.find_last_not_of('9') + 1);
    if (digits_.empty()) {
      digits_.push_back('1');
      ++exponent_;
    } else {
      ++digits_.back();
    }
  }

  std::string digits_;
  int exponent_ = 0;
};

inline std::string exponent_text(char letter, int exponent, bool two_digits) {
  std::string text{letter, exponent < 0 ? '-' : '+'};
  if (two_digits && std::abs(exponent) < 10) text += '0';
  return text + std::to_string(std::abs(exponent));
}

inline std::string fixed_text(Decimal x, int decimals, bool keep_point) {
  x.round(x.exponent() + 1 + decimals);
  const int highest = std::max(x.exponent(), 0);
  return x.text(highest, highest + 1, decimals, keep_point);
}

inline std::string scientific_text(Decimal x, int decimals, bool keep_point) {
  x.round(1 + decimals);
  return x.text(x.exponent(), 1, decimals, keep_point) + exponent_text('e', x.exponent(), true);
}

inline std::string general_text(Decimal x, int precision, bool keep_zeros) {
  const int most = std::max(precision, 1);
  x.round(most);
  const int digits = keep_zeros ? most : std::max(x.length(), 1);
  if (x.exponent() < -4 || x.exponent() >= most) return scientific_text(x, digits - 1, keep_zeros);
  return fixed_text(x, std::max(digits - 1 - x.exponent(), 0), keep_zeros);
}

/// Without the `0x`. Without a precision, as many digits as it takes.
inline std::string hexadecimal_text(Unpacked x, std::optional<int> precision, bool keep_point) {
  constexpr std::string_view hex_digits = "0123456789abcdef";
  constexpr int all_digits = f64.fraction_bits / 4;
  const int kept = std::min(precision.value_or(all_digits), all_digits);
  const std::uint64_t rounded = round_to_units(x, x.exponent + 4 * (all_digits - kept), Rounding::nearest_even);

  std::string text;
  for (int i = kept; i >= 0; --i) text += hex_digits[rounded >> (4 * i) & 15];
  text.resize(
      precision ? static_cast<std::size_t>(*precision) + 1 : std::max<std::size_t>(text.find_last_not_of('0') + 1, 1),
      '0');
  if (text.size() > 1 || keep_point) text.insert(1, 1, '.');
  return text + exponent_text('p', x.significand == 0 ? 0 : x.exponent + f64.fraction_bits, false);
}

}  // namespace gpux::detail::host::ops
