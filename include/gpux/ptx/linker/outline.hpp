// Cuts a module into what it declares and defines. Bodies are only split into tokens, so they may be newer than gpux.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/ptx/syntax/cursor.hpp>
#include <gpux/ptx/syntax/declaration.hpp>
#include <gpux/ptx/syntax/preamble.hpp>

namespace gpux::detail::ptx::linker {

/// A stretch of a module's text, and the tokens in it that linking may have to change.
struct Passage {
  std::string_view text{};
  std::uint32_t line = 0;
  std::vector<std::string_view> references{};  ///< Names other than opcodes, and the numbers of files; in order.
};

struct Item {
  enum class Kind { kernel, function, variable };

  Kind kind = Kind::variable;
  Linkage linkage = Linkage::internal;
  bool is_definition = false;
  bool is_alias = false;
  Token name{};
  /// A function's header without its linkage; a variable's specifiers.
  std::string_view head{};
  /// A function's header and body; a variable's name, dimensions and initialiser; an `.alias` directive.
  Passage passage{};

  FunctionHeader header{};  ///< Of a function.
  Declaration variable{};
  std::uint64_t size = 0;  ///< Of a variable; 0 for `name[]` without an initialiser.
};

struct Outline {
  unsigned version = 0;
  std::vector<std::string_view> target{};
  std::vector<Item> items{};
  std::vector<Passage> pragmas{};
  std::vector<Passage> files{};
  std::vector<Passage> strings{};  ///< The `.debug_str` sections, which name inlined functions for `.loc`.
};

class OutlineReader {
 public:
  explicit OutlineReader(Cursor& cursor) : cursor_(cursor) {}

  Outline read() && {
    outline_.version = read_version(cursor_);
    if (!cursor_.at(".target")) cursor_.fail_expecting(".target");
    while (!cursor_.at_end()) read_item();
    return std::move(outline_);
  }

 private:
  void read_item() {
    open();
    if (cursor_.accept(".target")) {
      do {
        outline_.target.push_back(cursor_.expect(Token::Kind::name, "a target such as sm_80").text);
      } while (cursor_.accept(','));
    } else if (cursor_.accept(".address_size")) {
      read_address_size(cursor_);
    } else if (cursor_.at(".file")) {
      read_file();
    } else if (cursor_.at(".loc")) {
      pass_location();
    } else if (cursor_.at(".pragma")) {
      pass_statement();
      outline_.pragmas.push_back(close());
    } else if (cursor_.at(".section")) {
      read_section();
    } else if (cursor_.at(".alias")) {
      read_alias();
    } else if (const Linkage linkage = read_linkage(cursor_); cursor_.at(".func") || cursor_.at(".entry")) {
      read_function(linkage);
    } else if (at_declaration(cursor_)) {
      read_variables(linkage);
    } else {
      cursor_.fail_expecting("a kernel, a function, a variable or a directive");
    }
  }

  void read_file() {
    Cursor ahead = cursor_;
    ahead.skip();
    passage_.references.push_back(ahead.peek().text);
    read_file_directive(ahead);
    pass_to(ahead);
    outline_.files.push_back(close());
  }

  /// The other sections describe the functions of one module to a debugger, and would be wrong after linking.
  void read_section() {
    pass();
    const bool holds_strings = cursor_.at(".debug_str");
    while (!cursor_.at_end() && !cursor_.at('}')) pass();
    pass('}');
    if (holds_strings) outline_.strings.push_back(close());
  }

  /// Makes a definition of the declaration that came before.
  void read_alias() {
    const Token name = cursor_.peek_second();
    pass_statement();
    const auto declaration = declared_functions_.extract(name.text);
    if (!declaration) {
      cursor_.fail(name, quote(name.text) + " is not a .func that is declared earlier");
      return;
    }
    Item& item = outline_.items[declaration.mapped()];
    item.is_definition = item.is_alias = true;
    item.passage = close();
  }

  void read_function(Linkage linkage) {
    open();
    Cursor ahead = cursor_;
    Item item{.linkage = linkage, .header = read_function_header(ahead)};
    item.kind = item.header.is_kernel ? Item::Kind::kernel : Item::Kind::function;
    item.name = item.header.name;
    // A kernel's directives, such as .maxntid, may stand only before its body.
    pass_to(ahead, item.header.is_kernel ? item.header.directives : ahead.peek());
    item.head = passage_.text;
    pass_to(ahead);
    item.is_definition = cursor_.at('{');
    if (item.is_definition) {
      pass_body();
    } else if (!cursor_.accept(';') && !at_module_item(cursor_)) {
      cursor_.fail_expecting("'{' or ';'");
    } else if (item.kind == Item::Kind::function) {
      declared_functions_[item.name.text] = outline_.items.size();
    }
    item.passage = close();
    outline_.items.push_back(std::move(item));
  }

  void read_variables(Linkage linkage) {
    open();
    Cursor ahead = cursor_;
    const Specifiers specifiers = read_specifiers(ahead);
    pass_to(ahead);
    const std::string_view head = passage_.text;
    do {
      open();
      ahead = cursor_;
      Item item{.linkage = linkage,
                .is_definition = linkage != Linkage::external,
                .head = head,
                .variable = read_declarator(ahead, specifiers)};
      pass_to(ahead);
      const std::uint64_t values = pass_initialiser();
      item.name = item.variable.name;
      item.size = item.variable.size() != 0 ? item.variable.size() : values * item.variable.stride;
      item.passage = close();
      outline_.items.push_back(std::move(item));
    } while (cursor_.accept(','));
    cursor_.expect(';');
  }

  /// Gives the number of values in its outermost braces.
  std::uint64_t pass_initialiser() {
    std::uint64_t values = cursor_.at('=') ? 1 : 0;
    for (std::size_t depth = 0; values != 0 && !cursor_.at_end() && !cursor_.at(';'); pass()) {
      if (cursor_.at(',') && depth == 0) break;
      if (cursor_.at(',') && depth == 1) ++values;
      if (cursor_.at('{')) ++depth;
      if (cursor_.at('}') && depth > 0) --depth;
    }
    return values;
  }

  void pass_body() {
    std::size_t depth = 0;
    do {
      if (cursor_.at('{') || cursor_.at('}')) {
        depth = cursor_.at('{') ? depth + 1 : depth - 1;
        pass();
      } else if (cursor_.at(".loc")) {
        pass_location();
      } else if (cursor_.at(Token::Kind::name) && cursor_.peek_second().text == ":") {
        pass();
        pass();
      } else {
        pass_statement();
      }
    } while (depth > 0 && !cursor_.failed());
  }

  /// A function may be called `add` or `min`, so an opcode must not count as a reference.
  void pass_statement() {
    if (cursor_.at('@')) {
      pass();
      if (cursor_.at('!')) pass();
      pass();
    }
    if (!cursor_.at(';')) pass_as_it_is();
    while (!cursor_.at_end() && !cursor_.at(';')) pass();
    pass(';');
  }

  /// `.loc 1 2 3, function_name label + 4, inlined_at 1 5 6`
  void pass_location() {
    for (bool is_more = true; is_more;) {
      const bool is_place = !cursor_.at("function_name");
      pass_as_it_is();
      if (is_place && cursor_.at(Token::Kind::number)) passage_.references.push_back(cursor_.peek().text);
      pass();
      while (cursor_.at(Token::Kind::number) || cursor_.at('+')) pass();
      is_more = cursor_.at(',');
      if (is_more) pass();
    }
  }

  void open() { passage_ = {.text = cursor_.peek().text.substr(0, 0), .line = cursor_.peek().line}; }
  Passage close() { return std::move(passage_); }

  void pass_as_it_is() {
    if (cursor_.at(Token::Kind::invalid)) cursor_.fail(cursor_.peek(), "found " + describe(cursor_.peek()));
    if (!cursor_.at_end()) passage_.text = {passage_.text.begin(), cursor_.take().text.end()};
  }

  void pass() {
    if (cursor_.at(Token::Kind::name)) passage_.references.push_back(cursor_.peek().text);
    pass_as_it_is();
  }

  void pass(char sign) {
    if (!cursor_.at(sign)) cursor_.expect(sign);
    pass_as_it_is();
  }

  /// Catches up with a copy of the cursor that has read on, or with a token that it passed.
  void pass_to(const Cursor& ahead, const Token& stop) {
    if (ahead.failed()) cursor_ = ahead;
    while (!cursor_.at_end() && cursor_.peek().text.data() != stop.text.data()) pass();
  }

  void pass_to(const Cursor& ahead) { pass_to(ahead, ahead.peek()); }

  Cursor& cursor_;
  Outline outline_;
  Passage passage_;
  std::map<std::string_view, std::size_t> declared_functions_;  // Into the items.
};

}  // namespace gpux::detail::ptx::linker
