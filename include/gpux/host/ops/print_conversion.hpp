// One conversion of a `printf` format, such as `%-8.3f`: what it asks for, and the text that it makes of a value.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/host/ops/print_float.hpp>

namespace gpux::detail::host::ops {

/// Where C leaves the text open, it is that of glibc, to which the CUDA driver hands its conversions.
struct Conversion {
  std::string_view flags{};
  int width = 0;  ///< Negative to pad on the right.
  std::optional<int> precision{};
  unsigned integer_bits = 32;
  char letter = '\0';

  [[nodiscard]] std::string integer(Bits value) const {
    const Bits sign_bit = Bits{1} << (integer_bits - 1);
    const bool is_signed = letter == 'd' || letter == 'i';
    const bool negative = is_signed && (value & sign_bit) != 0;
    const Bits magnitude = (negative ? 0 - value : value) & (2 * sign_bit - 1);

    const bool is_hex = letter == 'x' || letter == 'X';
    std::string digits = digits_of(magnitude, is_hex ? 16 : radix());
    std::string prefix = is_signed ? sign(negative) : "";
    if (has('#') && is_hex && magnitude != 0) prefix += "0x";
    if (has('#') && letter == 'o' && !digits.starts_with('0')) digits.insert(0, 1, '0');
    return cased(number(prefix, digits, !precision));
  }

  [[nodiscard]] std::string pointer(Bits value) const {
    return value == 0 ? padded("(nil)") : number(sign(false) + "0x", digits_of(value, 16), !precision);
  }

  [[nodiscard]] std::string floating(Bits value) const {
    const std::string prefix = sign(f64.is_negative(value));
    if (!f64.is_finite(value)) return cased(padded(prefix + (f64.is_nan(value) ? "nan" : "inf")));
    const Unpacked x = unpack(f64, value);
    if (lower(letter) == 'a') return cased(number(prefix + "0x", hexadecimal_text(x, precision, has('#')), true));

    auto* write = general_text;
    if (lower(letter) == 'f') write = fixed_text;
    if (lower(letter) == 'e') write = scientific_text;
    return cased(number(prefix, write(Decimal(x), precision.value_or(6), has('#')), true));
  }

  [[nodiscard]] std::string padded(std::string text) const {
    text.insert(pads_right() ? text.size() : 0, room_beside(text.size()), ' ');
    return text;
  }

 private:
  static constexpr char lower(char c) { return static_cast<char>(c | ('a' - 'A')); }

  [[nodiscard]] bool has(char flag) const { return flags.find(flag) != std::string_view::npos; }
  [[nodiscard]] bool pads_right() const { return has('-') || width < 0; }
  [[nodiscard]] int radix() const { return letter == 'o' ? 8 : 10; }

  [[nodiscard]] std::size_t room_beside(std::size_t length) const {
    return std::max(static_cast<std::size_t>(width < 0 ? -width : width), length) - length;
  }

  [[nodiscard]] std::string sign(bool negative) const {
    if (negative) return "-";
    if (has('+')) return "+";
    return has(' ') ? " " : "";
  }

  [[nodiscard]] std::string digits_of(Bits magnitude, int base) const {
    std::array<char, 24> buffer{};
    char* const first = buffer.data();
    const std::string digits(first, magnitude == 0 ? first : std::to_chars(first, &buffer.back(), magnitude, base).ptr);
    const auto least = static_cast<std::size_t>(precision.value_or(1));
    return std::string(std::max(least, digits.size()) - digits.size(), '0') + digits;
  }

  [[nodiscard]] std::string number(std::string prefix, const std::string& digits, bool may_pad_with_zeros) const {
    if (may_pad_with_zeros && has('0') && !pads_right()) prefix.append(room_beside(prefix.size() + digits.size()), '0');
    return padded(prefix + digits);
  }

  [[nodiscard]] std::string cased(std::string text) const {
    if (letter == lower(letter)) return text;
    for (char& c : text) {
      if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
    }
    return text;
  }
};

}  // namespace gpux::detail::host::ops
