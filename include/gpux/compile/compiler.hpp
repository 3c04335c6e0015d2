// Defines what interface.hpp declares: here, or in the library under GPUX_PRECOMPILED.
#pragma once

#include <gpux/compile/interface.hpp>

#ifdef GPUX_DETAIL_DEFINES_ENTRIES

#include <span>
#include <string_view>

#include <gpux/compile/look_up.hpp>
#include <gpux/compile/pipeline.hpp>

namespace gpux::detail::compile {

inline Expected<Product> build(std::span<const Source> sources, const BuildOptions& options,
                               const Destination& destination) {
  return Pipeline::run(sources, options, destination);
}

inline Expected<const KernelInfo*> find_kernel(const Declarations& declarations, std::string_view name) {
  GPUX_TRY(const KernelInfo* kernel, look_up(declarations, declarations.build.kernels, "kernel", name));
  GPUX_TRY(check_readable(declarations, *kernel));
  return kernel;
}

inline Expected<const VariableInfo*> find_variable(const Declarations& declarations, std::string_view name) {
  return look_up(declarations, declarations.build.variables, "variable", name);
}

}  // namespace gpux::detail::compile

#endif
