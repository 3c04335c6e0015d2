// Decides what each name of each module stands for, as a linker of object files does.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/core/demangled.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/ptx/linker/outline.hpp>
#include <gpux/ptx/origins.hpp>

namespace gpux::detail::ptx::linker {

struct Symbol;

/// One of the modules. It is never moved, since its outline is a view of its text.
struct Input {
  std::string_view name;
  std::string text;
  Origins origins{};
  Outline outline{};
  std::map<std::string_view, Symbol*> symbols{};

  [[nodiscard]] Place place(std::uint32_t line) const { return origins.place(name, line); }
};

struct Symbol {
  std::string name;  ///< In the output.
  const Input* input = nullptr;
  const Item* item = nullptr;   ///< The definition that won, or else a declaration.
  std::uint32_t alignment = 1;  ///< The largest that any module asks for.
  std::vector<const Symbol*> uses{};
  std::vector<Symbol*> users{};
  bool is_dropped = false;

  [[nodiscard]] std::string place() const { return input->place(item->name.line).to_string(); }
};

/// Such as "a function that takes (4, 8) bytes and returns (4) bytes": all that two declarations must agree on.
inline std::string shape_of(const Item& item) {
  if (item.kind == Item::Kind::variable) {
    return concat("a .", name_of(item.variable.space), " variable",
                  item.size != 0 ? " of " + counted(item.size, "byte") : "");
  }
  const auto sizes = [](const std::vector<Declaration>& parameters) {
    std::string text;
    for (const Declaration& parameter : parameters) {
      text += concat(text.empty() ? "" : ", ", parameter.is_register ? ".reg " : "", parameter.size());
    }
    return '(' + text + ") bytes";
  };
  return concat(item.kind == Item::Kind::kernel ? "a kernel" : "a function", " that takes ",
                sizes(item.header.parameters),
                item.header.results.empty() ? "" : " and returns " + sizes(item.header.results));
}

inline bool agree(const Item& a, const Item& b) {
  if (a.kind != Item::Kind::variable || b.kind != a.kind) return shape_of(a) == shape_of(b);
  // As in C, a tentative definition fits into any that is as large.
  const auto fits_in = [](const Item& part, const Item& whole) {
    return part.size == 0 || (part.linkage == Linkage::common && part.size <= whole.size);
  };
  return a.variable.space == b.variable.space && (a.size == b.size || fits_in(a, b) || fits_in(b, a));
}

/// The strongest item of a name is kept.
inline std::pair<int, std::uint64_t> strength_of(const Item& item) {
  if (!item.is_definition) return {0, item.size};
  if (item.linkage == Linkage::weak) return {1, item.size};
  return {item.linkage == Linkage::common ? 2 : 3, item.size};
}

/// Whether the driver, the host backend or the launch supplies it.
inline bool comes_from_outside(const Item& item) {
  if (item.kind == Item::Kind::variable) return item.variable.space == Space::shared;
  constexpr std::array<std::string_view, 6> system_calls{"vprintf", "vfprintf",     "malloc",
                                                         "free",    "__assertfail", "__profile"};
  return std::ranges::find(system_calls, item.name.text) != system_calls.end() ||
         item.name.text.starts_with("__cuda_syscall");
}

class SymbolTable {
 public:
  Status resolve(std::deque<Input>& inputs) {
    for (Input& input : inputs) GPUX_TRY(add(input));
    name_private_symbols();
    find_uses();
    return drop_what_is_incomplete();
  }

  /// In the order of their first mention.
  [[nodiscard]] const std::deque<Symbol>& symbols() const { return symbols_; }

 private:
  Status add(Input& input) {
    // A module may declare a name as .extern, or with no linkage, and then define it: the definition decides.
    std::map<std::string_view, Linkage> linkages;
    for (const Item& item : input.outline.items) {
      if (item.is_definition) linkages.emplace(item.name.text, item.linkage);
    }
    for (const Item& item : input.outline.items) {
      const auto defined = linkages.find(item.name.text);
      const bool is_private = defined != linkages.end() && defined->second == Linkage::internal;
      Symbol*& symbol = (is_private ? input.symbols : shared_)[item.name.text];
      if (symbol == nullptr) {
        symbol = &symbols_.emplace_back(Symbol{std::string(item.name.text), &input, &item});
      } else {
        GPUX_TRY(merge(*symbol, input, item));
      }
      symbol->alignment = std::max(symbol->alignment, item.variable.alignment);
      input.symbols[item.name.text] = symbol;
    }
    return {};
  }

  static Status merge(Symbol& symbol, const Input& input, const Item& item) {
    const auto place = [&] { return input.place(item.name.line).to_string(); };
    const auto is_strong = [](const Item& candidate) { return strength_of(candidate).first == 3; };
    if (is_strong(*symbol.item) && is_strong(item)) {
      return failure(Errc::compile_failed, place(), ": multiple definition of ", demangled(symbol.name), ", which ",
                     symbol.place(), " defines too; remove one, or make them static or inline");
    }
    if (!agree(*symbol.item, item)) {
      return failure(Errc::compile_failed, place(), ": ", demangled(symbol.name), " is ", shape_of(item), ", but at ",
                     symbol.place(), " it is ", shape_of(*symbol.item));
    }
    if (strength_of(item) > strength_of(*symbol.item)) {
      symbol.input = &input;
      symbol.item = &item;
    }
    return {};
  }

  /// The first keeps its name, unless a visible symbol has it.
  void name_private_symbols() {
    std::set<std::string, std::less<>> written;
    for (const Symbol& symbol : symbols_) written.insert(symbol.name);
    std::set<std::string_view> kept;
    for (Symbol& symbol : symbols_) {
      const std::string_view name = symbol.item->name.text;
      const auto visible = shared_.find(name);
      if (visible != shared_.end() ? visible->second == &symbol : kept.insert(name).second) continue;
      for (unsigned number = 2; !written.insert(symbol.name).second; ++number) symbol.name = concat(name, '$', number);
    }
  }

  void find_uses() {
    for (Symbol& symbol : symbols_) {
      if (!symbol.item->is_definition) continue;
      std::set<const Symbol*> noted;
      for (const std::string_view& name : symbol.item->passage.references) {
        const auto used = symbol.input->symbols.find(name);
        if (used == symbol.input->symbols.end() || name.data() == symbol.item->name.text.data()) continue;
        if (!noted.insert(used->second).second) continue;
        symbol.uses.push_back(used->second);
        used->second->users.push_back(&symbol);
      }
    }
  }

  /// As with nvlink, a function may call one that is missing, so long as no kernel or variable leads to it.
  Status drop_what_is_incomplete() {
    for (Symbol& missing : symbols_) {
      if (missing.item->is_definition || comes_from_outside(*missing.item)) continue;
      missing.is_dropped = true;
      for (std::vector<Symbol*> pending = missing.users; !pending.empty();) {
        Symbol& user = *pending.back();
        pending.pop_back();
        if (user.item->kind != Item::Kind::function) {
          return failure(Errc::compile_failed, missing.place(), ": undefined reference to ", demangled(missing.name),
                         ", which ", demangled(user.name), " needs; link a source that defines it", hint_for(missing));
        }
        if (!std::exchange(user.is_dropped, true)) pending.insert(pending.end(), user.users.begin(), user.users.end());
      }
    }
    return {};
  }

  [[nodiscard]] std::string hint_for(const Symbol& missing) const {
    for (const Symbol& other : symbols_) {
      if (other.item->is_definition && other.item->name.text == missing.name) {
        return concat(" visibly: the one at ", other.place(), " is static, or was compiled without -rdc=true");
      }
    }
    return "";
  }

  std::deque<Symbol> symbols_;
  std::map<std::string_view, Symbol*> shared_;  // Those that are not private to a module.
};

}  // namespace gpux::detail::ptx::linker
