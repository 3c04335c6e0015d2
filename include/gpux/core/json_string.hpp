// Writes text as a JSON string.
#pragma once

#include <string>
#include <string_view>

#include <gpux/core/utf8.hpp>

namespace gpux::detail {

/// Valid JSON, on one line, for any bytes: one that is not part of UTF-8 text becomes U+FFFD.
inline std::string json_string(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string json = "\"";
  for (const char each : valid_utf8(bytes)) {
    const unsigned code = static_cast<unsigned char>(each);
    if (code < ' ') {
      json.append("\\u00").append({digits[code >> 4U], digits[code & 15U]});
    } else {
      json.append(each == '"' || each == '\\' ? "\\" : "").push_back(each);
    }
  }
  return json + '"';
}

}  // namespace gpux::detail
