// Writes text as a JSON string.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <gpux/core/utf8.hpp>

namespace gpux::detail {

/// Valid JSON, on one line, for any bytes: one that is not part of UTF-8 text becomes U+FFFD.
inline std::string json_string(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string json = "\"";
  while (!bytes.empty()) {
    const std::size_t length = utf8_length(bytes);
    const unsigned code = static_cast<unsigned char>(bytes.front());
    if (length == 0) {
      json += "\\ufffd";
    } else if (code < ' ') {
      json.append("\\u00").append({digits[code >> 4U], digits[code & 15U]});
    } else {
      json.append(code == '"' || code == '\\' ? "\\" : "").append(bytes.substr(0, length));
    }
    bytes.remove_prefix(length == 0 ? 1 : length);
  }
  return json + '"';
}

}  // namespace gpux::detail
