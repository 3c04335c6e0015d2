// Makes any bytes UTF-8 text, for the formats that take nothing else.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gpux::detail {

/// The length of the character that `bytes` start with; 0 if they start with none.
constexpr std::size_t utf8_length(std::string_view bytes) {
  const auto byte = [bytes](std::size_t i) -> unsigned {
    return i < bytes.size() ? static_cast<unsigned char>(bytes[i]) : 0U;
  };
  if (byte(0) < 0x80) return bytes.empty() ? 0 : 1;
  if (byte(0) < 0xC2 || byte(0) > 0xF4) return 0;
  const std::size_t length = 2 + (byte(0) >= 0xE0 ? 1U : 0U) + (byte(0) >= 0xF0 ? 1U : 0U);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xC0U) != 0x80) return 0;
  }
  const unsigned start = (byte(0) << 8U) | byte(1);
  const bool is_overlong = (start >= 0xE080 && start < 0xE0A0) || (start >= 0xF080 && start < 0xF090);
  const bool is_surrogate = start >= 0xEDA0 && start < 0xEDC0;
  return is_overlong || is_surrogate || start >= 0xF490 ? 0 : length;
}

/// Each byte that is not part of a character becomes U+FFFD.
inline std::string valid_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const std::size_t length = utf8_length(bytes);
    text += length == 0 ? "\xEF\xBF\xBD" : bytes.substr(0, length);
    bytes.remove_prefix(length == 0 ? 1 : length);
  }
  return text;
}

}  // namespace gpux::detail
