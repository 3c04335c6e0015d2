// What the regions of a kernel share while they are written.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include <gpux/core/round_up.hpp>
#include <gpux/host/jit/costs.hpp>
#include <gpux/host/jit/flow/graph.hpp>
#include <gpux/host/jit/flow/scopes.hpp>
#include <gpux/host/jit/program.hpp>
#include <gpux/host/jit/target.hpp>

namespace gpux::detail::host::jit {

/// What code is specialised for.
struct Variant {
  ops::Triple threads{};
  bool has_short_rows = true;  ///< Whether the grid is under 2^31 threads wide.

  friend bool operator==(const Variant&, const Variant&) = default;
  friend auto operator<=>(const Variant&, const Variant&) = default;
};

template <class Test>
bool any_instruction(const KernelPlan& plan, Test test) {
  return std::ranges::any_of(plan.routines,
                             [&](const Routine& routine) { return std::ranges::any_of(routine.function.body, test); });
}

class Translation {
 public:
  Translation(const KernelPlan& of_plan, const interpreter::Code& of_code, const Variant& for_variant,
              const Target& for_target, Program& into)
      : plan(of_plan), code(of_code), variant(for_variant), target(for_target), program(into) {
    program.regions = {{.is_full = program.gangs.are_alike(), .is_reached = true}};
  }

  /// Forgets all but the regions and the forms of their registers.
  void restart() {
    this->module = ir::Module({target.has_avx512, target.has_avx2});
    has_changed = false;
    costs = {};
    program.requests.clear();
    program.presets.clear();
    program.workspace = Allotment(sizeof(Workspace));
    program.local_bytes = round_up(scopes.deepest_stack(), 4) * warp_size;
    program.gang_memory = Allotment(program.local_bytes);
    program.masks = program.workspace.take(program.gangs.size() * 4);
    program.arrivals = program.workspace.take(program.gangs.size() * 4);
    for (const auto& [preset, slot] : code.launch_presets) {
      if (preset.kind != interpreter::Preset::Kind::constant && !code.slots[slot].can_vary)
        program.presets.emplace_back(slot, program.workspace.take(8));
    }
    homes_.clear();
    scratch_bytes_ = 0;
  }

  /// Space in the workspace that lasts for one step.
  std::uint32_t scratch(std::uint32_t bytes) {
    if (bytes > scratch_bytes_) {
      scratch_bytes_ = std::max(2 * bytes, 8 * result_bytes);
      scratch_ = program.workspace.take(scratch_bytes_);
    }
    return scratch_;
  }

  /// A register's parts have the same homes at every barrier, so what a region leaves alone stays where it is.
  Stored at_home(Slot slot, const Form& form) {
    Stored stored{.form = form, .is_at_home = true};
    for (const Value& hole : holes_of(form)) {
      const ir::Type type = packed(hole.type);
      const auto [found, is_new] = homes_.try_emplace({slot, stored.places.size(), hole.type});
      if (is_new) found->second = program.gang_memory.take(std::max(type.bytes(), 1U));
      stored.places.push_back(found->second);
    }
    return stored;
  }

  std::uint32_t region_after(const Step& barrier, std::uint32_t scope) {
    const auto [found, is_new] = regions_.try_emplace({&barrier, scope}, program.regions.size());
    if (is_new) program.regions.push_back({&barrier, scope});
    return found->second;
  }

  const KernelPlan& plan;
  const interpreter::Code& code;
  const Variant variant;
  const Target& target;
  Program& program;
  Scopes scopes{plan, code, program.scopes};
  Itinerary itinerary{code, scopes, program.gangs.thread_count()};
  ir::Module module;
  Costs costs;
  bool has_changed = false;  ///< Whether a region was written for forms that no longer hold.

  /// Whether a generic address can be a local one, which means other bytes to each thread.
  const bool has_generic_locals = any_instruction(plan, [](const ptx::Instruction& instruction) {
    const auto is_local = [](const ptx::Operand& operand) {
      return operand.kind == ptx::Operand::Kind::local_variable;
    };
    if (instruction.opcode == "cvta"_op)
      return instruction.space == ptx::Space::local || instruction.space == ptx::Space::param;
    return instruction.space == ptx::Space::generic && instruction.opcode != "call"_op &&
           std::ranges::any_of(instruction.operands, is_local);
  });

 private:
  std::map<std::tuple<Slot, std::size_t, ir::Type>, std::uint32_t> homes_;
  std::map<std::pair<const Step*, std::uint32_t>, std::uint32_t> regions_;
  std::uint32_t scratch_ = 0;
  std::uint32_t scratch_bytes_ = 0;
};

}  // namespace gpux::detail::host::jit
