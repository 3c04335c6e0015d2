// What a program's PTX declares, in the public terms, and the error for a name that it does not.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/kernel_info.hpp>
#include <gpux/core/message.hpp>
#include <gpux/ptx/signatures.hpp>

namespace gpux::detail {

class Declarations {
 public:
  /// `program` names the text in messages.
  Declarations(std::string_view text, std::string program) : program_(std::move(program)) {
    const ptx::Signatures signatures = ptx::scan_signatures(text);
    for (const ptx::KernelSignature& kernel : signatures.kernels) {
      kernels_.push_back(describe(kernel));
      if (!kernel.is_understood) unreadable_.push_back(kernel.name);
    }
    for (const ptx::VariableSignature& variable : signatures.variables) {
      const bool is_constant = variable.space == ptx::Space::constant;
      if (variable.linkage == ptx::Linkage::external || (!is_constant && variable.space != ptx::Space::global))
        continue;
      variables_.push_back({variable.name, type_name(variable), variable.size, is_constant});
    }
  }

  [[nodiscard]] const std::vector<KernelInfo>& kernels() const { return kernels_; }
  [[nodiscard]] const std::vector<VariableInfo>& variables() const { return variables_; }

  [[nodiscard]] Expected<const KernelInfo*> kernel(std::string_view name) const {
    if (std::ranges::find(unreadable_, name) != unreadable_.end()) {
      return failure(Errc::unsupported, "kernel ", name, " of ", program_,
                     " is declared in syntax that gpux does not know, so its launches could not be checked");
    }
    return find(kernels_, "kernel", name);
  }

  [[nodiscard]] Expected<const VariableInfo*> variable(std::string_view name) const {
    return find(variables_, "variable", name);
  }

 private:
  template <class Signature>
  static std::string type_name(const Signature& signature) {
    if (signature.type == ptx::Type::none) return "opaque";
    const std::string_view element = ptx::name_of(signature.type).substr(1);
    return signature.is_array ? concat(element, '[', signature.size / ptx::bytes_of(signature.type), ']')
                              : std::string(element);
  }

  static ValueKind kind_of(const ptx::ParameterSignature& parameter) {
    if (!parameter.tells_float_from_integer()) return ValueKind::opaque;
    return ptx::is_float(parameter.type) ? ValueKind::floating : ValueKind::integer;
  }

  static std::optional<Dim3> extents_of(const std::optional<std::array<std::uint32_t, 3>>& block) {
    if (!block) return std::nullopt;
    return Dim3((*block)[0], (*block)[1], (*block)[2]);
  }

  static KernelInfo describe(const ptx::KernelSignature& kernel) {
    KernelInfo info{kernel.name, {}, extents_of(kernel.required_block), extents_of(kernel.largest_block)};
    for (const ptx::ParameterSignature& parameter : kernel.parameters) {
      info.parameters.push_back({parameter.name, type_name(parameter), kind_of(parameter), parameter.size,
                                 parameter.alignment, parameter.offset});
    }
    return info;
  }

  template <class Info>
  [[nodiscard]] Expected<const Info*> find(const std::vector<Info>& all, std::string_view noun,
                                           std::string_view name) const {
    const auto found = std::ranges::find(all, name, &Info::name);
    if (found != all.end()) return &*found;

    constexpr std::size_t most_listed = 32;
    std::string names = all.empty() ? "none" : all.front().name;
    for (std::size_t i = 1; i < std::min(all.size(), most_listed); ++i) names += ", " + all[i].name;
    if (all.size() > most_listed) names += concat(" and ", all.size() - most_listed, " more");
    return failure(Errc::not_found, program_, " has no ", noun, " named '", name, "'; it has ", names);
  }

  std::string program_;
  std::vector<KernelInfo> kernels_;
  std::vector<VariableInfo> variables_;
  std::vector<std::string> unreadable_;
};

}  // namespace gpux::detail
