// Reads an instruction's operands as they are written, before a form says what they should be.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/ptx/isa/operand_rules.hpp>
#include <gpux/ptx/isa/word.hpp>
#include <gpux/ptx/parser/context.hpp>
#include <gpux/ptx/syntax/expression.hpp>

namespace gpux::detail::ptx {

/// One scalar as it is written. A name that is not declared is taken for a label.
struct Term {
  static constexpr std::uint32_t no_subscript = UINT32_MAX;

  Token token{};
  Operand operand{};
  Type type = Type::none;  ///< Of a register, special or not.
  Constant::Kind constant_kind = Constant::Kind::signed_integer;
  char sign = '\0';                        ///< `!` or `-`
  bool has_offset = false;                 ///< Is written `variable+4` or `variable[1]`.
  std::uint32_t subscript = no_subscript;  ///< The register `i` of `array[i+1]`; the operand's value is then the 1.
  const Symbol* symbol = nullptr;

  [[nodiscard]] bool has_subscript() const { return subscript != no_subscript; }
  [[nodiscard]] Constant constant() const { return {constant_kind, operand.value}; }
};

/// What stands between two commas.
struct Argument {
  enum class Shape : std::uint8_t { scalar, vector, pair, address, coordinates, element };

  Shape shape = Shape::scalar;
  std::size_t first = 0;  ///< Of its terms.
  std::size_t count = 0;
};

/// The position that `.x` or `.r`, and so on, names.
inline std::optional<unsigned> component_named(std::string_view word) {
  const std::size_t position = word.size() == 2 ? std::string_view("xyzwrgba").find(word[1]) : std::string_view::npos;
  return position == std::string_view::npos ? std::nullopt : std::optional(static_cast<unsigned>(position % 4));
}

inline std::optional<Selector> selector_named(std::string_view word) {
  if (word.size() < 3 || word.size() > 6 || (word[1] != 'b' && word[1] != 'h')) return std::nullopt;
  Selector selector{.element_bits = static_cast<std::uint8_t>(word[1] == 'b' ? 8 : 16)};
  for (; word.size() > 2; word.remove_suffix(1)) {
    if (!is_digit(word.back())) return std::nullopt;
    selector.digits[selector.count++] = static_cast<std::uint8_t>(word.back() - '0');
  }
  return selector;
}

inline Type type_of(Special special, std::string_view name) {
  if (special == "%is_explicit_cluster"_special) return Type::pred;
  const bool is_wide = name.ends_with("64") || special == "%gridid"_special || special == "%globaltimer"_special ||
                       special == "%current_graph_exec"_special;
  return is_wide ? Type::u64 : Type::u32;
}

/// Its storage serves one statement after another.
class Arguments {
 public:
  explicit Arguments(Context& context) : context_(context), cursor_(context.cursor) {}

  [[nodiscard]] std::span<const Argument> all() const { return arguments_; }
  [[nodiscard]] std::span<const Term> terms() const { return terms_; }
  [[nodiscard]] std::span<const Term> terms_of(const Argument& argument) const {
    return terms().subspan(argument.first, argument.count);
  }

  /// Reads a list that `closer` ends, in place of the last one.
  void read_until(char closer) {
    arguments_.clear();
    terms_.clear();
    if (cursor_.accept(closer)) return;
    do {
      Argument& argument = arguments_.emplace_back();
      argument.first = terms_.size();
      argument.shape = read_argument();
      argument.count = terms_.size() - argument.first;
    } while (cursor_.accept(','));
    cursor_.expect(closer);
  }

 private:
  using Shape = Argument::Shape;
  using Kind = Operand::Kind;

  Shape read_argument() {
    if (cursor_.accept('[')) {
      read_terms();
      const Shape shape = cursor_.at(',') ? Shape::coordinates : Shape::address;
      while (cursor_.accept(',')) read_values();
      cursor_.expect(']');
      cursor_.accept(".unified");
      return shape;
    }
    const Shape shape = read_values();
    if (!cursor_.accept('|')) return shape;
    read_terms();
    return Shape::pair;
  }

  Shape read_values() {
    if (!cursor_.accept('{')) return read_terms();
    do {
      read_terms();
    } while (cursor_.accept(','));
    cursor_.expect('}');
    return Shape::vector;
  }

  /// Adds one term, or one for each scalar of a vector register.
  Shape read_terms() {
    const std::size_t first = terms_.size();
    Term& term = terms_.emplace_back();
    if ((cursor_.at('!') || cursor_.at('-')) && cursor_.peek_second().kind == Token::Kind::name) {
      term.sign = cursor_.take().text.front();
    }
    term.token = cursor_.peek();
    if (!cursor_.at(Token::Kind::name)) {
      read_immediate(term);
      return Shape::scalar;
    }
    cursor_.skip();
    if (term.token.text == "_") return Shape::scalar;

    const auto [symbol, index] = context_.mention(term.token);
    term.symbol = symbol;
    if (!symbol) {
      read_special(term);
    } else if (symbol->kind == Symbol::Kind::reg) {
      read_register(term, *index);
    } else {
      return read_symbol(term, *index);
    }
    return terms_.size() - first > 1 ? Shape::vector : Shape::scalar;
  }

  void read_immediate(Term& term) {
    if (!at_constant(cursor_)) cursor_.fail_expecting("an operand");
    const Constant constant = read_constant(cursor_);
    term.operand = {.kind = Kind::immediate, .value = constant.bits};
    term.constant_kind = constant.kind;
  }

  void read_register(Term& term, std::uint32_t index) {
    const Specifiers& specifiers = term.symbol->specifiers;
    auto [type, count] = scalars_of(specifiers);
    if (cursor_.at(Token::Kind::word)) {
      const Token suffix = cursor_.take();
      const auto component = component_named(suffix.text);
      if (component && specifiers.vector > 1 && *component < specifiers.vector) {
        count /= specifiers.vector;
        index += *component * count;
      } else if (const auto selector = selector_named(suffix.text)) {
        term.operand.selector = *selector;
      } else {
        cursor_.fail(suffix, concat(quote(term.token.text), " has no part ", quote(suffix.text)));
      }
    }
    term.type = type;
    term.operand.kind = Kind::reg;
    term.operand.index = index;
    term.operand.value = count == 1 ? read_offset(cursor_) : 0;
    for (unsigned i = 1; i < count; ++i) ++terms_.emplace_back(terms_.back()).operand.index;
  }

  Shape read_symbol(Term& term, std::uint32_t index) {
    term.operand.index = index;
    switch (term.symbol->kind) {
      case Symbol::Kind::local_variable: term.operand.kind = Kind::local_variable; break;
      case Symbol::Kind::module_variable: term.operand.kind = Kind::module_variable; break;
      case Symbol::Kind::function: term.operand.kind = Kind::function; break;
      default: term.operand.kind = Kind::label; return Shape::scalar;
    }
    if (term.operand.kind == Kind::function) return Shape::scalar;
    term.has_offset = cursor_.at('+') || cursor_.at('[');
    if (!cursor_.accept('[')) {
      term.operand.value = read_offset(cursor_);
      return Shape::scalar;
    }
    if (cursor_.at(Token::Kind::name)) {
      term.subscript = read_subscript();
      term.operand.value = read_offset(cursor_);
    } else {
      term.operand.value = read_integer(cursor_) * term.symbol->specifiers.element_size();
    }
    cursor_.expect(']');
    return Shape::element;
  }

  std::uint32_t read_subscript() {
    const Token name = cursor_.take();
    const auto [symbol, index] = context_.mention(name);
    if (!symbol || symbol->kind != Symbol::Kind::reg || symbol->specifiers.vector > 1 ||
        !holds_address(symbol->specifiers.type)) {
      cursor_.fail(name, "an array's index must be a constant or an integer register");
      return Term::no_subscript;
    }
    return *index;
  }

  void read_special(Term& term) {
    const std::string_view name = term.token.text;
    term.operand.kind = Kind::label;
    if (!name.starts_with('%')) return;
    if (const auto x = find_word<std::uint32_t>(special_names, std::string(name) + ".x")) {
      read_axes(term, *x);
      return;
    }

    const bool is_wide_counter = name.starts_with("%pm") && name.ends_with("_64");
    const auto [stem, number] = NumberedName(name.substr(0, name.size() - (is_wide_counter ? 3 : 0)));
    const bool is_numbered = stem == "%envreg" || stem == "%pm";
    if (is_numbered && number >= (stem == "%pm" ? 8U : 32U)) return;
    if (const auto special = find_word<Special>(special_names, is_numbered ? stem : name)) {
      term.type = type_of(*special, name);
      term.operand = {
          .kind = Kind::special, .index = static_cast<std::uint32_t>(*special), .value = is_numbered ? number : 0};
    }
  }

  /// `%tid` and its like are vectors of four, of which the last is zero.
  void read_axes(Term& term, std::uint32_t x) {
    const auto axis = [&](unsigned i) {
      return i < 3 ? Operand{.kind = Kind::special, .index = x + i} : Operand{.kind = Kind::immediate};
    };
    const auto component = cursor_.at(Token::Kind::word) ? component_named(cursor_.peek().text) : std::nullopt;
    term.type = Type::u32;
    term.operand = axis(component.value_or(0));
    if (component) {
      cursor_.skip();
      return;
    }
    for (unsigned i = 1; i < 4; ++i) terms_.emplace_back(terms_.back()).operand = axis(i);
  }

  Context& context_;
  Cursor& cursor_;
  std::vector<Argument> arguments_;
  std::vector<Term> terms_;
};

}  // namespace gpux::detail::ptx
