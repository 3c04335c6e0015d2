// Gives declarations of registers and variables their meaning, and reads their initialisers.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <gpux/ptx/parser/context.hpp>
#include <gpux/ptx/syntax/declaration.hpp>
#include <gpux/ptx/syntax/expression.hpp>

namespace gpux::detail::ptx {

/// As ptxas does, puts the values one after another: a short row of a matrix is not padded.
class InitialiserReader {
 public:
  InitialiserReader(Context& context, const Declaration& declaration, Variable& variable)
      : context_(context), cursor_(context.cursor), extents_(declaration.dimensions), variable_(variable) {
    if (declaration.vector > 1) extents_.push_back(declaration.vector);
  }

  /// Returns how many items the outermost braces hold.
  std::uint64_t read(std::size_t level = 0) {
    if (level == extents_.size()) {
      read_scalar();
      return 1;
    }
    cursor_.expect('{');
    if (cursor_.accept('}')) return 0;
    std::uint64_t count = 0;
    do {
      if (count++ == extents_[level] && extents_[level] != 0) {
        cursor_.fail(cursor_.peek(), "too many values for " + quote(variable_.name));
      }
      read(level + 1);
    } while (cursor_.accept(','));
    cursor_.expect('}');
    return count;
  }

 private:
  void read_scalar() {
    std::uint64_t bits =
        cursor_.at(Token::Kind::name) ? read_address(std::min(bytes_of(variable_.type), 8U), 0) : read_value();
    for (unsigned i = 0; i < bytes_of(variable_.type); ++i, bits >>= 8U) {
      variable_.initial.push_back(static_cast<std::byte>(bits));
    }
  }

  std::uint64_t read_value() {
    const Token start = cursor_.peek();
    const Constant constant = read_constant(cursor_);
    if (constant.is_integer() && cursor_.accept('(')) return read_masked(start, constant.bits);
    // clang writes a double for a half, and ptxas keeps its low bits.
    if (variable_.type == Type::b8 || variable_.type == Type::b16) return constant.bits;
    const auto bits = bits_as(variable_.type, constant);
    if (!bits) cursor_.fail(start, quote(variable_.name) + " " + describe_mismatch(variable_.type, constant));
    return bits.value_or(0);
  }

  /// Reads the rest of `0xFF00(x)`, which is one byte of `x`.
  std::uint64_t read_masked(const Token& start, std::uint64_t mask) {
    const unsigned byte = static_cast<unsigned>(std::countr_zero(mask)) / 8 % 8;
    if (mask != std::uint64_t{0xFF} << (8 * byte))
      cursor_.fail(start, "a mask must select one whole byte, as 0xFF00 does");
    const std::uint64_t bits = cursor_.at(Token::Kind::name) ? read_address(1, byte) : read_integer(cursor_);
    cursor_.expect(')');
    return (bits & mask) >> (8 * byte);
  }

  /// Returns the bits that hold the address's place until the module is loaded.
  std::uint64_t read_address(unsigned size, unsigned first_byte) {
    const bool generic = cursor_.peek_second().text == "(" && cursor_.accept("generic") && cursor_.accept('(');
    Operand target = read_target();
    if (generic) cursor_.expect(')');
    target.value = read_offset(cursor_);
    variable_.relocations.push_back({.offset = variable_.initial.size(),
                                     .size = static_cast<std::uint8_t>(size),
                                     .first_byte = static_cast<std::uint8_t>(first_byte),
                                     .generic = generic,
                                     .target = target});
    return 0;
  }

  Operand read_target() {
    const Token name = cursor_.expect(Token::Kind::name, "a name");
    const auto [symbol, index] = context_.mention(name);
    if (!symbol) {
      context_.fail_undeclared(name);
      return {};
    }
    const Space space = symbol->specifiers.space;
    const bool is_function = symbol->kind == Symbol::Kind::function;
    if (!is_function && (symbol->kind != Symbol::Kind::module_variable || space == Space::shared)) {
      cursor_.fail(name, "an initialiser can hold the address only of a function or a .global or .const variable");
    }
    if (is_float(variable_.type)) cursor_.fail(name, "a floating-point variable cannot hold an address");
    return {.kind = is_function ? Operand::Kind::function : Operand::Kind::module_variable,
            .type = Type::u64,
            .index = *index};
  }

  Context& context_;
  Cursor& cursor_;
  std::vector<std::uint64_t> extents_;
  Variable& variable_;
};

inline Symbol symbol_of(const Declaration& declaration) {
  Symbol symbol{
      .kind = Symbol::Kind::module_variable, .specifiers = declaration.specifiers(), .count = declaration.count};
  if (declaration.is_register) {
    symbol.kind = Symbol::Kind::reg;
  } else if (declaration.space == Space::local || declaration.space == Space::param) {
    symbol.kind = Symbol::Kind::local_variable;
  } else if (declaration.is_opaque) {
    symbol.kind = Symbol::Kind::opaque;
  }
  return symbol;
}

/// Declares a register or a variable without an initialiser, and returns its index if it has one yet.
inline std::uint32_t declare_storage(Context& context, const Declaration& declaration) {
  Symbol symbol = symbol_of(declaration);
  if (declaration.is_register && declaration.is_array()) {
    context.cursor.fail(declaration.name, "a register cannot be an array; declare a family such as %r<4>");
  }
  if (!declaration.is_register && !declaration.count && symbol.kind != Symbol::Kind::opaque) {
    symbol.index = append(context.variables_of(symbol.kind), variable_of(declaration));
  }
  context.declare(declaration.name, symbol);
  return symbol.index;
}

/// The variable that `declaration` names once more, which is allowed when one of the two is `.extern`.
inline std::uint32_t find_redeclared(Context& context, const Declaration& declaration, Linkage linkage) {
  const Symbol* const symbol =
      context.scopes.depth() == 0 ? context.scopes.find(declaration.name.text).symbol : nullptr;
  if (!symbol || symbol->kind != Symbol::Kind::module_variable || symbol->count) return Symbol::unused;
  const Variable& earlier = context.module.variables[symbol->index];
  const bool is_compatible = earlier.space == declaration.space && !declaration.count && !declaration.is_opaque;
  const bool is_external = earlier.linkage == Linkage::external || linkage == Linkage::external;
  return is_compatible && is_external ? symbol->index : Symbol::unused;
}

/// Those of a texture, a sampler or a surface: `{name = value, ...}`.
inline void skip_properties(Cursor& cursor) {
  cursor.expect('{');
  while (!cursor.at_end() && !cursor.at('}') && !cursor.at('{') && !cursor.at('(') && !cursor.at(')')) cursor.skip();
  cursor.expect('}');
}

inline void read_initialiser(Context& context, const Declaration& declaration, Variable& variable) {
  if ((variable.space != Space::global && variable.space != Space::constant) || variable.linkage == Linkage::external) {
    context.cursor.fail(declaration.name, "only a .global or .const variable that is not .extern has an initialiser");
  }
  const std::uint64_t count = InitialiserReader(context, declaration, variable).read();
  if (variable.size != 0) return;
  if (count > limits::variable_bytes / declaration.stride) fail_too_large(context.cursor, declaration.name);
  variable.size = count * declaration.stride;
}

inline void read_variable(Context& context, const Declaration& declaration, Linkage linkage) {
  Cursor& cursor = context.cursor;
  const std::uint32_t earlier = find_redeclared(context, declaration, linkage);
  if (earlier != Symbol::unused && linkage == Linkage::external) return;
  const std::uint32_t index = earlier != Symbol::unused ? earlier : declare_storage(context, declaration);
  if (declaration.is_opaque && cursor.accept('=')) skip_properties(cursor);
  if (index == Symbol::unused) return;

  Variable variable = variable_of(declaration);
  variable.linkage = linkage;
  if (cursor.accept('=')) read_initialiser(context, declaration, variable);
  if (variable.size == 0 && linkage != Linkage::external) {
    cursor.fail(declaration.name, quote(variable.name) + " needs a length, an initialiser or .extern");
  }
  context.variables_of(symbol_of(declaration).kind)[index] = std::move(variable);
}

/// Reads a whole declaration, such as `.global .u32 a = 1, b[4];`.
inline void read_variables(Context& context, Linkage linkage) {
  Cursor& cursor = context.cursor;
  const Token start = cursor.peek();
  const Specifiers specifiers = read_specifiers(cursor);
  const bool is_private =
      specifiers.is_register || specifiers.space == Space::local || specifiers.space == Space::param;
  if (is_private && context.scopes.depth() == 0) {
    cursor.fail(start, "registers and .local and .param variables must be declared in a function");
  }
  do {
    const Declaration declaration = read_declarator(cursor, specifiers);
    if (!cursor.failed()) read_variable(context, declaration, linkage);
  } while (cursor.accept(','));
  cursor.expect(';');
}

}  // namespace gpux::detail::ptx
