// Code that several instructions share, as a function of the module. LLVM needs milliseconds for each copy of it.
#pragma once

#include <functional>
#include <span>
#include <string>

#include <gpux/core/message.hpp>
#include <gpux/host/jit/lanes/site.hpp>

namespace gpux::detail::host::jit::lanes {

/// Tells apart all instructions whose code differs, but for their sources.
inline std::string name_of_form(const ptx::Instruction& instruction, bool flushes) {
  std::string name = concat(flushes ? "flushing." : "ptx.", ptx::name_of(instruction.opcode));
  for (std::size_t i = 0; i < instruction.modifiers.size(); ++i) {
    if (instruction.modifiers[i]) name += ptx::modifier_names[i];
  }
  if (const auto [m, n, k] = instruction.shape; m != 0) name += concat(".m", m, 'n', n, 'k', k);
  for (const ptx::Type type : instruction.types) name += ptx::name_of(type);
  return name;
}

/// Writes the function unless the module has it, and calls it. `body` is given a site with `arguments` as its sources,
/// of which constants stay constants. Its result comes back, and its doubts become the caller's.
inline Value call_subroutine(Site& site, ir::Type result, std::span<const Value> arguments,
                             const std::function<Value(Site&)>& body) {
  std::string name = name_of_form(site.instruction, site.flushes);
  std::string list;
  for (const Value& argument : arguments) {
    name += '.' + (argument.is_constant() ? std::to_string(argument.bits) : argument.type.suffix());
    if (!argument.is_constant()) list += (list.empty() ? "" : ", ") + site.builder.typed(argument);
  }
  const std::string pair = '{' + result.text() + ", i1}";
  if (!site.builder.module().has(name)) {
    ir::Builder b(site.builder.module());
    Values parameters;
    for (const Value& x : arguments)
      parameters.push_back(x.is_constant() ? b.constant(x.type, x.bits) : b.parameter(x.type));
    const Context context{b, site.target, site.flushes, {}};
    Site inner(context, site.instruction, parameters);
    const Value value = body(inner);
    const Value doubt = inner.any_doubt();
    const Value half = b.emit(result, concat("insertvalue ", pair, " undef, ", b.typed(value), ", 0"));
    const Value both = b.emit(result, concat("insertvalue ", pair, ' ', b.text(half), ", ", b.typed(doubt), ", 1"));
    b.emit(ir::nothing, concat("ret ", pair, ' ', b.text(both)));
    b.define(name, "internal " + pair, "noinline readnone");
  }
  ir::Builder& b = site.builder;
  const std::string both = concat(pair, ' ', b.text(b.emit(result, concat("call ", pair, " @", name, '(', list, ')'))));
  if (site.has_doubts()) site.replace_doubts(b.emit(ir::i1, "extractvalue " + both + ", 1"));
  return b.emit(result, "extractvalue " + both + ", 0");
}

/// Counts the long instructions of a module, and tells whether this is among the first few. In a kernel with more, the
/// registers that a call spills are spilled anyway.
inline bool may_inline(ir::Module& code) {
  constexpr unsigned most = 8;
  for (unsigned count = 0; count < most; ++count) {
    const std::string token = concat("inlined ", count);
    if (code.has(token)) continue;
    code.set(token, "");
    return true;
  }
  return false;
}

}  // namespace gpux::detail::host::jit::lanes
