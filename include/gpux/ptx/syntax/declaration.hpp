// Reads declarations of variables and functions as they are written, without giving them a meaning.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/ptx/limits.hpp>
#include <gpux/ptx/syntax/cursor.hpp>
#include <gpux/ptx/syntax/literal.hpp>
#include <gpux/ptx/type.hpp>

namespace gpux::detail::ptx {

/// What precedes the names in a declaration: `.global .align 16 .v4 .f32`.
struct Specifiers {
  bool is_register = false;
  bool is_opaque = false;  ///< `.texref`, `.samplerref` or `.surfref`, each held as a `.b64`.
  Space space = Space::generic;
  Type type = Type::none;
  unsigned vector = 1;
  std::uint32_t alignment = 1;

  [[nodiscard]] std::uint64_t element_size() const { return std::uint64_t{bytes_of(type)} * vector; }
};

struct Declaration : Specifiers {
  Token name{};
  std::optional<std::uint32_t> count{};     ///< 100 for `%r<100>`.
  std::vector<std::uint64_t> dimensions{};  ///< The first is 0 for `name[]`.
  std::uint64_t stride = 0;                 ///< Bytes for each index of the first dimension.

  [[nodiscard]] const Specifiers& specifiers() const { return *this; }
  [[nodiscard]] bool is_array() const { return !dimensions.empty(); }
  [[nodiscard]] std::uint64_t size() const { return is_array() ? dimensions.front() * stride : stride; }
};

/// A kernel or function, up to its body.
struct FunctionHeader {
  bool is_kernel = false;
  Token name{};
  std::vector<Declaration> results{};
  std::vector<Declaration> parameters{};
  Token directives{};  ///< What follows the parameters.
  std::optional<std::array<std::uint32_t, 3>> required_block{};
  std::optional<std::array<std::uint32_t, 3>> largest_block{};
  bool needs_cluster = false;
  std::vector<Token> unknown_directives{};
};

inline Linkage read_linkage(Cursor& cursor) {
  if (cursor.accept(".visible")) return Linkage::visible;
  if (cursor.accept(".weak")) return Linkage::weak;
  if (cursor.accept(".common")) return Linkage::common;
  return cursor.accept(".extern") ? Linkage::external : Linkage::internal;
}

inline bool at_declaration(const Cursor& cursor) {
  return cursor.at(".reg") || space_named(cursor.peek().text) || cursor.at(".align");
}

inline std::uint32_t read_alignment(Cursor& cursor) {
  const Token token = cursor.peek();
  const auto alignment = static_cast<std::uint32_t>(read_count(cursor, "an alignment", limits::alignment));
  if (!std::has_single_bit(alignment)) cursor.fail(token, "an alignment must be a power of two");
  return alignment;
}

/// Passes `(...)`, as after `.attribute`. Attributes only matter to a driver.
inline void skip_parentheses(Cursor& cursor) {
  cursor.expect('(');
  for (std::size_t depth = 1; depth > 0 && !cursor.failed(); cursor.skip()) {
    if (cursor.at_end() || cursor.at(';') || cursor.at(".attribute")) cursor.fail_expecting("')'");
    if (cursor.at('(')) ++depth;
    if (cursor.at(')')) --depth;
  }
}

/// Passes the rest of `.ptr .global .align 16`, which describes what a parameter points to.
inline void skip_pointee(Cursor& cursor) {
  if (space_named(cursor.peek().text)) cursor.skip();
  if (cursor.accept(".align")) read_alignment(cursor);
}

inline void read_specifier(Cursor& cursor, Specifiers& specifiers) {
  const Token token = cursor.take();
  const std::string_view word = token.text;
  const bool lacks_space = !specifiers.is_register && specifiers.space == Space::generic;
  const bool lacks_type = specifiers.type == Type::none;
  if (const Type type = type_named(word); type != Type::none && lacks_type) {
    specifiers.type = type;
  } else if (const auto space = space_named(word); space && lacks_space) {
    specifiers.space = *space;
  } else if (word == ".reg" && lacks_space) {
    specifiers.is_register = true;
  } else if (word == ".align") {
    specifiers.alignment = std::max(specifiers.alignment, read_alignment(cursor));
  } else if (const auto width = vector_named(word)) {
    specifiers.vector = *width;
  } else if ((word == ".texref" || word == ".samplerref" || word == ".surfref") && lacks_type) {
    specifiers.type = Type::b64;
    specifiers.is_opaque = true;
  } else if (word == ".ptr") {
    skip_pointee(cursor);
  } else if (word == ".attribute") {
    skip_parentheses(cursor);
  } else {
    cursor.fail(token, quote(word) + " does not belong in this declaration");
  }
}

inline Specifiers read_specifiers(Cursor& cursor) {
  Specifiers specifiers;
  while (cursor.at(Token::Kind::word)) read_specifier(cursor, specifiers);
  if (!specifiers.is_register && specifiers.space == Space::generic) {
    cursor.fail_expecting("a state space such as .reg or .param");
  }
  if (specifiers.type == Type::none) cursor.fail_expecting("a type");
  if (specifiers.type == Type::pred && !specifiers.is_register) {
    cursor.fail(cursor.peek(), "only a register can have the type .pred");
  }
  specifiers.alignment = std::max(specifiers.alignment, static_cast<std::uint32_t>(specifiers.element_size()));
  return specifiers;
}

inline void fail_too_large(Cursor& cursor, const Token& name) {
  cursor.fail(name, concat(quote(name.text), " is larger than the limit of ", limits::variable_bytes, " bytes"));
}

inline void read_dimensions(Cursor& cursor, Declaration& declaration) {
  std::uint64_t size = declaration.stride;
  while (cursor.accept('[')) {
    const bool is_first = declaration.dimensions.empty();
    const std::uint64_t length = is_first && cursor.at(']') ? 0 : read_count(cursor, "an array's length", UINT64_MAX);
    cursor.expect(']');
    if (length == 0 && !is_first) cursor.fail(declaration.name, "only the first dimension of an array may be empty");
    if (declaration.dimensions.size() == limits::nesting) {
      cursor.fail(declaration.name, concat("an array may have ", limits::nesting, " dimensions at most"));
    }
    if (!cursor.failed() && length > limits::variable_bytes / size) fail_too_large(cursor, declaration.name);
    if (cursor.failed()) return;
    declaration.dimensions.push_back(length);
    size *= std::max<std::uint64_t>(length, 1);
    if (!is_first) declaration.stride *= length;
  }
}

/// Reads one name of a declaration, with its `<count>` or dimensions.
inline Declaration read_declarator(Cursor& cursor, const Specifiers& specifiers) {
  Declaration declaration{specifiers};
  declaration.name = cursor.expect(Token::Kind::name, "a name");
  declaration.stride = specifiers.element_size();
  if (cursor.accept('<')) {
    declaration.count = static_cast<std::uint32_t>(read_count(cursor, "a number of registers", limits::registers));
    cursor.expect('>');
  } else {
    read_dimensions(cursor, declaration);
  }
  return declaration;
}

/// Reads `(.param .u64 a, .param .f32 b)`, if it is there.
inline std::vector<Declaration> read_parameters(Cursor& cursor) {
  std::vector<Declaration> parameters;
  if (!cursor.accept('(') || cursor.accept(')')) return parameters;
  do {
    const Declaration& parameter = parameters.emplace_back(read_declarator(cursor, read_specifiers(cursor)));
    if (parameter.count || (!parameter.is_register && parameter.space != Space::param)) {
      cursor.fail(parameter.name, "a parameter must be one .param variable or one register");
    }
  } while (cursor.accept(','));
  cursor.expect(')');
  return parameters;
}

inline std::array<std::uint32_t, 3> read_block_shape(Cursor& cursor) {
  std::array<std::uint32_t, 3> shape{1, 1, 1};
  for (std::uint32_t& extent : shape) {
    const Token token = cursor.peek();
    extent = static_cast<std::uint32_t>(read_count(cursor, "a number of threads"));
    if (extent == 0) cursor.fail(token, "a number of threads must be positive");
    if (&extent == &shape.back() || !cursor.accept(',')) break;
  }
  return shape;
}

/// Passes what follows `.pragma`. No pragma changes what a program computes.
inline void skip_pragma(Cursor& cursor) {
  do {
    cursor.expect(Token::Kind::string, "a string");
  } while (cursor.accept(','));
  cursor.expect(';');
}

/// Whether the cursor has left a function's header for the next item of the module.
inline bool at_module_item(const Cursor& cursor) {
  constexpr std::array<std::string_view, 9> openers{".visible", ".weak", ".common",  ".extern", ".entry",
                                                    ".func",    ".file", ".section", ".alias"};
  return at_declaration(cursor) || std::ranges::find(openers, cursor.peek().text) != openers.end();
}

inline void read_function_directives(Cursor& cursor, FunctionHeader& header) {
  constexpr std::array<std::string_view, 7> hints{".minnctapersm",  ".maxnctapersm", ".maxnreg",
                                                  ".noreturn",      ".abi_preserve", ".abi_preserve_control",
                                                  ".maxclusterrank"};
  while (cursor.at(Token::Kind::word) && !at_module_item(cursor)) {
    const Token directive = cursor.take();
    if (directive.text == ".reqntid") {
      header.required_block = read_block_shape(cursor);
    } else if (directive.text == ".maxntid") {
      header.largest_block = read_block_shape(cursor);
    } else if (directive.text == ".pragma") {
      skip_pragma(cursor);
    } else {
      if (directive.text == ".explicitcluster" || directive.text == ".reqnctapercluster") {
        header.needs_cluster = true;
      } else if (std::ranges::find(hints, directive.text) == hints.end()) {
        header.unknown_directives.push_back(directive);
      }
      while (cursor.accept(Token::Kind::number) && cursor.accept(',')) {
      }
    }
  }
}

/// Reads from `.entry`, `.func` or `.callprototype` up to the body or the semicolon.
inline FunctionHeader read_function_header(Cursor& cursor) {
  FunctionHeader header{.is_kernel = cursor.take().text == ".entry"};
  if (cursor.accept(".attribute")) skip_parentheses(cursor);
  if (!header.is_kernel) header.results = read_parameters(cursor);
  header.name = cursor.expect(Token::Kind::name, "a function's name");
  header.parameters = read_parameters(cursor);
  header.directives = cursor.peek();
  read_function_directives(cursor, header);
  return header;
}

}  // namespace gpux::detail::ptx
