// A kernel and the functions that it can call, simplified and laid out in memory: where every engine starts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/host/kernel/call_graph.hpp>
#include <gpux/host/kernel/limits.hpp>
#include <gpux/host/kernel/module_image.hpp>
#include <gpux/ptx/block_order.hpp>
#include <gpux/ptx/expand_guards.hpp>
#include <gpux/ptx/fuse.hpp>
#include <gpux/ptx/liveness.hpp>

namespace gpux::detail::host {

/// The functions that the driver supplies to a module that only declares them.
enum class SystemCall : std::uint8_t { print, allocate, release, fail_assertion };

inline std::optional<SystemCall> system_call_named(std::string_view name) {
  if (name == "vprintf") return SystemCall::print;
  if (name == "malloc") return SystemCall::allocate;
  if (name == "free") return SystemCall::release;
  if (name == "__assertfail") return SystemCall::fail_assertion;
  return std::nullopt;
}

/// One function of a plan.
struct Routine {
  std::uint32_t index = 0;  ///< In the module.
  /// Multiply-adds are fused, only `bra` has a guard, and every way out is a `ret`, `exit` or `trap`.
  ptx::Function function{};
  std::vector<ptx::BasicBlock> blocks{};
  std::vector<std::vector<std::uint32_t>> live_on_entry{};
  /// Of each variable: its offset in the frame, or the address of a kernel's parameter.
  std::vector<std::uint32_t> addresses{};
  std::uint32_t frame_size = 0;
  std::uint32_t frame_alignment = 16;
};

struct SharedLayout {
  std::map<std::uint32_t, std::uint32_t> addresses;  ///< By the variable's index in the module.
  std::uint32_t begin = ops::reserved_shared_bytes;  ///< The lowest address that the kernel may touch.
  std::uint32_t dynamic_begin = ops::reserved_shared_bytes;

  [[nodiscard]] std::uint32_t static_bytes() const { return dynamic_begin - ops::reserved_shared_bytes; }
};

struct KernelPlan {
  std::shared_ptr<const ModuleImage> image;
  std::vector<Routine> routines{};  ///< Callees before their callers, and so the kernel last.
  bool recursive = false;
  SharedLayout shared{};

  [[nodiscard]] const Routine& kernel() const { return routines.back(); }
};

inline Error unsupported(const ModuleImage& image, std::string_view kernel, std::string_view what, std::uint32_t line) {
  return {Errc::unsupported, "kernel " + std::string(kernel) +
                                 " cannot run on the host backend, which does not implement " + std::string(what) +
                                 " (" + image.place(line) + ')'};
}

inline Status check_supported(const ModuleImage& image, const ptx::Function& function, std::string_view kernel) {
  if (!function.unknown_forms.empty()) {
    return unsupported(image, kernel, function.unknown_forms.front().what, function.unknown_forms.front().line);
  }
  if (function.needs_cluster) return unsupported(image, kernel, "cluster launches", function.line);
  for (const ptx::Instruction& instruction : function.body) {
    if (instruction.opcode != "call"_op || callee_of(instruction).kind != ptx::Operand::Kind::function) continue;
    const ptx::Function& callee = image.module().functions[callee_of(instruction).index];
    if (callee.is_kernel) return unsupported(image, kernel, "calls of a kernel", instruction.line);
    if (!callee.is_defined && !system_call_named(callee.name)) {
      return unsupported(image, kernel, "the undefined function " + callee.name, instruction.line);
    }
  }
  return {};
}

inline Status lay_out_frame(const ModuleImage& image, Routine& routine) {
  const ptx::Function& function = routine.function;
  routine.addresses.assign(function.variables.size(), 0);
  if (function.is_kernel) {
    std::uint64_t end = ops::kernel_parameters;
    for (const ptx::Parameter& parameter : function.parameters) {
      const ptx::Variable& variable = function.variables[parameter.index];
      routine.addresses[parameter.index] = static_cast<std::uint32_t>(align_up(end, variable.alignment));
      end = routine.addresses[parameter.index] + variable.size;
    }
  }
  for (std::size_t i = 0; i < function.variables.size(); ++i) {
    if (routine.addresses[i] != 0) continue;
    const ptx::Variable& variable = function.variables[i];
    const std::uint64_t address = align_up(routine.frame_size, variable.alignment);
    if (variable.size > most_stack_bytes || address + variable.size > most_stack_bytes) {
      return Error(Errc::compile_failed, image.place(variable.line) + ": with " + variable.name + ", " + function.name +
                                             " needs over " + std::to_string(most_stack_bytes) +
                                             " bytes of local memory");
    }
    routine.addresses[i] = static_cast<std::uint32_t>(address);
    routine.frame_size = static_cast<std::uint32_t>(address + variable.size);
    routine.frame_alignment = std::max(routine.frame_alignment, variable.alignment);
  }
  return {};
}

/// Ends the body with a `ret`, and makes each `ret` read the results that are in registers.
inline void make_returns_explicit(ptx::Function& function) {
  ptx::Instruction last{.opcode = "ret"_op, .line = function.line};
  if (!function.body.empty()) last.offset = function.body.back().offset;
  function.body.push_back(std::move(last));
  for (ptx::Instruction& instruction : function.body) {
    if (instruction.opcode != "ret"_op) continue;
    for (const ptx::Parameter& result : function.results) {
      if (!result.is_register) continue;
      instruction.operands.push_back(
          {.kind = ptx::Operand::Kind::reg, .type = function.registers[result.index], .index = result.index});
    }
  }
}

inline Expected<Routine> prepare_routine(const ModuleImage& image, std::uint32_t index) {
  Routine routine{.index = index, .function = image.module().functions[index]};
  if (!image.module().debug) ptx::fuse_multiply_adds(routine.function);
  make_returns_explicit(routine.function);
  ptx::expand_guards(routine.function);
  routine.blocks = ptx::ordered_blocks(routine.function);
  routine.live_on_entry = ptx::live_on_entry(routine.function, routine.blocks);
  GPUX_TRY(lay_out_frame(image, routine));
  return routine;
}

/// Notes the shared variables that `function` names, and whether it uses the reserved bytes.
inline void note_shared_uses(const ptx::Module& module, const ptx::Function& function, SharedLayout& layout) {
  for (const ptx::Instruction& instruction : function.body) {
    for (const ptx::Operand& operand : instruction.operands) {
      if (operand.kind == ptx::Operand::Kind::module_variable) {
        if (module.variables[operand.index].space == ptx::Space::shared) layout.addresses[operand.index] = 0;
      } else if (operand.kind == ptx::Operand::Kind::special) {
        if (name_of(static_cast<ptx::Special>(operand.index)).starts_with("%reserved_smem")) layout.begin = 0;
      }
    }
  }
}

inline Status lay_out_shared(KernelPlan& plan) {
  const ptx::Module& module = plan.image->module();
  SharedLayout& layout = plan.shared;
  for (const Routine& routine : plan.routines) note_shared_uses(module, routine.function, layout);
  const auto is_dynamic = [&](std::uint32_t index) {
    return module.variables[index].linkage == ptx::Linkage::external;
  };
  std::uint64_t end = ops::reserved_shared_bytes;
  std::uint32_t dynamic_alignment = 1;
  for (auto& [index, address] : layout.addresses) {
    const ptx::Variable& variable = module.variables[index];
    const std::uint64_t begin = align_up(end, variable.alignment);
    if (variable.size > most_static_shared_bytes || begin + variable.size > most_static_shared_bytes) {
      return Error(Errc::compile_failed, plan.image->place(variable.line) + ": with " + variable.name + ", " +
                                             plan.kernel().function.name +
                                             " needs more shared memory than any device has");
    }
    if (is_dynamic(index)) {
      dynamic_alignment = std::max({dynamic_alignment, variable.alignment, 16U});
    } else {
      address = static_cast<std::uint32_t>(begin);
      end = begin + variable.size;
    }
  }
  layout.dynamic_begin = static_cast<std::uint32_t>(align_up(end, dynamic_alignment));
  for (auto& [index, address] : layout.addresses) {
    if (is_dynamic(index)) address = layout.dynamic_begin;
  }
  return {};
}

inline Expected<KernelPlan> plan_kernel(std::shared_ptr<const ModuleImage> image, std::uint32_t kernel) {
  const ptx::Module& module = image->module();
  const CallGraph graph = call_graph(module, kernel);
  KernelPlan plan{.image = std::move(image), .recursive = graph.recursive};
  for (const std::uint32_t index : graph.functions) {
    GPUX_TRY(check_supported(*plan.image, module.functions[index], module.functions[kernel].name));
    GPUX_TRY(Routine routine, prepare_routine(*plan.image, index));
    plan.routines.push_back(std::move(routine));
  }
  GPUX_TRY(lay_out_shared(plan));
  return plan;
}

}  // namespace gpux::detail::host
