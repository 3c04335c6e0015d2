// LLVM's computing instructions as functions of values. A scalar beside a vector counts in every lane, and integer
// constants are folded.
//
// Lanes of threads that are not running hold any bits, and one lane of poison would spoil a whole mask. So the callers
// keep shifts below the width, divisors from 0, and conversions in range, in every lane.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/host/jit/ir/builder.hpp>
#include <gpux/host/jit/ir/value.hpp>

namespace gpux::detail::host::jit::ir {

inline Value knowing_zeros(Value value, unsigned zeros) {
  value.zeros = static_cast<std::uint8_t>(std::min(zeros, value.type.bits()));
  return value;
}

inline Value knowing_most(Value value, std::uint64_t most) {
  value.bound = most;
  return value;
}

/// All ones if it does not fit.
inline std::uint64_t saturated_sum(std::uint64_t a, std::uint64_t b) { return a + b < a ? ~std::uint64_t{0} : a + b; }
inline std::uint64_t saturated_product(std::uint64_t a, std::uint64_t b) {
  return __builtin_mul_overflow(a, b, &a) ? ~std::uint64_t{0} : a;
}

inline Value extract(const Value& vector, const Value& lane) {
  Builder& b = *vector.builder;
  if (vector.is_constant()) return b.constant(vector.type.scalar(), vector.bits);
  return b.emit(vector.type.scalar(), "extractelement " + b.typed(vector) + ", " + b.typed(lane));
}
inline Value extract(const Value& vector, unsigned lane) {
  return extract(vector, vector.builder->constant(i32, lane));
}

inline Value insert(const Value& vector, const Value& element, unsigned lane) {
  Builder& b = *vector.builder;
  return b.emit(vector.type,
                "insertelement " + b.typed(vector) + ", " + b.typed(element) + ", i32 " + std::to_string(lane));
}

/// The lanes of `second` are numbered after those of `first`.
inline Value permute(const Value& first, const Value& second, std::span<const std::uint64_t> lanes) {
  Builder& b = *first.builder;
  return b.emit(first.type.times(static_cast<unsigned>(lanes.size())),
                "shufflevector " + b.typed(first) + ", " + b.typed(second) + ", " + b.typed(b.constants(i32, lanes)));
}
inline Value permute(const Value& vector, std::span<const std::uint64_t> lanes) {
  return permute(vector, vector.builder->undefined(vector.type), lanes);
}

/// `first`, `first + step`, and so on.
inline std::vector<std::uint64_t> progression(unsigned count, std::uint64_t first = 0, std::uint64_t step = 1) {
  std::vector<std::uint64_t> numbers(count);
  for (unsigned i = 0; i < count; ++i) numbers[i] = first + i * step;
  return numbers;
}

inline Value slice(const Value& vector, unsigned first, unsigned count) {
  return count == vector.type.lanes ? vector : permute(vector, progression(count, first));
}

/// Of a power of two of vectors that have one type.
inline Value concatenate(std::span<const Value> parts) {
  if (parts.size() == 1) return parts.front();
  const Value low = concatenate(parts.first(parts.size() / 2));
  return permute(low, concatenate(parts.last(parts.size() / 2)), progression(2U * low.type.lanes));
}

/// Leaves a vector as it is, and so does a `lanes` of 0.
inline Value splat(const Value& value, unsigned lanes) {
  if (value.is_vector() || lanes == 0) return value;
  Builder& b = *value.builder;
  if (value.is_constant()) return b.constant(value.type.times(lanes), value.bits);
  return permute(insert(b.undefined(value.type.times(1)), value, 0), progression(lanes, 0, 0));
}

/// "a, b", with their one type in front.
inline std::string paired(const Value& a, const Value& b) {
  const Value left = splat(a, b.type.lanes);
  return a.builder->typed(left) + ", " + a.builder->text(splat(b, a.type.lanes));
}

inline Type common_type(const Value& a, const Value& b) { return a.is_vector() ? a.type : b.type; }

/// Such as "fadd" or "udiv".
inline Value binary(std::string_view opcode, const Value& a, const Value& b) {
  return a.builder->emit(common_type(a, b), std::string(opcode) + ' ' + paired(a, b));
}

/// Such as "icmp ult" or "fcmp oeq".
inline Value compare(std::string_view relation, const Value& a, const Value& b) {
  return a.builder->emit(common_type(a, b).of(i1), std::string(relation) + ' ' + paired(a, b));
}

/// Such as "sitofp". The result has as many lanes as `value`.
inline Value cast(std::string_view opcode, const Value& value, Type element) {
  const Type type = value.type.of(element);
  return value.builder->emit(type, std::string(opcode) + ' ' + value.builder->typed(value) + " to " + type.text());
}

/// To a type of the same size in all.
inline Value bitcast(const Value& value, Type type) {
  if (value.type == type) return value;
  return value.builder->emit(type, "bitcast " + value.builder->typed(value) + " to " + type.text());
}

/// The same bits in each lane, as another element.
inline Value reinterpret(const Value& value, Type element) { return bitcast(value, value.type.of(element)); }

/// Cuts or extends an integer.
inline Value resize(const Value& value, Type element, bool is_signed = false) {
  if (value.type.element == element.element) return value;
  if (value.is_constant()) {
    return value.builder->constant(value.type.of(element),
                                   is_signed ? static_cast<std::uint64_t>(value.as_signed()) : value.bits);
  }
  const bool copies_sign = is_signed && value.most() > value.type.all_ones() / 2;
  const char* extension = copies_sign ? "sext" : "zext";
  const Value result = cast(element.bits() < value.type.bits() ? "trunc" : extension, value, element);
  return knowing_most(knowing_zeros(result, value.zeros), copies_sign ? element.all_ones() : value.most());
}

/// One whose result and arguments have one type, such as "fma" or "umin". `flags` follow those as they are.
inline Value intrinsic(std::string_view name, std::initializer_list<Value> arguments,
                       std::initializer_list<Value> flags = {}) {
  const Type type = std::ranges::max(arguments, {}, [](const Value& value) { return value.type.lanes; }).type;
  std::vector<Value> all;
  for (const Value& argument : arguments) all.push_back(splat(argument, type.lanes));
  all.insert(all.end(), flags);
  return all.front().builder->call(type, "llvm." + std::string(name) + '.' + type.suffix(), all);
}

/// LLVM 17 and 19, at least, write a wrong truth table when they join AVX-512's blend to a `vpternlog` that reads
/// memory. This keeps them from joining it to anything.
inline Value kept_from_blend(const Value& vector) {
  const bool is_at_risk = vector.builder->module().features().has_mask_registers && vector.type.bits() >= 32;
  if (!is_at_risk || vector.is_constant()) return vector;
  return bitcast(intrinsic("arithmetic.fence", {reinterpret(vector, vector.type.bits() == 32 ? f32 : f64)}),
                 vector.type);
}

inline Value select(const Value& condition, const Value& yes, const Value& no) {
  const unsigned lanes = std::max({condition.type.lanes, yes.type.lanes, no.type.lanes});
  if (condition.is_constant() || yes == no) return splat(condition.is(0) ? no : yes, lanes);
  Builder& b = *condition.builder;
  Value first = splat(yes, lanes);
  Value second = splat(no, lanes);
  Value& variable = first.is_constant() ? second : first;
  if (condition.is_vector()) variable = kept_from_blend(variable);
  return knowing_zeros(
      b.emit(first.type, "select " + b.typed(condition) + ", " + b.typed(first) + ", " + b.typed(second)),
      std::min(yes.zeros, no.zeros));
}

/// An integer with a bit for each of 8, 16, 32 or 64 conditions, and the reverse.
inline Value to_bits(const Value& conditions);
inline Value to_conditions(const Value& bits);

/// A vector of conditions that came from a word, or one condition for all 32 lanes, as a word.
inline std::optional<Value> cheap_bits(const Value& conditions) {
  if (!conditions.is_vector()) return resize(conditions, i32, true);
  const bool is_cheap = conditions.is_constant() || conditions.builder->bits_of(conditions) != nullptr;
  return is_cheap && conditions.type.lanes == 32 ? std::optional(to_bits(conditions)) : std::nullopt;
}

/// An integer operation in which the order of the operands does not matter, and `neutral` changes nothing.
template <class Fold>
Value commutative(std::string_view opcode, Value a, Value b, std::uint64_t neutral, unsigned zeros, Fold fold) {
  if (a.is_constant()) std::swap(a, b);
  if (a.is_constant()) return a.builder->constant(common_type(a, b), fold(a.bits, b.bits));
  if (b.is(neutral)) return splat(a, b.type.lanes);
  if (common_type(a, b) == i1.times(32) && (a.builder->bits_of(a) != nullptr || a.builder->bits_of(b) != nullptr)) {
    const std::optional<Value> left = cheap_bits(a);
    const std::optional<Value> right = cheap_bits(b);
    if (left && right && opcode != "add") return to_conditions(binary(opcode, *left, *right));
  }
  return knowing_zeros(binary(opcode, a, b), zeros);
}

// These are for integers.

inline Value operator+(const Value& a, const Value& b) {
  return knowing_most(commutative("add", a, b, 0, std::min(a.zeros, b.zeros), std::plus{}),
                      saturated_sum(a.most(), b.most()));
}
inline Value operator|(const Value& a, const Value& b) {
  return commutative("or", a, b, 0, std::min(a.zeros, b.zeros), std::bit_or{});
}
inline Value operator^(const Value& a, const Value& b) {
  return commutative("xor", a, b, 0, std::min(a.zeros, b.zeros), std::bit_xor{});
}
inline Value operator*(const Value& a, const Value& b) {
  if (a.is(0) || b.is(0)) return a.builder->constant(common_type(a, b), 0);
  return knowing_most(commutative("mul", a, b, 1, a.zeros + b.zeros, std::multiplies{}),
                      saturated_product(a.most(), b.most()));
}
inline Value operator&(const Value& a, const Value& b) {
  if (a.is(0) || b.is(0)) return a.builder->constant(common_type(a, b), 0);
  return knowing_most(commutative("and", a, b, ~std::uint64_t{0}, std::max(a.zeros, b.zeros), std::bit_and{}),
                      std::min(a.most(), b.most()));
}
inline Value operator-(const Value& a, const Value& b) {
  if (b.is_constant()) return a + b.like(0 - b.bits);
  return knowing_zeros(binary("sub", a, b), std::min(a.zeros, b.zeros));
}
inline Value operator<<(const Value& a, const Value& b) {
  if (b.is_constant() && (a.is_constant() || b.is(0))) return a * b.like(std::uint64_t{1} << b.bits);
  return knowing_zeros(binary("shl", a, b), a.zeros + (b.is_constant() ? static_cast<unsigned>(b.bits) : 0));
}

inline Value shift_right(const Value& a, const Value& b, bool is_signed) {
  is_signed = is_signed && a.most() > a.type.all_ones() / 2;
  if (!b.is_constant()) return binary(is_signed ? "ashr" : "lshr", a, b);
  if (b.is(0)) return splat(a, b.type.lanes);
  const std::uint64_t most = is_signed ? a.type.all_ones() : a.most() >> b.bits;
  if (a.is_constant() || most == 0) {
    return a.builder->constant(common_type(a, b),
                               is_signed ? static_cast<std::uint64_t>(a.as_signed() >> b.bits) : most);
  }
  const unsigned zeros = a.zeros > b.bits ? a.zeros - static_cast<unsigned>(b.bits) : 0;
  return knowing_most(knowing_zeros(binary(is_signed ? "ashr" : "lshr", a, b), zeros), most);
}

/// Brings in zeros.
inline Value operator>>(const Value& a, const Value& b) { return shift_right(a, b, false); }
inline Value operator~(const Value& a) { return a ^ a.like(~std::uint64_t{0}); }
inline Value operator-(const Value& a) { return a.like(0) - a; }

// clang-format off
inline Value operator+(const Value& a, std::uint64_t b) { return a + a.like(b); }
inline Value operator-(const Value& a, std::uint64_t b) { return a - a.like(b); }
inline Value operator*(const Value& a, std::uint64_t b) { return a * a.like(b); }
inline Value operator&(const Value& a, std::uint64_t b) { return a & a.like(b); }
inline Value operator|(const Value& a, std::uint64_t b) { return a | a.like(b); }
inline Value operator^(const Value& a, std::uint64_t b) { return a ^ a.like(b); }
inline Value operator<<(const Value& a, std::uint64_t b) { return a << a.like(b); }
inline Value operator>>(const Value& a, std::uint64_t b) { return a >> a.like(b); }
// clang-format on

inline Value equal(const Value& a, const Value& b) {
  if (a == b || (a.is_constant() && b.is_constant()))
    return a.builder->constant(common_type(a, b).of(i1), a.bits == b.bits ? 1 : 0);
  return compare("icmp eq", a, b);
}
inline Value equal(const Value& a, std::uint64_t b) { return equal(a, a.like(b)); }
inline Value nonzero(const Value& a) { return a.is_constant() ? ~equal(a, 0) : compare("icmp ne", a, a.like(0)); }

inline Value less(const Value& a, const Value& b, bool is_signed = false) {
  if (!a.is_constant() || !b.is_constant()) return compare(is_signed ? "icmp slt" : "icmp ult", a, b);
  const bool holds = is_signed ? a.as_signed() < b.as_signed() : a.bits < b.bits;
  return a.builder->constant(common_type(a, b).of(i1), holds ? 1 : 0);
}

inline Value to_bits(const Value& conditions) {
  const Type type = integer(conditions.type.lanes);
  if (conditions.is_constant()) return conditions.builder->constant(type, 0 - conditions.bits);
  const Value* known = conditions.builder->bits_of(conditions);
  return known != nullptr ? *known : bitcast(conditions, type);
}

/// Without mask registers, a lane's sign is what a blend reads.
inline Value to_conditions(const Value& bits) {
  Builder& b = *bits.builder;
  const Type type = i1.times(bits.type.bits());
  if (bits.is(0) || bits.is(~std::uint64_t{0})) return b.constant(type, bits.bits);
  const auto by_signs = [&] {
    const Value signs = bits << b.constants(i32, progression(32, 31, ~std::uint64_t{0}));
    return less(signs, signs.like(0), true);
  };
  const Value conditions =
      b.module().features().has_mask_registers || bits.type != i32 ? bitcast(bits, type) : by_signs();
  b.remember_bits(conditions, bits);
  return conditions;
}

/// Both take a scalar too.
inline Value any(const Value& conditions) { return conditions.is_vector() ? nonzero(to_bits(conditions)) : conditions; }
inline Value all(const Value& conditions) {
  return conditions.is_vector() ? equal(to_bits(conditions), ~std::uint64_t{0}) : conditions;
}

}  // namespace gpux::detail::host::jit::ir

namespace gpux::detail::host::jit {
using ir::binary;  // Or else the name would be that of a namespace further out.
}
