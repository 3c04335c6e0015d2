// Reads PTX's literals: integers in four bases, floats in decimal or as bits, and strings.
#pragma once

#include <bit>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include <gpux/ptx/syntax/cursor.hpp>

namespace gpux::detail::ptx {

/// A number as PTX computes with it, before an instruction or a variable gives it a type.
struct Constant {
  enum class Kind : std::uint8_t { signed_integer, unsigned_integer, f32, f64 };

  Kind kind = Kind::signed_integer;
  std::uint64_t bits = 0;

  [[nodiscard]] bool is_integer() const { return kind == Kind::signed_integer || kind == Kind::unsigned_integer; }
};

/// The value of `digits`, if that is all they are and it fits.
template <int base = 10>
std::optional<std::uint64_t> parse_digits(std::string_view digits) {
  std::uint64_t value = 0;
  const char* const first = digits.data();
  const char* const last = first + digits.size();
  const auto [stop, error] = std::from_chars(first, last, value, base);
  return error == std::errc{} && stop == last ? std::optional(value) : std::nullopt;
}

template <int base>
std::optional<Constant> parse_integer(std::string_view digits) {
  const bool has_suffix = digits.ends_with('U');
  const auto value = parse_digits<base>(digits.substr(0, digits.size() - (has_suffix ? 1 : 0)));
  if (!value) return std::nullopt;
  const bool is_unsigned = has_suffix || *value > INT64_MAX;
  return Constant{is_unsigned ? Constant::Kind::unsigned_integer : Constant::Kind::signed_integer, *value};
}

inline std::optional<Constant> parse_float_bits(std::string_view digits, Constant::Kind kind) {
  const auto bits = parse_digits<16>(digits);
  if (!bits || digits.size() != (kind == Constant::Kind::f32 ? 8U : 16U)) return std::nullopt;
  return Constant{kind, *bits};
}

/// Independent of the locale. Correctly rounded in the default floating-point environment.
inline std::optional<Constant> parse_decimal_float(std::string_view text) {
  double value = 0;
  const char* const first = text.data();
  const char* const last = first + text.size();
  const auto [stop, error] = std::from_chars(first, last, value);
  if (error != std::errc{} || stop != last) return std::nullopt;
  return Constant{Constant::Kind::f64, std::bit_cast<std::uint64_t>(value)};
}

inline std::optional<Constant> parse_number(std::string_view text) {
  if (text == warp_size_name) return Constant{Constant::Kind::signed_integer, 32};
  if (text.size() > 2 && text.front() == '0') {
    switch (text[1] | ('a' ^ 'A')) {
      case 'x': return parse_integer<16>(text.substr(2));
      case 'b': return parse_integer<2>(text.substr(2));
      case 'f': return parse_float_bits(text.substr(2), Constant::Kind::f32);
      case 'd': return parse_float_bits(text.substr(2), Constant::Kind::f64);
      default: break;
    }
  }
  if (const auto integer = text.starts_with('0') ? parse_integer<8>(text) : parse_integer<10>(text)) return integer;
  return text.find_first_of(".eE") == std::string_view::npos ? std::nullopt : parse_decimal_float(text);
}

inline Constant read_number(Cursor& cursor) {
  const Token token = cursor.expect(Token::Kind::number, "a number");
  const auto number = parse_number(token.text);
  if (!number) cursor.fail(token, quote(token.text) + " is not a number that fits in 64 bits");
  return number.value_or(Constant{});
}

/// Reads an integer literal of at most `largest`, where `what` is such as "a line number".
inline std::uint64_t read_count(Cursor& cursor, std::string_view what, std::uint64_t largest = UINT32_MAX) {
  const Token token = cursor.peek();
  if (!cursor.at(Token::Kind::number)) cursor.fail_expecting(what);
  const Constant number = read_number(cursor);
  if (!number.is_integer()) cursor.fail(token, concat("expected ", what, ", found ", describe(token)));
  if (number.bits > largest) {
    cursor.fail(token, concat(token.text, " is too large for ", what, "; the limit is ", largest));
  }
  return cursor.failed() ? 0 : number.bits;
}

/// Undoes the escapes that compilers write in file names: `\\`, `\"` and octal bytes. Any other backslash is part of
/// a Windows path.
inline std::string read_string(Cursor& cursor) {
  const std::string_view quoted = cursor.expect(Token::Kind::string, "a string").text;
  std::string text;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    const bool is_escape = quoted[i] == '\\';
    const auto octal = is_escape ? parse_digits<8>(quoted.substr(i + 1, 3)) : std::nullopt;
    if (octal && *octal >= 0x80 && *octal <= 0xFF) {
      text += static_cast<char>(*octal);
      i += 3;
      continue;
    }
    if (is_escape && (quoted[i + 1] == '\\' || quoted[i + 1] == '"')) ++i;
    text += quoted[i];
  }
  return text;
}

}  // namespace gpux::detail::ptx
