// Finds a name that two parts of a link define. nvJitLink would print that, and then report success.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <gpux/compile/binary/elf.hpp>
#include <gpux/compile/text.hpp>
#include <gpux/compile/unit.hpp>
#include <gpux/core/demangled.hpp>
#include <gpux/ptx/linker/outline.hpp>

namespace gpux::detail::compile {

/// What PTX or a cubin defines for others, and not weakly. Judging what cannot be read is left to the linker.
inline Words exported_names(const Unit& part) {
  Words names;
  if (part.format == Format::ptx) {
    ptx::Cursor cursor(part.bytes.c_str());
    for (const ptx::linker::Item& item : ptx::linker::OutlineReader(cursor).read().items) {
      if (item.is_definition && item.linkage == ptx::Linkage::visible) names.emplace_back(item.name.text);
    }
    return names;
  }
  if (part.format != Format::cubin) return names;
  const Expected<binary::Elf> elf = binary::Elf::read(part.bytes, "cubin");
  if (!elf) return names;
  const Expected<std::vector<binary::Elf::Symbol>> symbols = elf->symbols();
  if (!symbols) return names;
  for (const binary::Elf::Symbol& symbol : *symbols) {
    if (symbol.is_global && symbol.section != nullptr) names.emplace_back(symbol.name);
  }
  return names;
}

inline Status check_duplicates(const std::vector<Unit>& parts) {
  std::map<std::string, const Unit*> owners;
  for (const Unit& part : parts) {
    for (const std::string& name : exported_names(part)) {
      const Unit* owner = owners.emplace(name, &part).first->second;
      if (owner == &part) continue;
      return failure(Errc::compile_failed, part.name, ": multiple definition of ", demangled(name), ", which ",
                     owner->name, " defines too; remove one, or make them static or inline");
    }
  }
  return {};
}

}  // namespace gpux::detail::compile
