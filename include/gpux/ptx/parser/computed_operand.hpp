// Turns the arithmetic that an operand may hold, such as `a+1` or `array[i]`, into instructions of its own.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>

#include <gpux/ptx/parser/arguments.hpp>
#include <gpux/ptx/parser/context.hpp>
#include <gpux/ptx/syntax/expression.hpp>

namespace gpux::detail::ptx {

inline Type unsigned_type(unsigned bits) {
  if (bits == 64) return Type::u64;
  return bits == 32 ? Type::u32 : Type::u16;
}

/// Emits `step` ahead of `user`, into a new register, and returns that.
inline Operand compute(Context& context, const Instruction& user, Instruction step,
                       std::initializer_list<Operand> sources) {
  const Operand result{.kind = Operand::Kind::reg, .type = step.type(), .index = context.add_registers(step.type())};
  step.operands.emplace_back(result).role = Operand::Role::write;
  for (Operand source : sources) {
    source.type = step.opcode == "cvt"_op ? step.types[1] : step.type();
    source.position = static_cast<std::uint8_t>(step.operands.size());
    if (source.kind == Operand::Kind::immediate) source.value = low_bits(source.value, bits_of(source.type));
    step.operands.push_back(source);
  }
  step.line = user.line;
  step.offset = user.offset;
  step.source = user.source;
  step.caller = user.caller;
  context.body.push_back(std::move(step));
  return result;
}

inline Operand add_offset(Context& context, const Instruction& user, std::uint32_t reg, std::uint64_t offset) {
  const Type type = unsigned_type(bits_of(context.draft.function.registers[reg]));
  return compute(context, user, {.opcode = "add"_op, .types = {type}},
                 {{.kind = Operand::Kind::reg, .index = reg}, {.kind = Operand::Kind::immediate, .value = offset}});
}

/// A register that holds the address of a variable or a function.
inline Operand take_address(Context& context, const Instruction& user, const Operand& named, Type type) {
  return compute(context, user, {.opcode = "mov"_op, .types = {unsigned_type(bits_of(type))}}, {named});
}

/// The operand through which `user` reads `term` as a `type`.
inline Operand evaluate(Context& context, const Instruction& user, const Term& term, Type type) {
  if (term.operand.kind == Operand::Kind::reg && term.operand.value != 0) {
    Operand sum = add_offset(context, user, term.operand.index, term.operand.value);
    sum.selector = term.operand.selector;
    return sum;
  }
  if (!term.has_subscript()) return term.operand;

  const Type address = unsigned_type(bits_of(type));
  const Operand index = add_offset(context, user, term.subscript, term.operand.value);
  const Operand resized = compute(context, user, {.opcode = "cvt"_op, .types = {address, index.type}}, {index});
  const Operand base = take_address(context, user, {.kind = term.operand.kind, .index = term.operand.index}, address);
  const Operand size{.kind = Operand::Kind::immediate, .value = term.symbol->specifiers.element_size()};
  Instruction scale{.opcode = "mad"_op, .types = {address}};
  apply_word(".lo", scale);
  return compute(context, user, scale, {resized, size, base});
}

}  // namespace gpux::detail::ptx
