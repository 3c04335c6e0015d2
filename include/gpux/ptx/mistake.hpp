// Words a reader's first mistake as an error that says where it is.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include <gpux/core/message.hpp>
#include <gpux/ptx/origins.hpp>
#include <gpux/ptx/syntax/cursor.hpp>

namespace gpux::detail::ptx {

/// Counts characters, not bytes, from 1.
inline std::size_t column_of(std::size_t offset, std::string_view text) {
  std::string_view before = text.substr(0, offset);
  before.remove_prefix(before.rfind('\n') + 1);
  const auto opens_character = [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; };
  return 1 + static_cast<std::size_t>(std::ranges::count_if(before, opens_character));
}

/// An `Errc::compile_failed` that reads "name:line:column: cause". The mistake's token is a view of `text`.
[[gnu::cold]] inline Error error_at(const Mistake& mistake, std::string_view text, std::string_view name) {
  const auto offset = static_cast<std::size_t>(mistake.where.text.data() - text.data());
  return failure(Errc::compile_failed, Origins(text).place(name, mistake.where.line).to_string(), ':',
                 column_of(offset, text), ": ", mistake.cause);
}

}  // namespace gpux::detail::ptx
