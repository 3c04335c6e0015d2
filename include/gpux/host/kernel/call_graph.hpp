// The functions that a kernel can reach.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/module.hpp>

namespace gpux::detail::host {

/// The function or the register that a `call` names.
inline const ptx::Operand& callee_of(const ptx::Instruction& call) {
  const ptx::Operand* operand = call.operands.data();
  while (operand->position != 1) ++operand;
  return *operand;
}

/// What an indirect call may reach: the address may come from an initialiser, or from another kernel of the module.
inline std::vector<std::uint32_t> functions_with_address_taken(const ptx::Module& module) {
  std::vector<bool> taken(module.functions.size());
  const auto note = [&](const ptx::Operand& operand) {
    if (operand.kind == ptx::Operand::Kind::function) taken[operand.index] = true;
  };
  for (const ptx::Variable& variable : module.variables) {
    for (const ptx::Relocation& relocation : variable.relocations) note(relocation.target);
  }
  for (const ptx::Function& function : module.functions) {
    for (const ptx::Instruction& instruction : function.body) {
      for (const ptx::Operand& operand : instruction.operands) {
        if (instruction.opcode != "call"_op || operand.position != 1) note(operand);
      }
    }
  }
  std::vector<std::uint32_t> indices;
  for (std::uint32_t index = 0; index < taken.size(); ++index) {
    if (taken[index] && !module.functions[index].is_kernel) indices.push_back(index);
  }
  return indices;
}

struct CallGraph {
  std::vector<std::uint32_t> functions;  ///< Those with a body: callees before their callers, and so the kernel last.
  bool recursive = false;
};

inline CallGraph call_graph(const ptx::Module& module, std::uint32_t kernel) {
  const auto any_pointer = static_cast<std::uint32_t>(module.functions.size());  // Stands between indirect calls.
  const auto callees_of = [&](std::uint32_t caller) {
    if (caller == any_pointer) return functions_with_address_taken(module);
    std::vector<std::uint32_t> callees;
    for (const ptx::Instruction& instruction : module.functions[caller].body) {
      if (instruction.opcode != "call"_op) continue;
      const ptx::Operand& callee = callee_of(instruction);
      callees.push_back(callee.kind == ptx::Operand::Kind::function ? callee.index : any_pointer);
    }
    return callees;
  };

  enum class Visit : std::uint8_t { unseen, open, closed };
  std::vector<Visit> visits(module.functions.size() + 1);
  std::vector<std::pair<std::uint32_t, std::vector<std::uint32_t>>> stack{{kernel, callees_of(kernel)}};
  visits[kernel] = Visit::open;
  CallGraph graph;
  while (!stack.empty()) {
    auto& [caller, callees] = stack.back();
    if (callees.empty()) {
      visits[caller] = Visit::closed;
      if (caller != any_pointer && module.functions[caller].is_defined) graph.functions.push_back(caller);
      stack.pop_back();
      continue;
    }
    const std::uint32_t callee = callees.back();
    callees.pop_back();
    graph.recursive = graph.recursive || visits[callee] == Visit::open;
    if (visits[callee] != Visit::unseen) continue;
    visits[callee] = Visit::open;
    stack.emplace_back(callee, callees_of(callee));
  }
  return graph;
}

}  // namespace gpux::detail::host
