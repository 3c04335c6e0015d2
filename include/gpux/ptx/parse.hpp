// Turns PTX text into a verified module.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/core/default_float_mode.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/ptx/limits.hpp>
#include <gpux/ptx/module.hpp>
#include <gpux/ptx/parser/context.hpp>
#include <gpux/ptx/parser/module_reader.hpp>
#include <gpux/ptx/text.hpp>

namespace gpux::detail::ptx {

/// Counts characters, not bytes, from 1.
inline std::size_t column_of(std::size_t offset, std::string_view text) {
  std::string_view before = text.substr(0, offset);
  before.remove_prefix(before.rfind('\n') + 1);
  const auto opens_character = [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; };
  return 1 + static_cast<std::size_t>(std::ranges::count_if(before, opens_character));
}

/// `text` may be saved in any way that `decode` takes. An error is an `Errc::compile_failed` that reads
/// "name:line:column: cause".
inline Expected<Module> parse(std::string text, std::string_view name) {
  if (text.size() > limits::text_bytes) {
    return failure(Errc::compile_failed, name, ":1:1: the text has ", counted(text.size(), "byte"), "; the limit is ",
                   limits::text_bytes);
  }
  text = decode(std::move(text));
  const DefaultFloatMode mode;
  Context context(text);
  ModuleReader(context).read();
  if (const auto& mistake = context.cursor.mistake()) {
    return failure(Errc::compile_failed, name, ":", mistake->where.line, ":",
                   column_of(context.offset_of(mistake->where.text), text), ": ", mistake->cause);
  }
  context.module.text = std::move(text);
  return std::move(context.module);
}

}  // namespace gpux::detail::ptx
