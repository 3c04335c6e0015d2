// Resolves a function's operands to slots.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/host/interpreter/code.hpp>
#include <gpux/host/interpreter/slot_allocation.hpp>
#include <gpux/host/interpreter/thread_set.hpp>
#include <gpux/host/kernel/plan.hpp>
#include <gpux/host/ops/special_register.hpp>

namespace gpux::detail::host::interpreter {

/// The slots that all of a kernel's functions share: those that are only read, and those that are only written.
class CommonSlots {
 public:
  explicit CommonSlots(Code& code) : code_(code) {
    code_.slots = {{Width::predicate, true}, {Width::narrow, true}, {Width::wide, true}};  // See `spare_slot`.
    code_.frame = add(Width::narrow, true);
  }

  Slot of(const Preset& preset) {
    const auto [found, is_new] = presets_.try_emplace(preset);
    if (!is_new) return found->second;
    const auto variation =
        preset.kind == Preset::Kind::special ? ops::variation_of(preset.special) : ops::Variation::launch;
    found->second = variation == ops::Variation::thread ? add(Width::narrow, true) : add(Width::wide, false);
    (variation == ops::Variation::block ? code_.block_presets : code_.launch_presets)
        .push_back({preset, found->second});
    return found->second;
  }

  Use constant(std::uint64_t value, ptx::Type type) {
    return {of({.value = type == ptx::Type::pred ? Bits{value != 0} : value}), width_of(type), type};
  }

 private:
  Slot add(Width width, bool can_vary) {
    code_.slots.resize(code_.slots.size() + 1, {width, can_vary});
    return static_cast<Slot>(code_.slots.size() - 1);
  }

  Code& code_;
  std::map<Preset, Slot> presets_;
};

inline bool is_clock(const ptx::Operand& operand) {
  return operand.kind == ptx::Operand::Kind::special &&
         ops::variation_of(static_cast<ptx::Special>(operand.index)) == ops::Variation::time;
}

class Operands {
 public:
  Operands(const KernelPlan& plan, const Routine& routine, Code& code, CommonSlots& common)
      : plan_(plan), routine_(routine), code_(code), common_(common), slot_of_(routine.function.registers.size()) {
    forward_invariants();
    allocate_slots(routine, slot_of_, code.slots);
  }

  /// Whether the instruction needs no step, as its results stand for slots that are only read.
  [[nodiscard]] bool is_forwarded(std::uint32_t instruction) const { return forwarded_[instruction]; }

  /// Empty for a register that is forwarded, and so needs no care.
  [[nodiscard]] std::optional<Slot> own_slot(std::uint32_t reg) const {
    return is_invariant_[reg] ? std::nullopt : slot_of_[reg];
  }

  /// `space` is that in which the instruction reads an address.
  Expected<Use> resolve(const ptx::Operand& operand, ptx::Space space, std::uint32_t line) {
    using Kind = ptx::Operand::Kind;
    const bool is_address = operand.role == ptx::Operand::Role::address;
    ptx::Type type = operand.type != ptx::Type::none ? operand.type : ptx::Type::u64;
    if (is_address) type = ops::has_short_addresses(space) ? ptx::Type::u32 : ptx::Type::u64;
    const auto window = [&](ptx::Space own) {
      return is_address && space == ptx::Space::generic ? ops::window_of(own, plan_.image->bank()) : 0;
    };
    switch (operand.kind) {
      case Kind::reg: {
        const unsigned bits = bits_of(routine_.function.registers[operand.index]);
        if (is_address && bits < bits_of(type)) type = bits == 32 ? ptx::Type::u32 : ptx::Type::u16;
        return in_slot(*slot_of_[operand.index], type, operand);
      }
      case Kind::immediate:
        return common_.constant(type == ptx::Type::pred && operand.negated ? Bits{operand.value == 0} : operand.value,
                                type);
      case Kind::special: {
        Use use = in_slot(common_.of({.kind = Preset::Kind::special,
                                      .value = operand.value,
                                      .special = static_cast<ptx::Special>(operand.index)}),
                          type, operand);
        use.offset = 0;
        return use;
      }
      case Kind::local_variable: return in_frame(operand.index, type, operand.value + window(ptx::Space::local));
      case Kind::module_variable: {
        const ptx::Space own = plan_.image->module().variables[operand.index].space;
        GPUX_TRY(const Bits address, own == ptx::Space::shared ? plan_.shared.addresses.at(operand.index)
                                                               : plan_.image->address_of(operand, line));
        return common_.constant(address + operand.value + window(own), type);
      }
      case Kind::function:
        return common_.constant(ops::function_address(operand.index) + operand.value, ptx::Type::u64);
      default: return Use(spare_slot(width_of(type)), width_of(type), type);
    }
  }

  /// A `.param` variable that a call passes by value.
  Use passed_variable(std::uint32_t variable) {
    Use use = in_frame(variable, ptx::Type::u32, 0);
    use.is_variable = true;
    use.variable_size = static_cast<std::uint32_t>(routine_.function.variables[variable].size);
    return use;
  }

  Use resolve(const ptx::Parameter& parameter) {
    if (!parameter.is_register) return passed_variable(parameter.index);
    const ptx::Type type = routine_.function.registers[parameter.index];
    return {*slot_of_[parameter.index], width_of(type), type};
  }

 private:
  [[nodiscard]] Use in_slot(Slot slot, ptx::Type type, const ptx::Operand& operand) const {
    Use use(slot, code_.slots[slot].can_vary ? code_.slots[slot].width : width_of(type), type, operand.value);
    use.negated = operand.negated && type == ptx::Type::pred;
    return use;
  }

  Use in_frame(std::uint32_t variable, ptx::Type type, std::uint64_t offset) {
    offset += routine_.frame.addresses[variable];
    return routine_.function.is_kernel ? common_.constant(offset, type) : Use(code_.frame, Width::narrow, type, offset);
  }

  /// The slot that always holds what the instruction would give its `nth` result, if there is one.
  std::optional<Slot> invariant_result(const ptx::Instruction& instruction, std::size_t nth) {
    const ptx::Operand& source = instruction.operands.back();
    const ptx::Type type = instruction.operands[nth].type;
    if (instruction.opcode == "ld"_op) {
      if (!routine_.function.is_kernel || source.kind != ptx::Operand::Kind::local_variable) return std::nullopt;
      const Bits address = routine_.frame.addresses[source.index];
      const Bits offset = source.value + nth * bytes_of(type);
      const Bits size = routine_.function.variables[source.index].size;
      const bool in_bounds = offset < size && bytes_of(type) <= size - offset;
      if (address < ops::kernel_parameters || !in_bounds) return std::nullopt;
      return common_.of(
          {.kind = Preset::Kind::parameter, .value = address - ops::kernel_parameters + offset, .type = type});
    }
    const bool copies = instruction.opcode == "mov"_op || instruction.space == ptx::Space::global;
    if (!copies || instruction.operands.size() != 2 || type == ptx::Type::pred || is_clock(source)) return std::nullopt;
    if (source.kind == ptx::Operand::Kind::reg && !is_invariant_[source.index]) return std::nullopt;
    const Expected<Use> use = resolve(source, instruction.space, instruction.line);
    if (!use || use->slot == code_.frame || use->offset != 0 || use->width != width_of(type)) return std::nullopt;
    return use->slot;
  }

  /// A register that is only ever given a constant, a kernel's parameter or a special register needs no slot.
  void forward_invariants() {
    const ptx::Function& function = routine_.function;
    std::vector<std::uint32_t> writers(function.registers.size());
    for (const auto* list : {&function.parameters, &function.results}) {
      for (const ptx::Parameter& parameter : *list) {
        if (parameter.is_register) ++writers[parameter.index];
      }
    }
    for (const ptx::Instruction& instruction : function.body) {
      ptx::for_each_written(instruction, [&](std::uint32_t reg) { ++writers[reg]; });
    }
    is_invariant_.resize(function.registers.size());
    for (const ptx::Instruction& instruction : function.body) forwarded_.push_back(forward(instruction, writers));
  }

  bool forward(const ptx::Instruction& instruction, const std::vector<std::uint32_t>& writers) {
    if (instruction.opcode != "ld"_op && instruction.opcode != "mov"_op && instruction.opcode != "cvta"_op)
      return false;
    std::vector<std::pair<std::uint32_t, Slot>> results;
    for (const ptx::Operand& operand : instruction.operands) {
      if (operand.role != ptx::Operand::Role::write) break;
      if (operand.kind != ptx::Operand::Kind::reg || writers[operand.index] != 1) return false;
      const std::optional<Slot> slot = invariant_result(instruction, results.size());
      if (!slot) return false;
      results.emplace_back(operand.index, *slot);
    }
    for (const auto& [reg, slot] : results) {
      slot_of_[reg] = slot;
      is_invariant_[reg] = true;
    }
    return true;
  }

  const KernelPlan& plan_;
  const Routine& routine_;
  Code& code_;
  CommonSlots& common_;
  std::vector<std::optional<Slot>> slot_of_;
  std::vector<bool> is_invariant_;
  std::vector<bool> forwarded_;
};

}  // namespace gpux::detail::host::interpreter
