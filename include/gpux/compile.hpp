// Compiles and links sources without a device.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include <gpux/compile/compiler.hpp>
#include <gpux/core/build.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/source.hpp>

namespace gpux {

/// Gives PTX, and for an architecture such as "sm_90" a cubin too. The default is "compute_75".
[[nodiscard]] inline Expected<Build> compile(const Source& source, const BuildOptions& options = {}) {
  GPUX_TRY(auto product, detail::compile::build(std::span(&source, 1), options, {}));
  return std::move(product.declarations.build);
}

/// As `compile`, for sources that use one another's functions and variables.
[[nodiscard]] inline Expected<Build> link(const std::vector<Source>& sources, BuildOptions options = {}) {
  options.relocatable = true;
  GPUX_TRY(auto product, detail::compile::build(sources, options, {.links = true}));
  return std::move(product.declarations.build);
}

}  // namespace gpux
