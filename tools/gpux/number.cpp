#include "number.hpp"

#include <bit>
#include <cctype>
#include <cerrno>
#include <cfenv>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <optional>
#include <string>

#include <gpux/core/size.hpp>
#include <gpux/host/ops/float_format.hpp>

#include "refuse.hpp"

namespace gpux::command {
namespace {

namespace ops = detail::host::ops;

Error bad_number(std::string_view text, const auto&... why) { return refuse("'", text, "' ", why...); }

struct Integer {
  bool negative = false;
  std::optional<std::uint64_t> magnitude;  ///< Empty if it needs more than 64 bits.
};

Expected<Integer> parse_integer(std::string_view text) {
  std::string_view digits = text;
  if (digits.starts_with('-') || digits.starts_with('+')) digits.remove_prefix(1);
  const bool hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
  if (hexadecimal) digits.remove_prefix(2);

  std::uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), magnitude, hexadecimal ? 16 : 10);
  if (error == std::errc::invalid_argument || end != digits.end()) {
    return bad_number(text, "is not a whole number; write one like 42 or 0x2a");
  }
  if (error == std::errc::result_out_of_range) return Integer{};
  return Integer{text.starts_with('-') && magnitude != 0, magnitude};
}

Expected<std::uint64_t> parse_signed(std::string_view text, std::uint64_t most) {
  GPUX_TRY(const Integer value, parse_integer(text));
  if (!value.magnitude || *value.magnitude > (value.negative ? most + 1 : most)) {
    return bad_number(text, "is outside the range -", most + 1, " to ", most);
  }
  return value.negative ? 0 - *value.magnitude : *value.magnitude;
}

struct Double {
  std::uint64_t bits = 0;
  bool is_whole_text = false;
  bool is_beyond_range = false;
};

Double parse_double(const std::string& text, int rounding) {
  const int previous = std::fegetround();
  std::fesetround(rounding);
  char* end = nullptr;
  errno = 0;
  const double value = std::strtod(text.c_str(), &end);
  const Double result{std::bit_cast<std::uint64_t>(value), end == text.c_str() + text.size(), errno == ERANGE};
  std::fesetround(previous);
  return result;
}

/// Of the doubles on either side of `text`, the one whose last bit is set. Rounding that to a narrower format gives
/// what rounding `text` would; the nearest double does not always.
std::uint64_t round_to_odd(const std::string& text) {
  const std::uint64_t below = parse_double(text, FE_DOWNWARD).bits;
  return (below & 1) != 0 ? below : parse_double(text, FE_UPWARD).bits;
}

Expected<std::uint64_t> parse_float(const ElementType& type, const std::string& text) {
  const Double nearest = parse_double(text, FE_TONEAREST);
  if (text.empty() || std::isspace(static_cast<unsigned char>(text.front())) != 0 || !nearest.is_whole_text) {
    return bad_number(text, "is not a number; write one like 2.5, -1e-3, 0x1.8p1, inf or nan");
  }
  if (text.find_first_of("xX") != std::string::npos && text.find_first_of("pP") == std::string::npos) {
    return bad_number(text,
                      "could be a value or its bits; give a value an exponent (0x1.8p1), or pass bits as bytes:HEX");
  }

  const ops::FloatFormat format = ops::format_of(type.ptx);
  if (ops::f64.is_nan(nearest.bits)) {
    return format.zero(ops::f64.is_negative(nearest.bits)) | format.infinity_bits() | format.quiet_bit();
  }
  const std::uint64_t bits = format == ops::f64 ? nearest.bits : ops::convert(format, ops::f64, round_to_odd(text));
  if (format.is_infinite(bits) && (ops::f64.is_finite(nearest.bits) || nearest.is_beyond_range)) {
    return bad_number(text, "is outside the range of ", type.name, "; for infinity, write inf");
  }
  return bits;
}

}  // namespace

Expected<std::uint64_t> parse_count(std::string_view text, std::uint64_t least, std::uint64_t most) {
  GPUX_TRY(const Integer value, parse_integer(text));
  if (!value.magnitude || value.negative || *value.magnitude < least || *value.magnitude > most) {
    return bad_number(text, "is outside the range ", least, " to ", most);
  }
  return *value.magnitude;
}

Expected<std::uint64_t> parse_size(std::string_view text) {
  if (const std::uint64_t bytes = detail::size_in(text).value_or(0); bytes != 0) return bytes;
  return bad_number(text, "is no size above 0; write bytes, or the like of 512M or 2GiB");
}

Expected<std::uint64_t> parse_bits(const ElementType& type, std::string_view text) {
  if (is_float(type.ptx)) return parse_float(type, std::string(text));
  const std::uint64_t all_ones = std::numeric_limits<std::uint64_t>::max() >> (64 - bits_of(type.ptx));
  return is_signed(type.ptx) ? parse_signed(text, all_ones >> 1) : parse_count(text, 0, all_ones);
}

}  // namespace gpux::command
