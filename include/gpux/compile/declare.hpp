// Puts what PTX and cubins declare into the public terms.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <gpux/compile/cpp_name.hpp>
#include <gpux/compile/product.hpp>
#include <gpux/core/kernel_info.hpp>
#include <gpux/core/message.hpp>
#include <gpux/ptx/signatures.hpp>

namespace gpux::detail::compile {

template <class Signature>
std::string type_name(const Signature& signature) {
  if (signature.type == ptx::Type::none) return "opaque";
  const std::string_view element = ptx::name_of(signature.type).substr(1);
  return signature.is_array ? concat(element, '[', signature.size / ptx::bytes_of(signature.type), ']')
                            : std::string(element);
}

inline ValueKind kind_of(const ptx::ParameterSignature& parameter) {
  if (!parameter.tells_float_from_integer()) return ValueKind::opaque;
  return ptx::is_float(parameter.type) ? ValueKind::floating : ValueKind::integer;
}

inline std::optional<Dim3> extents_of(const std::optional<std::array<std::uint32_t, 3>>& block) {
  if (!block) return std::nullopt;
  return Dim3((*block)[0], (*block)[1], (*block)[2]);
}

inline KernelInfo describe(const ptx::KernelSignature& kernel) {
  KernelInfo info{.name = kernel.name,
                  .required_block = extents_of(kernel.required_block),
                  .largest_block = extents_of(kernel.largest_block),
                  .cpp_name = cpp_name_of(kernel.name)};
  for (const ptx::ParameterSignature& parameter : kernel.parameters) {
    info.parameters.push_back({parameter.name, type_name(parameter), kind_of(parameter), parameter.size,
                               parameter.alignment, parameter.offset});
  }
  return info;
}

inline void declare(Declarations& declarations, const ptx::Signatures& signatures) {
  for (const ptx::KernelSignature& kernel : signatures.kernels) {
    declarations.build.kernels.push_back(describe(kernel));
    if (!kernel.is_understood) declarations.unreadable.push_back(kernel.name);
  }
  for (const ptx::VariableSignature& variable : signatures.variables) {
    const bool is_constant = variable.space == ptx::Space::constant;
    if (variable.linkage == ptx::Linkage::external || (!is_constant && variable.space != ptx::Space::global)) continue;
    declarations.build.variables.push_back(
        {variable.name, type_name(variable), variable.size, is_constant, cpp_name_of(variable.name)});
  }
}

/// A cubin knows its parameters' sizes, but not a float from an integer. It learns that from PTX which agrees with it.
inline void take_types(ptx::Signatures& cubin, const ptx::Signatures& text) {
  std::map<std::string_view, const ptx::KernelSignature*> declared;
  for (const ptx::KernelSignature& kernel : text.kernels) declared.emplace(kernel.name, &kernel);
  for (ptx::KernelSignature& kernel : cubin.kernels) {
    const auto found = declared.find(kernel.name);
    if (found == declared.end()) continue;
    const ptx::KernelSignature& twin = *found->second;
    constexpr auto size = &ptx::ParameterSignature::size;
    if (twin.is_understood && std::ranges::equal(kernel.parameters, twin.parameters, {}, size, size)) kernel = twin;
  }
}

}  // namespace gpux::detail::compile
