// Checks what is written against what a form asks for, and makes an instruction's operands of it.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/ptx/isa/form.hpp>
#include <gpux/ptx/isa/operand_rules.hpp>
#include <gpux/ptx/parser/arguments.hpp>
#include <gpux/ptx/parser/computed_operand.hpp>
#include <gpux/ptx/parser/context.hpp>
#include <gpux/ptx/syntax/expression.hpp>

namespace gpux::detail::ptx {

/// Adds operands to one instruction. Once it has refused one, they mean nothing.
class Binder {
 public:
  Binder(Context& context, Instruction& instruction, std::string_view spelling)
      : context_(context), instruction_(instruction), spelling_(spelling) {}

  void bind(const Pattern& pattern, Argument::Shape shape, std::span<const Term> terms, std::size_t position) {
    position_ = static_cast<std::uint8_t>(position);
    const Term& first = terms.front();
    if (shape == Shape::scalar && is_plain_register(pattern, first)) {
      add(first.operand, role_of(pattern), pattern.type);
    } else if (pattern.kind == Pattern::Kind::address) {
      const bool is_address = terms.size() == 1 && (shape == Shape::address || shape == Shape::element);
      if (!is_address) refuse(first, "must be an address, such as [%rd1+4]");
      bind_address(pattern, first);
    } else if (pattern.kind == Pattern::Kind::coordinates) {
      bind_coordinates(pattern, shape, terms);
    } else if (pattern.kind == Pattern::Kind::label || pattern.kind == Pattern::Kind::labels) {
      if (shape != Shape::scalar || first.token.kind != Token::Kind::name) refuse(first, "must be a label");
      bind_labels(pattern, first);
    } else if (shape == Shape::pair || pattern.second_result == Presence::always) {
      bind_pair(pattern, shape, terms);
    } else {
      bind_values(pattern, shape, terms);
    }
  }

 private:
  using Kind = Operand::Kind;
  using Role = Operand::Role;
  using Shape = Argument::Shape;

  static Role role_of(const Pattern& pattern) {
    return pattern.kind == Pattern::Kind::result ? Role::write : Role::read;
  }

  /// The commonest operand by far, which needs no other check.
  static bool is_plain_register(const Pattern& pattern, const Term& term) {
    const Operand& operand = term.operand;
    return operand.kind == Kind::reg && operand.value == 0 && operand.selector.count == 0 && term.sign == '\0' &&
           (pattern.kind == Pattern::Kind::source || pattern.kind == Pattern::Kind::result) && pattern.count == 1 &&
           pattern.second_result != Presence::always &&
           register_fits(term.type, pattern.type, pattern.may_be_wider, false);
  }

  [[gnu::cold]] void refuse(const Term& term, std::string_view complaint) {
    if (term.operand.kind == Kind::label && !term.symbol) context_.fail_undeclared(term.token);
    context_.cursor.fail(term.token, concat("operand ", position_ + 1, " of ", spelling_, " ", complaint));
  }

  void refuse_type(const Term& term, Type wanted) {
    refuse(term,
           concat("has the type ", name_of(wanted), ", but ", quote(term.token.text), " is ", name_of(term.type)));
  }

  void refuse_name(const Term& term) {
    refuse(term, "must be a register or a constant; mov " + quote(term.token.text) + " into a register first");
  }

  void add(const Operand& written, Role role, Type type) {
    Operand& operand = instruction_.operands.emplace_back(written);
    operand.role = role;
    operand.type = type;
    operand.position = position_;
  }

  void add_label(std::uint32_t ticket) { add({.kind = Kind::label, .index = ticket}, Role::read, Type::none); }

  void bind_labels(const Pattern& pattern, const Term& term) {
    Draft& draft = context_.draft;
    if (pattern.kind == Pattern::Kind::label) {
      add_label(draft.labels.mention(std::string(term.token.text), term.token));
    } else if (!term.symbol || term.symbol->kind != Symbol::Kind::branch_targets) {
      refuse(term, "must name an earlier .branchtargets");
    } else if (const auto& tickets = draft.branch_tables[term.operand.index]; tickets.size() > draft.branch_budget) {
      refuse(term, concat("is used more than the limit of ", limits::branch_table_uses, " times"));
    } else {
      draft.branch_budget -= tickets.size();
      for (const std::uint32_t ticket : tickets) add_label(ticket);
    }
  }

  void bind_address(const Pattern& pattern, const Term& term) {
    if (term.sign != '\0' || term.operand.selector.count != 0) refuse(term, "must be a plain address");
    const Space space = pattern.space.value_or(instruction_.space);
    const Kind kind = term.operand.kind;
    if (kind == Kind::reg) {
      if (!holds_address(term.type)) refuse(term, concat("cannot be in a ", name_of(term.type), " register"));
      if ((space == Space::generic || space == Space::global) && bits_of(term.type) != 64) {
        refuse(term, concat("is a ", name_of(space), " address, which needs a 64-bit register"));
      }
      add(term.operand, Role::address, unsigned_type(bits_of(term.type)));
    } else if (kind == Kind::local_variable || kind == Kind::module_variable) {
      check_space(term, space);
      if (space == Space::generic) instruction_.space = term.symbol->specifiers.space;
      add(evaluate(context_, instruction_, term, Type::u64), Role::address, Type::u64);
    } else if (kind == Kind::immediate && term.constant().is_integer()) {
      add(term.operand, Role::address, Type::u64);
    } else {
      refuse(term, "must be a register, a variable or an integer");
    }
  }

  void bind_coordinates(const Pattern& pattern, Shape shape, std::span<const Term> terms) {
    const std::span<const Term> coordinates = terms.subspan(1);
    if (shape != Shape::coordinates || (coordinates.size() != pattern.count && coordinates.size() != 4)) {
      refuse(terms.front(),
             concat("must be a handle and ", counted(pattern.count, "coordinate"), ", as in [%rd1, {...}]"));
    }
    bind_address(pattern, terms.front());
    for (const Term& term : coordinates) bind_scalar(pattern, pattern.type, term, true);
  }

  void check_space(const Term& variable, Space space) {
    const Space actual = variable.symbol->specifiers.space;
    const bool has_generic_address = actual == Space::global || actual == Space::shared || actual == Space::local;
    if (space == Space::generic ? !has_generic_address : actual != space) {
      refuse(variable, concat("is in .", name_of(actual), " space, which the instruction does not name"));
    }
    if (instruction_.opcode == "st"_op && context_.draft.function.is_kernel &&
        context_.draft.is_formal(variable.operand)) {
      refuse(variable, "is a kernel's parameter, which cannot be written");
    }
  }

  void bind_values(const Pattern& pattern, Shape shape, std::span<const Term> terms) {
    const Term& first = terms.front();
    if (shape == Shape::address || shape == Shape::coordinates) refuse(first, "cannot be an address");
    const bool is_split = pattern.type == Type::b128;
    const Type type = is_split ? Type::b64 : pattern.type;
    if (terms.size() == scalar_count(pattern)) {
      for (const Term& term : terms) bind_scalar(pattern, type, term, shape == Shape::vector);
    } else if (is_split && terms.size() == 1 && !first.symbol) {
      // A constant or `_` supplies only the low half.
      bind_scalar(pattern, type, first, false);
      add({.kind = role_of(pattern) == Role::write ? Kind::sink : Kind::immediate}, role_of(pattern), type);
    } else if (pattern.count > 1) {
      refuse(first, "must be a vector of " + counted(pattern.count, "element"));
    } else {
      refuse(first, is_split ? "must be a .b128 register" : "cannot be a vector");
    }
  }

  void bind_pair(const Pattern& pattern, Shape shape, std::span<const Term> terms) {
    if (pattern.second_result == Presence::never) refuse(terms.back(), "cannot have a second part after '|'");
    if (shape != Shape::pair || terms.size() != pattern.count + 1)
      refuse(terms.front(), "must be two results, as in d|p");
    for (const Term& term : terms.first(terms.size() - 1)) bind_scalar(pattern, pattern.type, term, pattern.count > 1);
    bind_scalar(pattern, Type::pred, terms.back(), false);
  }

  void bind_scalar(const Pattern& pattern, Type type, const Term& term, bool is_in_vector) {
    check_decorations(pattern, type, term);
    const Kind kind = term.operand.kind;
    if (kind == Kind::reg) check_register(pattern, type, term, is_in_vector);
    if (pattern.kind == Pattern::Kind::result) {
      if (kind != Kind::sink && (kind != Kind::reg || term.operand.value != 0 || term.sign != '\0')) {
        refuse(term, "is a result, so it must be a register");
      }
      add(term.operand, Role::write, type);
    } else if (kind == Kind::immediate) {
      bind_immediate(pattern, type, term, is_in_vector);
    } else if (pattern.kind == Pattern::Kind::constant) {
      refuse(term, "must be a constant");
    } else if (kind == Kind::sink || kind == Kind::label) {
      refuse(term, "must be a register or a constant");
    } else {
      if (kind == Kind::special) check_special(pattern, type, term, is_in_vector);
      const bool is_value = kind == Kind::reg || kind == Kind::special;
      add(is_value ? evaluate(context_, instruction_, term, type) : address_of(type, term), Role::read, type);
      instruction_.operands.back().negated = term.sign != '\0';
    }
  }

  void check_decorations(const Pattern& pattern, Type type, const Term& term) {
    if ((term.sign == '!' && type != Type::pred) || (term.sign == '-' && !pattern.may_be_negated)) {
      refuse(term, "cannot be negated");
    }
    const Selector& selector = term.operand.selector;
    if (selector.count != 0 && !(pattern.selector && selector_fits(selector, *pattern.selector))) {
      refuse(term, "cannot have this selector");
    }
  }

  void check_register(const Pattern& pattern, Type type, const Term& term, bool is_in_vector) {
    if (!register_fits(term.type, type, pattern.may_be_wider, is_in_vector)) refuse_type(term, type);
    if (term.operand.value != 0 && !holds_address(term.type)) refuse(term, "cannot have an offset");
  }

  void check_special(const Pattern& pattern, Type type, const Term& term, bool is_in_vector) {
    if (!pattern.may_be_name && !is_in_vector && type != Type::pred) refuse_name(term);
    // Old PTX reads special registers through narrower types than they have today.
    if (!register_fits(term.type, type, true, is_in_vector)) refuse_type(term, type);
  }

  /// Checks a variable or a function that stands for its address. Only `mov` and `cvta` keep the name as an operand.
  Operand address_of(Type type, const Term& term) {
    const bool is_function = term.operand.kind == Kind::function;
    const bool is_conversion = instruction_.opcode == "cvta"_op && !instruction_.has(".to"_mod);
    const bool keeps_name = is_conversion || instruction_.opcode == "mov"_op;
    if (!keeps_name && !is_function && !term.has_offset) refuse_name(term);
    if (!holds_address(type)) refuse(term, concat("has the type ", name_of(type), ", which cannot hold an address"));
    if (is_conversion) check_space(term, instruction_.space);
    const Operand operand = evaluate(context_, instruction_, term, type);
    return keeps_name || term.has_subscript() ? operand : take_address(context_, instruction_, operand, type);
  }

  void bind_immediate(const Pattern& pattern, Type type, const Term& term, bool is_in_vector) {
    const bool is_untyped = is_in_vector && bits_of(type) >= 32;
    const Type untyped = bits_of(type) == 32 ? Type::b32 : Type::b64;
    const auto bits = bits_as(is_untyped ? untyped : type, term.constant());
    if (!bits) refuse(term, describe_mismatch(type, term.constant()));
    if (pattern.kind == Pattern::Kind::constant) check_value(pattern, term);
    add({.kind = Kind::immediate, .value = bits.value_or(0)}, Role::read, type);
  }

  void check_value(const Pattern& pattern, const Term& term) {
    const std::uint64_t written = term.operand.value;
    if (instruction_.opcode == "alloca"_op && (!std::has_single_bit(written) || written > limits::alignment)) {
      refuse(term, "must be a power of two, of at most " + std::to_string(limits::alignment));
    }
    const auto is_written = [&](std::int64_t value) { return static_cast<std::uint64_t>(value) == written; };
    if (pattern.values.empty() || std::ranges::any_of(pattern.values, is_written)) return;
    std::string choices;
    for (const std::int32_t value : pattern.values) choices += (choices.empty() ? "" : " or ") + std::to_string(value);
    refuse(term, "must be " + choices);
  }

  Context& context_;
  Instruction& instruction_;
  std::string_view spelling_;
  std::uint8_t position_ = 0;
};

}  // namespace gpux::detail::ptx
