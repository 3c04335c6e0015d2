// The state that the parts of the parser share: the module so far, and the function that is being read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/ptx/limits.hpp>
#include <gpux/ptx/module.hpp>
#include <gpux/ptx/parser/labels.hpp>
#include <gpux/ptx/parser/locations.hpp>
#include <gpux/ptx/parser/scopes.hpp>
#include <gpux/ptx/syntax/cursor.hpp>
#include <gpux/ptx/syntax/declaration.hpp>

namespace gpux::detail::ptx {

/// What a call must supply for one parameter or result.
struct Formal {
  Type type = Type::none;  ///< None for an array or a vector in `.param` space.
  std::uint64_t size = 0;

  /// Declared `name[]`, as what stands for `...` is.
  [[nodiscard]] bool is_open() const { return size == 0; }

  /// A caller may use any type of the right size.
  friend bool operator==(const Formal& a, const Formal& b) { return a.size == b.size; }
};

struct Prototype {
  std::vector<Formal> results;
  std::vector<Formal> parameters;

  friend bool operator==(const Prototype&, const Prototype&) = default;
};

/// A function that is being read.
struct Draft {
  Function function{};
  Labels labels{};
  std::vector<std::vector<std::uint32_t>> branch_tables{};  ///< Of tickets from `labels`.
  std::size_t branch_budget = 0;                            ///< How many more targets `brx.idx` may list.
  std::optional<std::uint32_t> carry{};
  Locations locations{};
  std::size_t formal_variables = 0;  ///< The function's first variables are its own results and parameters.

  [[nodiscard]] bool is_formal(const Operand& operand) const {
    return operand.kind == Operand::Kind::local_variable && operand.index < formal_variables;
  }
};

/// The scalars that a register is made of: a `.b128` is two `.b64`.
inline std::pair<Type, unsigned> scalars_of(const Specifiers& specifiers) {
  if (specifiers.type == Type::b128) return {Type::b64, 2 * specifiers.vector};
  return {specifiers.type, specifiers.vector};
}

inline Variable variable_of(const Declaration& declaration) {
  return {.name = std::string(declaration.name.text),
          .space = declaration.space,
          .type = declaration.type,
          .is_array = declaration.is_array() || declaration.vector > 1,
          .size = declaration.size(),
          .alignment = declaration.alignment,
          .line = declaration.name.line};
}

template <class Item>
std::uint32_t append(std::vector<Item>& items, Item item) {
  items.push_back(std::move(item));
  return static_cast<std::uint32_t>(items.size() - 1);
}

struct Context {
  explicit Context(const std::string& whole) : text(whole), cursor(whole.c_str()), scopes(whole.size()) {}

  std::string_view text;
  Cursor cursor;
  Module module;
  Scopes scopes;
  std::vector<Prototype> prototypes;
  std::vector<std::uint32_t> function_prototypes;  ///< For each of the module's functions, its place in `prototypes`.

  std::uint64_t largest_open_argument = 0;
  Draft draft;
  std::vector<Instruction> body;  ///< Of the draft. Its room serves one function after another.

  /// Where `piece`, which is a view of the text, begins.
  [[nodiscard]] std::uint32_t offset_of(std::string_view piece) const {
    return static_cast<std::uint32_t>(piece.data() - text.data());
  }

  [[nodiscard]] const Prototype& prototype_of(std::uint32_t function) const {
    return prototypes[function_prototypes[function]];
  }

  void declare(const Token& name, const Symbol& symbol) {
    if (!scopes.declare(name.text, symbol)) cursor.fail(name, quote(name.text) + " is already declared in this scope");
  }

  /// Returns the first of `count` new registers.
  std::uint32_t add_registers(Type type, unsigned count = 1) {
    std::vector<Type>& registers = draft.function.registers;
    const auto first = static_cast<std::uint32_t>(registers.size());
    if (first + count > limits::registers) {
      cursor.fail(cursor.peek(), concat("a function may use ", limits::registers, " registers at most"));
    }
    for (unsigned i = 0; i < count; ++i) registers.push_back(type);
    return first;
  }

  std::vector<Variable>& variables_of(Symbol::Kind kind) {
    return kind == Symbol::Kind::local_variable ? draft.function.variables : module.variables;
  }

  /// Registers, and the members of a family of variables, come to exist when they are first mentioned.
  Scopes::Match mention(const Token& name) {
    const Scopes::Match match = scopes.find(name.text);
    if (match.symbol && *match.index == Symbol::unused) create(match, name);
    return match;
  }

  void create(const Scopes::Match& match, const Token& name) {
    const Specifiers& specifiers = match.symbol->specifiers;
    if (match.symbol->kind == Symbol::Kind::reg) {
      const auto [type, count] = scalars_of(specifiers);
      *match.index = add_registers(type, count);
    } else if (match.symbol->kind != Symbol::Kind::opaque) {
      const Declaration member{specifiers, name, {}, {}, specifiers.element_size()};
      *match.index = append(variables_of(match.symbol->kind), variable_of(member));
    }
  }

  void fail_undeclared(const Token& name) { cursor.fail(name, quote(name.text) + " is not declared"); }

  void note_unknown(std::string what, const Token& where) {
    draft.function.unknown_forms.push_back({.what = std::move(what), .line = where.line});
  }
};

}  // namespace gpux::detail::ptx
