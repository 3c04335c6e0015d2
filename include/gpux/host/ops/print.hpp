// Device `printf`: reads a format and its packed arguments from a thread's memory, and makes the text.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <gpux/host/ops/operation.hpp>
#include <gpux/host/ops/print_conversion.hpp>
#include <gpux/ptx/type.hpp>

namespace gpux::detail::host::ops {

/// Strings, widths and precisions are cut to this, which is the size of the GPU's whole buffer for output.
inline constexpr int longest_printed_field = 1 << 20;

/// CUDA's limit. Conversions that would need more are printed as they are written.
inline constexpr int most_printed_arguments = 32;

/// The text at a generic address, up to its NUL or `limit` characters.
inline std::string read_string(Memory& memory, unsigned lane, std::uint64_t address,
                               int limit = longest_printed_field) {
  std::string text;
  for (int i = 0; i < limit; ++i) {
    std::byte character{};
    memory.read({lane, ptx::Space::generic, address++, 1}, {&character, 1});
    if (character == std::byte{0}) break;
    text += static_cast<char>(character);
  }
  return text;
}

/// Works through one format. The GPU prints garbage for `.*` and for the lengths `hh`, `j`, `z`, `t` and `L`, and
/// leaves their arguments out of its count; here they have their meaning in C, and are left out likewise.
class Printer {
 public:
  Printer(Memory& memory, unsigned lane, std::string_view format, std::uint64_t arguments)
      : memory_(memory), lane_(lane), format_(format), arguments_(arguments) {}

  /// Returns the count of arguments.
  int print(std::string& out) {
    while (true) {
      out += take(format_.find('%'));
      if (format_.empty()) return counted_;
      out += convert();
    }
  }

 private:
  std::string_view take(std::size_t count) {
    const std::string_view taken = format_.substr(0, count);
    format_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view take_any_of(std::string_view characters) { return take(format_.find_first_not_of(characters)); }
  bool accept(char character) { return format_.starts_with(character) && !take(1).empty(); }
  std::string_view take_amount() { return format_.starts_with('*') ? take(1) : take_any_of("0123456789"); }

  std::string_view take_length() {
    if (format_.starts_with("hh") || format_.starts_with("ll")) return take(2);
    return take(format_.substr(0, 1).find_first_of("hljztL") == 0 ? 1 : 0);
  }

  /// Each is aligned to its size.
  Bits next_argument(unsigned bytes) {
    offset_ = (offset_ + bytes - 1) / bytes * bytes;
    Bits value = 0;
    memory_.read({lane_, ptx::Space::generic, arguments_ + offset_, 1},
                 std::as_writable_bytes(std::span(&value, 1)).first(bytes));
    offset_ += bytes;
    ++taken_;
    return value;
  }

  int value_of(std::string_view amount) {
    if (amount == "*") {
      return std::clamp(static_cast<std::int32_t>(next_argument(4)), -longest_printed_field, longest_printed_field);
    }
    int value = 0;
    for (const char digit : amount) value = std::min(value * 10 + (digit - '0'), longest_printed_field);
    return value;
  }

  static unsigned integer_bits(std::string_view length) {
    if (length.empty()) return 32;
    if (length == "hh") return 8;
    return length == "h" ? 16 : 64;
  }

  /// Takes the conversion at the front of the format.
  std::string convert() {
    const std::string_view start = format_;
    take(1);
    const std::string_view flags = take_any_of("-+ #0");
    const std::string_view width = take_amount();
    const bool has_precision = accept('.');
    const std::string_view precision = has_precision ? take_amount() : "";
    const std::string_view head = start.substr(0, start.size() - format_.size());
    const std::string_view length = take_length();

    if (accept('%')) return "%";
    if (format_.substr(0, 1).find_first_of("diuoxXcspnfFeEgGaA") != 0) return std::string(head);
    const int needed = 1 + (width == "*" ? 1 : 0) + (precision == "*" ? 1 : 0);
    if (taken_ + needed > most_printed_arguments) return std::string(head).append(length);

    Conversion conversion{flags, value_of(width), std::nullopt, integer_bits(length), take(1).front()};
    if (const int value = value_of(precision); has_precision && value >= 0) conversion.precision = value;
    if (precision != "*" && (length.empty() || length == "h" || length.starts_with('l'))) counted_ += needed;
    return text_of(conversion);
  }

  std::string text_of(const Conversion& conversion) {
    switch (conversion.letter) {
      case 'd':
      case 'i':
      case 'u':
      case 'o':
      case 'x':
      case 'X': return conversion.integer(next_argument(conversion.integer_bits == 64 ? 8 : 4));
      case 'c': return conversion.padded({static_cast<char>(next_argument(4))});
      case 's': return conversion.padded(string_at(next_argument(8), conversion.precision));
      case 'p': return conversion.pointer(next_argument(8));
      case 'n': next_argument(8); return "";  // Nothing is written to the thread's memory.
      default: return conversion.floating(next_argument(8));
    }
  }

  std::string string_at(std::uint64_t address, std::optional<int> precision) {
    constexpr std::string_view null = "(null)";
    const int limit = precision.value_or(longest_printed_field);
    if (address != 0) return read_string(memory_, lane_, address, limit);
    return std::string(static_cast<std::size_t>(limit) >= null.size() ? null : "");
  }

  Memory& memory_;
  unsigned lane_;
  std::string_view format_;  ///< What is left of it.
  std::uint64_t arguments_;
  std::uint64_t offset_ = 0;
  int taken_ = 0;
  int counted_ = 0;
};

/// `vprintf`, with generic addresses. Appends to `out`, and returns the count of arguments, or -1 for a null format.
inline int print_formatted(Memory& memory, unsigned lane, std::uint64_t format, std::uint64_t arguments,
                           std::string& out) {
  if (format == 0) return -1;
  const std::string text = read_string(memory, lane, format);
  return Printer(memory, lane, text, arguments).print(out);
}

}  // namespace gpux::detail::host::ops
