// Links PTX modules into one, which the host backend and a driver both load.
#pragma once

#include <deque>
#include <span>
#include <string>

#include <gpux/core/default_float_mode.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/ptx/linker/outline.hpp>
#include <gpux/ptx/linker/symbols.hpp>
#include <gpux/ptx/linker/writer.hpp>
#include <gpux/ptx/mistake.hpp>
#include <gpux/ptx/text.hpp>

namespace gpux::detail::ptx {

struct Unit {
  std::string name;  ///< Stands for it in messages, also in those about the linked text.
  std::string text;  ///< Saved in any way that `decode` takes.
};

/// A `.visible` definition beats the largest `.common` one, and that the first `.weak` one. A private name that is
/// taken gets a suffix such as `$2`. Line information is kept, and the rest of the debug information is not.
inline Expected<std::string> link(std::span<const Unit> units) {
  if (units.empty()) return failure(Errc::invalid_argument, "there is nothing to link");
  const DefaultFloatMode mode;
  std::deque<linker::Input> inputs;
  for (const Unit& unit : units) {
    linker::Input& input = inputs.emplace_back(linker::Input{unit.name, decode(unit.text)});
    input.origins = Origins(input.text);
    Cursor cursor(input.text.c_str());
    input.outline = linker::OutlineReader(cursor).read();
    if (cursor.failed()) return error_at(*cursor.mistake(), input.text, unit.name);
  }
  linker::SymbolTable table;
  GPUX_TRY(table.resolve(inputs));
  return linker::Writer(inputs, table.symbols()).write();
}

}  // namespace gpux::detail::ptx
