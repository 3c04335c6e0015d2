// All that the public templates ask of compile/. Each backend's header brings the definitions, from compiler.hpp.
#pragma once

#include <span>
#include <string_view>

#include <gpux/compile/product.hpp>
#include <gpux/core/build.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/precompiled.hpp>
#include <gpux/core/source.hpp>

namespace gpux::detail::compile {

/// Takes the sources as far as it can towards what the destination runs.
GPUX_DETAIL_ENTRY Expected<Product> build(std::span<const Source> sources, const BuildOptions& options,
                                          const Destination& destination);

GPUX_DETAIL_ENTRY Expected<const KernelInfo*> find_kernel(const Declarations& declarations, std::string_view name);
GPUX_DETAIL_ENTRY Expected<const VariableInfo*> find_variable(const Declarations& declarations, std::string_view name);

}  // namespace gpux::detail::compile
