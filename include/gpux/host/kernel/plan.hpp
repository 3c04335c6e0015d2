// A kernel and the functions that it can call, simplified and laid out in memory: where every engine starts.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/host/kernel/call_graph.hpp>
#include <gpux/host/kernel/layout.hpp>
#include <gpux/host/kernel/module_image.hpp>
#include <gpux/ptx/block_order.hpp>
#include <gpux/ptx/expand_guards.hpp>
#include <gpux/ptx/fuse.hpp>
#include <gpux/ptx/liveness.hpp>

namespace gpux::detail::host {

/// The functions that the driver supplies to a module that only declares them.
enum class SystemCall : std::uint8_t { print, allocate, allocate_aligned, release, fail_assertion };

inline std::optional<SystemCall> system_call_named(std::string_view name) {
  if (name == "vprintf") return SystemCall::print;
  if (name == "malloc") return SystemCall::allocate;
  if (name == "__cuda_syscall_aligned_malloc") return SystemCall::allocate_aligned;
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
  Frame frame{};
};

struct KernelPlan {
  std::shared_ptr<const ModuleImage> image;
  std::vector<Routine> routines{};  ///< Callees before their callers, and so the kernel last.
  bool recursive = false;
  SharedLayout shared{};

  [[nodiscard]] const Routine& kernel() const { return routines.back(); }
};

inline Error unsupported(const ModuleImage& image, std::string_view kernel, std::string_view what, std::uint32_t line) {
  return failure(Errc::unsupported, "kernel ", kernel, " cannot run on the host backend, which does not implement ",
                 what, " (", image.place(line), ')');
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

inline Error too_tangled(const ptx::Function& function) {
  return failure(Errc::unsupported, function.name,
                 " keeps too many values across too many branches: the host backend's limit is ", most_live_pairs,
                 " pairs of a register and a basic block");
}

inline Expected<Routine> prepare_routine(const ModuleImage& image, std::uint32_t index) {
  Routine routine{.index = index, .function = image.module().functions[index]};
  if (!image.module().debug && !ptx::fuse_multiply_adds(routine.function, most_live_pairs))
    return too_tangled(routine.function);
  make_returns_explicit(routine.function);
  ptx::expand_guards(routine.function);
  routine.blocks = ptx::ordered_blocks(routine.function);
  routine.live_on_entry = ptx::live_on_entry(routine.function, routine.blocks, most_live_pairs);
  if (routine.live_on_entry.empty()) return too_tangled(routine.function);
  GPUX_TRY(routine.frame, lay_out_frame(image, routine.function));
  return routine;
}

inline Expected<KernelPlan> plan_kernel(std::shared_ptr<const ModuleImage> image, std::uint32_t kernel) {
  const ptx::Module& module = image->module();
  const CallGraph graph = call_graph(module, kernel);
  KernelPlan plan{.image = std::move(image), .recursive = graph.recursive};
  for (const std::uint32_t index : graph.functions) {
    GPUX_TRY(check_supported(*plan.image, module.functions[index], module.functions[kernel].name));
    GPUX_TRY(Routine routine, prepare_routine(*plan.image, index));
    note_shared_uses(module, routine.function, plan.shared);
    plan.routines.push_back(std::move(routine));
  }
  GPUX_TRY(lay_out_shared(*plan.image, plan.shared));
  return plan;
}

}  // namespace gpux::detail::host
