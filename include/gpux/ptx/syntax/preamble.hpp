// Reads the directives with which a module opens, and `.file`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/ptx/syntax/cursor.hpp>
#include <gpux/ptx/syntax/literal.hpp>

namespace gpux::detail::ptx {

/// 78 for `.version 7.8`.
inline unsigned read_version(Cursor& cursor) {
  if (!cursor.accept(".version")) cursor.fail_expecting(".version, with which PTX opens");
  const std::string_view text = cursor.peek().text;
  const std::size_t point = std::min(text.find('.'), text.size());
  const std::uint64_t major = parse_digits(text.substr(0, point)).value_or(0);
  if (major == 0 || major > 999 || text.size() != point + 2 || !is_digit(text.back())) {
    cursor.fail_expecting("a version such as 8.0");
    return 0;
  }
  cursor.skip();
  return static_cast<unsigned>(major * 10) + static_cast<unsigned>(text.back() - '0');
}

/// Reads what follows `.address_size`.
inline void read_address_size(Cursor& cursor) {
  const Token size = cursor.peek();
  if (read_count(cursor, "an address size") != 64) {
    cursor.fail(size, "addresses must have 64 bits; compile for a 64-bit machine");
  }
}

/// Reads the rest of `.file 1 "name"`, with a directory before the name or a time and a size after it.
inline std::pair<std::uint32_t, std::string> read_file_directive(Cursor& cursor) {
  const auto number = static_cast<std::uint32_t>(read_count(cursor, "a file's number"));
  std::string path = read_string(cursor);
  if (cursor.at(Token::Kind::string)) {
    const std::string name = read_string(cursor);
    path = name.starts_with('/') || path.empty() ? name : concat(path, "/", name);
  }
  while (cursor.accept(',')) read_number(cursor);
  return {number, path};
}

}  // namespace gpux::detail::ptx
