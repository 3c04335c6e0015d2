// Reads the operands of a call, and checks them against the callee's prototype.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/ptx/isa/operand_rules.hpp>
#include <gpux/ptx/parser/arguments.hpp>
#include <gpux/ptx/parser/context.hpp>
#include <gpux/ptx/syntax/expression.hpp>

namespace gpux::detail::ptx {

inline std::vector<Formal> formals_of(std::span<const Declaration> declarations) {
  std::vector<Formal> formals;
  for (const Declaration& declaration : declarations) {
    const auto [type, count] = scalars_of(declaration);
    if (declaration.is_register) {
      formals.insert(formals.end(), count, {.type = type, .size = bytes_of(type)});
    } else {
      formals.push_back({.type = declaration.is_array() || count > 1 ? Type::none : type, .size = declaration.size()});
    }
  }
  return formals;
}

inline Prototype prototype_of(const FunctionHeader& header) {
  return {.results = formals_of(header.results), .parameters = formals_of(header.parameters)};
}

/// Reads `(results), callee, (arguments), prototype;`, of which only the callee must be there.
class CallReader {
 public:
  CallReader(Context& context, Arguments& arguments, Instruction& call)
      : context_(context), cursor_(context.cursor), arguments_(arguments), call_(call) {}

  void read() {
    std::vector<Term> results;
    if (cursor_.accept('(')) {
      results = read_list();
      cursor_.expect(',');
    }
    name_ = cursor_.expect(Token::Kind::name, "a function or a register");
    const bool has_arguments = cursor_.peek_second().text == "(" && cursor_.accept(',') && cursor_.accept('(');
    const std::vector<Term> arguments = has_arguments ? read_list() : std::vector<Term>{};
    Operand callee{.type = Type::u64, .position = 1};
    const Prototype* const prototype = resolve(callee);
    cursor_.expect(';');
    if (!prototype || cursor_.failed()) return;

    std::span<const Formal> formals = prototype->parameters;
    if (formals.size() == arguments.size() + 1 && formals.back().is_open()) formals = formals.first(arguments.size());
    bind(results, prototype->results, Operand::Role::write);
    call_.operands.push_back(callee);
    bind(arguments, formals, Operand::Role::read);
  }

 private:
  using Kind = Operand::Kind;

  std::vector<Term> read_list() {
    arguments_.read_until(')');
    for (const Argument& argument : arguments_.all()) {
      if (argument.shape != Argument::Shape::scalar && argument.shape != Argument::Shape::vector) {
        fail_operand(arguments_.terms_of(argument).front());
      }
    }
    return {arguments_.terms().begin(), arguments_.terms().end()};
  }

  void fail_operand(const Term& term) {
    if (term.operand.kind == Kind::label && !term.symbol) context_.fail_undeclared(term.token);
    cursor_.fail(term.token, "a call passes registers, .param variables and constants of its parameters' types");
  }

  const Prototype* resolve(Operand& callee) {
    const auto [symbol, index] = context_.mention(name_);
    if (!symbol) {
      context_.fail_undeclared(name_);
      return nullptr;
    }
    callee.index = *index;
    if (symbol->kind == Symbol::Kind::function && !context_.module.functions[*index].is_kernel) {
      callee.kind = Kind::function;
      return &context_.prototype_of(*index);
    }
    const Specifiers& specifiers = symbol->specifiers;
    if (symbol->kind != Symbol::Kind::reg || specifiers.vector > 1 ||
        !register_fits(specifiers.type, Type::u64, false, false)) {
      cursor_.fail(name_, quote(name_.text) + " is neither a .func nor a 64-bit register");
    }
    callee.kind = Kind::reg;
    cursor_.expect(',');
    return read_prototype();
  }

  /// An indirect call names a `.callprototype`, a `.calltargets` or a variable that lists functions.
  const Prototype* read_prototype() {
    const Token name = cursor_.expect(Token::Kind::name, "a .callprototype or .calltargets");
    const auto [symbol, index] = context_.mention(name);
    if (symbol && symbol->kind == Symbol::Kind::prototype) return &context_.prototypes[*index];
    if (symbol && symbol->kind == Symbol::Kind::module_variable) {
      const std::vector<Relocation>& table = context_.module.variables[*index].relocations;
      if (!table.empty() && table.front().target.kind == Kind::function) {
        return &context_.prototype_of(table.front().target.index);
      }
    }
    cursor_.fail(name, quote(name.text) + " is not an earlier .callprototype, .calltargets or table of functions");
    return nullptr;
  }

  void bind(std::span<const Term> terms, std::span<const Formal> formals, Operand::Role role) {
    if (terms.size() != formals.size()) {
      const std::string_view noun = role == Operand::Role::write ? "result" : "parameter";
      cursor_.fail(name_, concat(quote(name_.text), " has ", counted(formals.size(), noun), ", but the call has ",
                                 terms.size()));
      return;
    }
    for (std::size_t i = 0; i < terms.size(); ++i) {
      Operand operand = operand_of(terms[i], formals[i], role);
      operand.role = role;
      operand.position = role == Operand::Role::write ? 0 : 2;
      call_.operands.push_back(operand);
    }
  }

  Operand operand_of(const Term& term, const Formal& formal, Operand::Role role) {
    Operand operand = term.operand;
    const bool is_result = role == Operand::Role::write;
    const bool is_plain = term.sign == '\0' && operand.selector.count == 0;
    operand.type = formal.type;
    if (operand.kind == Kind::sink && is_result) return operand;
    if (const auto bits = bits_as(formal.type, term.constant());
        operand.kind == Kind::immediate && !is_result && formal.type != Type::none && bits) {
      operand.value = *bits;
      return operand;
    }
    const bool is_parameter = operand.kind == Kind::local_variable && term.symbol->specifiers.space == Space::param;
    if (!is_plain || operand.value != 0 || (operand.kind != Kind::reg && !is_parameter)) {
      fail_operand(term);
      return operand;
    }
    if (context_.draft.is_formal(operand)) {
      cursor_.fail(term.token, quote(term.token.text) + " is the caller's own parameter; a call needs a copy of it");
    }
    operand.type = is_parameter ? term.symbol->specifiers.type : term.type;
    const std::uint64_t size =
        is_parameter ? context_.draft.function.variables[operand.index].size : bytes_of(term.type);
    if (formal.is_open() && is_parameter && !is_result) {
      context_.largest_open_argument = std::max(context_.largest_open_argument, size);
    } else if (size != formal.size) {
      cursor_.fail(term.token, concat(quote(term.token.text), " has ", counted(size, "byte"), ", but ",
                                      quote(name_.text), " declares ", formal.size, " here"));
    }
    return operand;
  }

  Context& context_;
  Cursor& cursor_;
  Arguments& arguments_;
  Instruction& call_;
  Token name_;
};

}  // namespace gpux::detail::ptx
