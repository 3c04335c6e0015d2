// Loads and stores at integer addresses. None of them assumes any alignment, but for the atomic ones.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <gpux/host/jit/ir/operations.hpp>

namespace gpux::detail::host::jit::ir {

/// "i32* %v7"
inline std::string pointer_to(Type type, const Value& address) {
  Builder& b = *address.builder;
  const std::string pointer = type.text() + '*';
  return pointer + ' ' + b.text(b.emit(i64, "inttoptr " + b.typed(address) + " to " + pointer));
}

inline Value load(Type type, const Value& address) {
  return address.builder->emit(type, "load " + type.text() + ", " + pointer_to(type, address) + ", align 1");
}

/// Of what does not change while the function runs.
inline Value load_invariant(Type type, const Value& address) {
  return address.builder->emit(
      type, "load " + type.text() + ", " + pointer_to(type, address) + ", align 1, !invariant.load !2");
}

inline void store(const Value& value, const Value& address) {
  Builder& b = *address.builder;
  b.emit(nothing, "store " + b.typed(value) + ", " + pointer_to(value.type, address) + ", align 1");
}

/// Calls an intrinsic that takes pointers. Those of later versions are renamed as they are read.
inline Value call_with_pointers(Builder& b, Type result, const std::string& name, const std::string& types,
                                const std::string& arguments) {
  b.module().set(name, "declare " + result.text() + " @" + name + '(' + types + ')');
  return b.emit(result, "call " + result.text() + " @" + name + '(' + arguments + ')');
}

/// Touches only the lanes whose condition holds.
inline void store_where(const Value& conditions, const Value& vector, const Value& address) {
  Builder& b = *address.builder;
  const std::string type = vector.type.text();
  call_with_pointers(b, nothing, "llvm.masked.store." + vector.type.suffix() + ".p0" + vector.type.suffix(),
                     type + ", " + type + "*, i32, " + conditions.type.text(),
                     b.typed(vector) + ", " + pointer_to(vector.type, address) + ", i32 1, " + b.typed(conditions));
}

/// LLVM would take AVX2's gathers apart, into far more code than it saves time.
inline Value gather_with_avx2(Type element, const Value& base, const Value& indices, unsigned unit) {
  Builder& b = *base.builder;
  const Type part = element.times(32 / element.bytes());
  const std::string name = element == i64 ? "llvm.x86.avx2.gather.d.q.256" : "llvm.x86.avx2.gather.d.d.256";
  const std::string types = part.text() + ", i8*, " + part.of(i32).text() + ", " + part.text() + ", i8";
  const std::string front = b.typed(b.constant(part, 0)) + ", " + pointer_to(i8, base) + ", ";
  const std::string back = ", " + b.typed(b.constant(part, ~std::uint64_t{0})) + ", i8 " + std::to_string(unit);
  std::vector<Value> parts;
  for (unsigned first = 0; first < indices.type.lanes; first += part.lanes) {
    std::string arguments = front;
    arguments.append(b.typed(slice(indices, first, part.lanes))) += back;
    parts.push_back(call_with_pointers(b, part, name, types, arguments));
  }
  return concatenate(parts);
}

/// An element from `base + index × unit` for each of the signed `indices`. `unit` is 1, 2, 4 or 8.
inline Value gather(Type element, const Value& base, const Value& indices, unsigned unit) {
  Builder& b = *base.builder;
  const Module::Features& features = b.module().features();
  if (features.has_avx2 && !features.has_mask_registers) return gather_with_avx2(element, base, indices, unit);
  const Type type = indices.type.of(element);
  const Type step = integer(unit * 8);
  const auto pointers = [&](Type to) { return '<' + std::to_string(type.lanes) + " x " + to.text() + "*>"; };
  const Value places =
      b.emit(i64, "getelementptr " + step.text() + ", " + pointer_to(step, base) + ", " + b.typed(indices));
  const Value cast = b.emit(i64, "bitcast " + pointers(step) + ' ' + b.text(places) + " to " + pointers(element));
  return call_with_pointers(
      b, type, "llvm.masked.gather." + type.suffix() + ".v" + std::to_string(type.lanes) + "p0" + element.suffix(),
      pointers(element) + ", i32, " + type.of(i1).text() + ", " + type.text(),
      pointers(element) + ' ' + b.text(cast) + ", i32 " + std::to_string(element.bytes()) + ", " +
          b.typed(b.constant(type.of(i1), 1)) + ", " + b.typed(b.undefined(type)));
}

inline void prefetch(const Value& address) {
  call_with_pointers(*address.builder, nothing, "llvm.prefetch.p0i8", "i8*, i32, i32, i32",
                     pointer_to(i8, address) + ", i32 0, i32 3, i32 1");
}

inline Value load_atomically(Type type, const Value& address) {
  return address.builder->emit(type, "load atomic " + type.text() + ", " + pointer_to(type, address) +
                                         " seq_cst, align " + std::to_string(type.bytes()));
}

/// Gives the old value. `operation` is such as "add" or "umin".
inline Value update_atomically(std::string_view operation, const Value& address, const Value& operand) {
  Builder& b = *address.builder;
  return b.emit(operand.type, "atomicrmw " + std::string(operation) + ' ' + pointer_to(operand.type, address) + ", " +
                                  b.typed(operand) + " seq_cst");
}

/// Gives the old value.
inline Value compare_and_swap(const Value& address, const Value& expected, const Value& replacement) {
  Builder& b = *address.builder;
  const Value pair = b.emit(i64, "cmpxchg " + pointer_to(expected.type, address) + ", " + b.typed(expected) + ", " +
                                     b.typed(replacement) + " seq_cst seq_cst");
  return b.emit(expected.type, "extractvalue {" + expected.type.text() + ", i1} " + b.text(pair) + ", 0");
}

}  // namespace gpux::detail::host::jit::ir
