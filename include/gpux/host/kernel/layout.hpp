// Where a kernel's variables lie: in the frames of its functions, and in shared memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/round_up.hpp>
#include <gpux/host/kernel/limits.hpp>
#include <gpux/host/kernel/module_image.hpp>
#include <gpux/host/ops/address.hpp>

namespace gpux::detail::host {

/// When kernels are checked, bytes that belong to nothing lie around each local variable.
inline constexpr std::uint32_t local_gap = 64;

struct Frame {
  /// Of each of the function's variables: its offset in the frame, or the address of a kernel's parameter.
  std::vector<std::uint32_t> addresses{};
  std::uint32_t size = 0;
  std::uint32_t alignment = 16;
};

inline Expected<Frame> lay_out_frame(const ModuleImage& image, const ptx::Function& function) {
  Frame frame{.addresses = std::vector<std::uint32_t>(function.variables.size())};
  if (function.is_kernel) {
    std::uint64_t end = ops::kernel_parameters;
    for (const ptx::Parameter& parameter : function.parameters) {
      const ptx::Variable& variable = function.variables[parameter.index];
      frame.addresses[parameter.index] = static_cast<std::uint32_t>(round_up(end, variable.alignment));
      end = frame.addresses[parameter.index] + variable.size;
    }
  }
  for (std::size_t i = 0; i < function.variables.size(); ++i) {
    if (frame.addresses[i] != 0) continue;
    const ptx::Variable& variable = function.variables[i];
    const std::uint32_t gap = image.device().machine.check && variable.space == ptx::Space::local ? local_gap : 0;
    const std::uint64_t address = round_up(frame.size + gap, variable.alignment);
    if (variable.size > most_stack_bytes || address + variable.size > most_stack_bytes) {
      return failure(Errc::compile_failed, image.place(variable.line), ": with ", variable.name, ", ", function.name,
                     " needs over ", most_stack_bytes, " bytes of local memory");
    }
    frame.addresses[i] = static_cast<std::uint32_t>(address);
    frame.size = static_cast<std::uint32_t>(address + variable.size + gap);
    frame.alignment = std::max(frame.alignment, variable.alignment);
  }
  return frame;
}

struct SharedLayout {
  /// Addresses that a kernel may touch. The last one grows by the launch's dynamic bytes.
  struct Stretch {
    std::uint32_t begin;
    std::uint32_t size;
    const ptx::Variable* variable;  ///< Null unless the stretch is just one.
  };

  std::map<std::uint32_t, std::uint32_t> addresses;  ///< By the variable's index in the module.
  bool uses_reserved_bytes = false;
  std::uint32_t static_bytes = 0;  ///< As the GPU counts them.
  std::uint32_t dynamic_begin = ops::reserved_shared_bytes;
  std::vector<Stretch> stretches;  ///< Ascending. One in all, or when kernels are checked one for each variable.
};

/// Notes the shared variables that `function` names, and whether it uses the reserved bytes.
inline void note_shared_uses(const ptx::Module& module, const ptx::Function& function, SharedLayout& layout) {
  for (const ptx::Instruction& instruction : function.body) {
    for (const ptx::Operand& operand : instruction.operands) {
      if (operand.kind == ptx::Operand::Kind::module_variable) {
        if (module.variables[operand.index].space == ptx::Space::shared) layout.addresses[operand.index] = 0;
      } else if (operand.kind == ptx::Operand::Kind::special) {
        layout.uses_reserved_bytes |= name_of(static_cast<ptx::Special>(operand.index)).starts_with("%reserved_smem");
      }
    }
  }
}

/// Gives the variables their addresses, with `gap` bytes after each static one.
inline Status place_shared(const ModuleImage& image, std::uint32_t gap, SharedLayout& layout) {
  const ptx::Variable* dynamic = nullptr;
  std::uint64_t end = ops::reserved_shared_bytes;
  std::uint32_t dynamic_alignment = 1;
  layout.stretches.clear();
  if (layout.uses_reserved_bytes) layout.stretches.push_back({0, ops::reserved_shared_bytes, nullptr});
  for (auto& [index, address] : layout.addresses) {
    const ptx::Variable& variable = image.module().variables[index];
    const std::uint64_t begin = round_up(end, variable.alignment);
    if (variable.size > most_static_shared_bytes || begin + variable.size > most_static_shared_bytes) {
      return failure(Errc::compile_failed, image.place(variable.line), ": with ", variable.name,
                     ", a kernel needs more shared memory than any device has");
    }
    if (variable.linkage == ptx::Linkage::external) {
      dynamic = &variable;
      dynamic_alignment = std::max({dynamic_alignment, variable.alignment, 16U});
      continue;
    }
    address = static_cast<std::uint32_t>(begin);
    end = begin + variable.size + gap;
    layout.stretches.push_back({address, static_cast<std::uint32_t>(variable.size), &variable});
  }
  layout.dynamic_begin = static_cast<std::uint32_t>(round_up(end, dynamic_alignment));
  layout.stretches.push_back({layout.dynamic_begin, 0, dynamic});
  for (auto& [index, address] : layout.addresses) {
    if (image.module().variables[index].linkage == ptx::Linkage::external) address = layout.dynamic_begin;
  }
  return {};
}

/// Completes a layout whose uses have been noted.
inline Status lay_out_shared(const ModuleImage& image, SharedLayout& layout) {
  GPUX_TRY(place_shared(image, 0, layout));
  layout.static_bytes = layout.dynamic_begin - ops::reserved_shared_bytes;
  if (!image.device().machine.check) {
    const std::uint32_t begin = layout.stretches.front().begin;
    layout.stretches.resize(1);
    layout.stretches.front() = {begin, layout.dynamic_begin - begin, nullptr};
    return {};
  }
  // The descriptors of `wgmma` reach 256 KiB, which leaves this much beside the most that a block can have. Whole
  // KiB keep the alignment that compilers count on without declaring it.
  constexpr std::uint32_t spare_kibibytes = 28;
  const auto count = static_cast<std::uint32_t>(std::max<std::size_t>(layout.stretches.size(), 2) - 1);
  return place_shared(image, count <= spare_kibibytes ? spare_kibibytes / count * 1024 : 64, layout);
}

}  // namespace gpux::detail::host
