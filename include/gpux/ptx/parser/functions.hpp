// Reads kernels and functions: their parameters, blocks, labels and directives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <gpux/ptx/parser/call.hpp>
#include <gpux/ptx/parser/context.hpp>
#include <gpux/ptx/parser/statement.hpp>
#include <gpux/ptx/parser/variables.hpp>
#include <gpux/ptx/syntax/declaration.hpp>

namespace gpux::detail::ptx {

/// The index of the function that the next token names.
inline std::uint32_t read_function_name(Context& context) {
  const Token name = context.cursor.expect(Token::Kind::name, "a function's name");
  const Symbol* const symbol = context.scopes.find(name.text).symbol;
  if (symbol && symbol->kind == Symbol::Kind::function && !context.module.functions[symbol->index].is_kernel) {
    return symbol->index;
  }
  context.cursor.fail(name, quote(name.text) + " is not a .func that is declared earlier");
  return 0;
}

class FunctionReader {
 public:
  explicit FunctionReader(Context& context) : context_(context), cursor_(context.cursor), statements_(context) {}

  /// Reads what may stand both in a module and in a function's body. False if the cursor is at no such thing.
  bool read_shared_item() {
    if (cursor_.accept(".loc")) {
      context_.draft.locations.read(cursor_);
    } else if (cursor_.accept(".pragma")) {
      skip_pragma(cursor_);
    } else if (const Linkage linkage = read_linkage(cursor_); cursor_.at(".func") || cursor_.at(".entry")) {
      read_function(linkage);
    } else if (at_declaration(cursor_)) {
      read_variables(context_, linkage);
    } else {
      return false;
    }
    return true;
  }

 private:
  /// Reads from `.entry` or `.func` to the end of the declaration or the body.
  void read_function(Linkage linkage) {
    const FunctionHeader header = read_function_header(cursor_);
    const bool has_body = cursor_.at('{');
    if (has_body && context_.scopes.depth() > 0) cursor_.fail(header.name, "a function cannot be defined in another");
    if (!has_body && !cursor_.accept(';') && !at_module_item(cursor_)) cursor_.fail_expecting("'{' or ';'");
    if (cursor_.failed()) return;
    const std::uint32_t index = declare(header);
    if (context_.module.functions[index].is_defined) {
      if (has_body) cursor_.fail(header.name, quote(header.name.text) + " is defined twice");
      return;
    }

    Draft outer = std::exchange(context_.draft, {.function = function_of(header, linkage, has_body)});
    Function& function = context_.draft.function;
    for (const Token& directive : header.unknown_directives) {
      context_.note_unknown(concat("the directive ", directive.text), directive);
    }
    context_.scopes.open();
    function.results = declare_parameters(header.results);
    function.parameters = declare_parameters(header.parameters);
    context_.draft.formal_variables = function.variables.size();
    if (cursor_.at('{')) read_body();
    context_.scopes.close();
    context_.module.functions[index] = std::move(function);
    context_.draft = std::move(outer);
  }

  static Function function_of(const FunctionHeader& header, Linkage linkage, bool has_body) {
    return {.name = std::string(header.name.text),
            .linkage = linkage,
            .is_kernel = header.is_kernel,
            .is_defined = has_body,
            .required_block = header.required_block,
            .largest_block = header.largest_block,
            .needs_cluster = header.needs_cluster,
            .line = header.name.line};
  }

  /// Returns the function's place in the module, which is that of any earlier declaration.
  std::uint32_t declare(const FunctionHeader& header) {
    std::vector<Function>& functions = context_.module.functions;
    const auto [place, is_new] = indices_.emplace(header.name.text, static_cast<std::uint32_t>(functions.size()));
    const std::uint32_t index = place->second;
    if (is_new) {
      functions.push_back(function_of(header, Linkage::internal, false));
      context_.function_prototypes.push_back(append(context_.prototypes, prototype_of(header)));
    } else if (functions[index].is_kernel != header.is_kernel || context_.prototype_of(index) != prototype_of(header)) {
      cursor_.fail(header.name,
                   concat(quote(header.name.text), " does not match its declaration on line ", functions[index].line));
    }
    const Symbol* const visible = context_.scopes.find(header.name.text).symbol;
    if (!visible || visible->kind != Symbol::Kind::function) {
      context_.declare(header.name, {.kind = Symbol::Kind::function, .index = index});
    }
    return index;
  }

  std::vector<Parameter> declare_parameters(std::span<const Declaration> declarations) {
    const Function& function = context_.draft.function;
    std::vector<Parameter> parameters;
    for (const Declaration& declaration : declarations) {
      if (function.is_kernel && (declaration.is_register || declaration.size() == 0)) {
        cursor_.fail(declaration.name, "a kernel's parameter must be a .param variable of a fixed size");
      }
      // Only a body needs the names, and a declaration may repeat `_` for them.
      if (!function.is_defined) context_.scopes.open();
      declare_storage(context_, declaration);
      const std::uint32_t first = cursor_.failed() ? 0 : *context_.mention(declaration.name).index;
      const unsigned count = declaration.is_register ? scalars_of(declaration).second : 1;
      for (unsigned i = 0; i < count; ++i) parameters.push_back({declaration.is_register, first + i});
      if (!function.is_defined) context_.scopes.close();
    }
    return parameters;
  }

  void read_body() {
    const std::size_t outside = context_.scopes.depth();
    Labels& labels = context_.draft.labels;
    do {
      if (cursor_.at(Token::Kind::name) || cursor_.at('@')) {
        read_statement();
      } else if (cursor_.at('{')) {
        if (context_.scopes.depth() - outside == limits::nesting) {
          cursor_.fail(cursor_.peek(), concat("braces may nest ", limits::nesting, " deep at most"));
        }
        cursor_.skip();
        context_.scopes.open();
        labels.open();
      } else if (cursor_.accept('}') || cursor_.failed()) {
        context_.scopes.close();
        labels.close();
      } else if (!read_shared_item()) {
        cursor_.fail_expecting("an instruction, a declaration or '}'");
      }
    } while (context_.scopes.depth() > outside);
    if (!cursor_.failed()) labels.resolve(context_.body, cursor_);
    context_.draft.function.body = take_body();
  }

  /// A small body moves to a vector of just its size. A large one keeps its room, which is untouched and so free.
  std::vector<Instruction> take_body() {
    constexpr std::size_t large = 1U << 14U;
    std::vector<Instruction>& body = context_.body;
    if (body.size() >= large) return std::exchange(body, {});
    std::vector<Instruction> exact(std::make_move_iterator(body.begin()), std::make_move_iterator(body.end()));
    body.clear();
    return exact;
  }

  void read_statement() {
    const Token start = cursor_.take();
    Draft& draft = context_.draft;
    if (start.kind != Token::Kind::name || !cursor_.accept(':')) {
      statements_.read(start);
    } else if (cursor_.accept(".branchtargets")) {
      context_.declare(
          start, {.kind = Symbol::Kind::branch_targets, .index = append(draft.branch_tables, read_branch_targets())});
    } else if (cursor_.at(".callprototype") || cursor_.at(".calltargets")) {
      context_.declare(start, {.kind = Symbol::Kind::prototype, .index = read_prototype()});
    } else if (!draft.labels.define(start.text, static_cast<std::uint32_t>(context_.body.size()))) {
      cursor_.fail(start, "the label " + quote(start.text) + " is already defined in this scope");
    }
  }

  std::vector<std::uint32_t> read_branch_targets() {
    Draft& draft = context_.draft;
    std::vector<std::uint32_t> tickets;
    do {
      const Token name = cursor_.expect(Token::Kind::name, "a label");
      if (!cursor_.accept('<')) {
        tickets.push_back(draft.labels.mention(std::string(name.text), name));
        continue;
      }
      // Each label of `L<3>` has to be spelled out where it is defined, so the text bounds how many there are.
      const std::uint64_t count = read_count(cursor_, "a number of labels", label_budget_ / (name.text.size() + 2));
      label_budget_ -= count * (name.text.size() + 2);
      cursor_.expect('>');
      for (std::uint64_t i = 0; i < count; ++i) {
        tickets.push_back(draft.labels.mention(concat(name.text, i), name));
      }
    } while (cursor_.accept(','));
    if (tickets.empty()) cursor_.fail_expecting("a label");
    cursor_.expect(';');
    draft.branch_budget += tickets.size() * limits::branch_table_uses;
    return tickets;
  }

  /// Returns its place in the context's prototypes.
  std::uint32_t read_prototype() {
    std::uint32_t prototype = 0;
    if (cursor_.accept(".calltargets")) {
      const std::uint32_t first = read_function_name(context_);
      while (cursor_.accept(',')) read_function_name(context_);
      if (!cursor_.failed()) prototype = context_.function_prototypes[first];
    } else {
      prototype = append(context_.prototypes, prototype_of(read_function_header(cursor_)));
    }
    cursor_.expect(';');
    return prototype;
  }

  Context& context_;
  Cursor& cursor_;
  StatementReader statements_;
  std::unordered_map<std::string_view, std::uint32_t> indices_;
  std::uint64_t label_budget_ = context_.text.size();
};

}  // namespace gpux::detail::ptx
