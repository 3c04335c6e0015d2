// Turns PTX text into a verified module.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <gpux/core/default_float_mode.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/message.hpp>
#include <gpux/ptx/limits.hpp>
#include <gpux/ptx/mistake.hpp>
#include <gpux/ptx/module.hpp>
#include <gpux/ptx/parser/context.hpp>
#include <gpux/ptx/parser/module_reader.hpp>
#include <gpux/ptx/text.hpp>

namespace gpux::detail::ptx {

/// `text` may be saved in any way that `decode` takes. An error is an `Errc::compile_failed` that reads
/// "name:line:column: cause".
inline Expected<Module> parse(std::string text, std::string_view name) {
  if (text.size() > limits::text_bytes) {
    return failure(Errc::compile_failed, name, ":1:1: the text has ", counted(text.size(), "byte"), "; the limit is ",
                   limits::text_bytes);
  }
  text = decode(std::move(text));
  const Forks::Delay delay = Forks::delay();  // The first text builds the table of forms.
  const DefaultFloatMode mode;
  Context context(text);
  ModuleReader(context).read();
  if (context.cursor.failed()) return error_at(*context.cursor.mistake(), text, name);
  context.module.origins = Origins(text);
  context.module.text = std::move(text);
  return std::move(context.module);
}

}  // namespace gpux::detail::ptx
