// A module with its global and constant variables placed in a device's memory and initialised.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/round_up.hpp>
#include <gpux/host/kernel/device_memory.hpp>
#include <gpux/host/kernel/device_state.hpp>
#include <gpux/host/ops/address.hpp>
#include <gpux/ptx/module.hpp>

namespace gpux::detail::host {

class ModuleImage {
 public:
  ModuleImage(ptx::Module module, std::string name, std::shared_ptr<DeviceState> device)
      : module_(std::move(module)), name_(std::move(name)), device_(std::move(device)) {}

  static Expected<std::shared_ptr<const ModuleImage>> load(ptx::Module module, std::string name,
                                                           std::shared_ptr<DeviceState> device) {
    const auto image = std::make_shared<ModuleImage>(std::move(module), std::move(name), std::move(device));
    GPUX_TRY(image->place_globals());
    GPUX_TRY(image->place_constants());
    for (const auto& [index, mapping] : image->variables_) {
      GPUX_TRY(image->initialise(image->module_.variables[index], host_pointer(mapping.region().begin)));
    }
    return std::shared_ptr<const ModuleImage>(image);
  }

  [[nodiscard]] const ptx::Module& module() const { return module_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] DeviceState& device() const { return *device_; }
  [[nodiscard]] const ops::ConstantBank& bank() const { return bank_; }

  /// In linked text, a line is known by the source that it came from.
  [[nodiscard]] ptx::Place origin(std::uint32_t line) const { return module_.origins.place(name_, line); }

  /// "kernels.ptx:71"
  [[nodiscard]] std::string place(std::uint32_t line) const { return origin(line).to_string(); }

  [[nodiscard]] std::optional<Region> variable(std::string_view name) const {
    for (const auto& [index, mapping] : variables_) {
      if (module_.variables[index].name == name) return mapping.region();
    }
    return std::nullopt;
  }

  /// Of a function, or of a global or constant variable in its own state space, without the operand's offset.
  [[nodiscard]] Expected<std::uint64_t> address_of(const ptx::Operand& operand, std::uint32_t line) const {
    if (operand.kind == ptx::Operand::Kind::function) return ops::function_address(operand.index);
    const ptx::Variable& variable = module_.variables[operand.index];
    const auto found = variables_.find(operand.index);
    if (found == variables_.end()) {
      return failure(Errc::compile_failed, place(line), ": this module does not define ", variable.name,
                     " as a global or constant variable, so it has no address");
    }
    return found->second.region().begin - ops::window_of(variable.space, bank_);
  }

 private:
  static bool is_defined_in(const ptx::Variable& variable, ptx::Space space) {
    return variable.space == space && variable.linkage != ptx::Linkage::external;
  }

  [[nodiscard]] Error no_memory(std::uint64_t size, std::string_view what) const {
    return failure(Errc::out_of_memory, name_, ": no memory is left for the ", size, " bytes of ", what);
  }

  Status place_globals() {
    for (std::uint32_t index = 0; index < module_.variables.size(); ++index) {
      const ptx::Variable& variable = module_.variables[index];
      if (!is_defined_in(variable, ptx::Space::global)) continue;
      const auto region = make_region(variable.size, std::max(variable.alignment, 256U), "variable " + variable.name);
      if (!region) return no_memory(variable.size, variable.name);
      variables_.try_emplace(index, device_->machine.memory, *region);
    }
    return {};
  }

  /// Constant addresses may have 32 bits, so these variables share one allocation.
  Status place_constants() {
    std::map<std::uint32_t, std::uint64_t> offsets;
    std::uint64_t declared = 0;
    std::uint64_t alignment = 256;
    for (std::uint32_t index = 0; index < module_.variables.size(); ++index) {
      const ptx::Variable& variable = module_.variables[index];
      if (!is_defined_in(variable, ptx::Space::constant)) continue;
      if (variable.size > most_constant_bytes - declared) {
        return failure(Errc::compile_failed, place(variable.line), ": with ", variable.name, " the module has over ",
                       most_constant_bytes, " bytes of constant variables");
      }
      declared += variable.size;
      alignment = std::max<std::uint64_t>(alignment, variable.alignment);
      offsets[index] = round_up(bank_.size + region_gap, std::max(variable.alignment, 16U));
      bank_.size = offsets[index] + variable.size;
    }
    if (offsets.empty()) return {};
    const std::optional<Region> bank = make_region(bank_.size, alignment, "constant variable");
    if (!bank) return no_memory(bank_.size, "its constant variables");
    bank_.begin = bank->begin;
    for (const auto& [index, offset] : offsets) {
      const ptx::Variable& variable = module_.variables[index];
      const auto named = std::make_shared<std::pair<Region, std::string>>(*bank, "constant variable " + variable.name);
      variables_.try_emplace(
          index, device_->machine.memory,
          Region{
              .begin = bank_.begin + offset, .size = variable.size, .storage = named, .name = named->second.c_str()});
    }
    return {};
  }

  Status initialise(const ptx::Variable& variable, std::byte* bytes) const {
    std::ranges::copy(variable.initial, bytes);
    for (const ptx::Relocation& relocation : variable.relocations) {
      const ptx::Operand& target = relocation.target;
      GPUX_TRY(std::uint64_t address, address_of(target, variable.line));
      if (relocation.generic && target.kind == ptx::Operand::Kind::module_variable) {
        address += ops::window_of(module_.variables[target.index].space, bank_);
      }
      address = (address + target.value) >> (8 * relocation.first_byte);
      std::memcpy(bytes + relocation.offset, &address, relocation.size);
    }
    return {};
  }

  ptx::Module module_;
  std::string name_;
  std::shared_ptr<DeviceState> device_;
  std::map<std::uint32_t, Mapping> variables_;  // By their index in the module.
  ops::ConstantBank bank_;
};

}  // namespace gpux::detail::host
