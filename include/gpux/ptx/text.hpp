// Makes PTX text independent of how its file was saved.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gpux::detail::ptx {

inline void append_utf8(std::string& text, char32_t code_point) {
  if (code_point < 0x80) {
    text += static_cast<char>(code_point);
    return;
  }
  const unsigned continuations = 1U + unsigned{code_point >= 0x800} + unsigned{code_point >= 0x10000};
  text += static_cast<char>((0xFF80U >> continuations) | (code_point >> (6 * continuations)));
  for (unsigned left = continuations; left-- > 0;) {
    text += static_cast<char>(0x80U | ((code_point >> (6 * left)) & 0x3FU));
  }
}

inline std::string utf16_to_utf8(std::string_view bytes, bool is_big_endian) {
  const std::size_t units = bytes.size() / 2;
  const auto unit = [&](std::size_t i) -> char32_t {
    const unsigned first = static_cast<unsigned char>(bytes[2 * i]);
    const unsigned second = static_cast<unsigned char>(bytes[(2 * i) + 1]);
    return is_big_endian ? (first << 8U) | second : (second << 8U) | first;
  };
  std::string text;
  text.reserve(units);
  for (std::size_t i = 0; i < units; ++i) {
    char32_t code_point = unit(i);
    if ((code_point & 0xFC00U) == 0xD800 && i + 1 < units && (unit(i + 1) & 0xFC00U) == 0xDC00) {
      code_point = 0x10000 + ((code_point & 0x3FFU) << 10U) + (unit(++i) & 0x3FFU);
    }
    append_utf8(text, (code_point & ~0x7FFU) == 0xD800 ? U'\uFFFD' : code_point);
  }
  return text;
}

/// CRLF and a lone CR each become LF.
inline void unify_line_ends(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t i = kept; i < text.size(); ++i) {
    const bool is_return = text[i] == '\r';
    if (!is_return || text[i + 1] != '\n') text[kept++] = is_return ? '\n' : text[i];
  }
  text.resize(kept);
}

/// `text` as UTF-8 with LF line ends, no byte-order mark and no NUL. Line numbers do not change.
inline std::string decode(std::string text) {
  // PTX opens with an ASCII character, which gives UTF-16 away even without a byte-order mark.
  if (text.size() >= 2) {
    const bool is_big_endian = text.starts_with("\xFE\xFF") || text[0] == '\0';
    if (is_big_endian || text.starts_with("\xFF\xFE") || text[1] == '\0') text = utf16_to_utf8(text, is_big_endian);
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  text.resize(text.find_last_not_of('\0') + 1);
  // A driver would silently drop whatever follows a NUL.
  for (std::size_t at = text.find('\0'); at != std::string::npos; at = text.find('\0', at)) text[at] = ' ';
  unify_line_ends(text);
  return text;
}

/// `text` as every driver accepts it: decoded, and with `?` for each byte outside ASCII, which valid PTX has only in
/// comments and strings. Line numbers do not change.
inline std::string normalize(std::string_view text) {
  std::string ascii = decode(std::string(text));
  for (char& byte : ascii) {
    if (static_cast<unsigned char>(byte) >= 0x80) byte = '?';
  }
  return ascii;
}

}  // namespace gpux::detail::ptx
