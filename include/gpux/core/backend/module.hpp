// What a backend supplies for modules and their kernels.
#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <gpux/core/backend/gives.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/kernel_info.hpp>

namespace gpux::detail {

/// What a backend loads. Compiling and linking happen above the backends.
struct ModuleCode {
  std::string name;       ///< For messages.
  std::string bytes{};    ///< Decoded PTX, or a cubin that has been checked.
  bool is_cubin = false;  ///< Never on the host.

  // For an assembler of PTX.
  int optimization = 3;
  bool line_info = false;
  std::optional<int> max_registers{};
};

template <class B>
concept HasModule =
    requires(raw::Device<B>& device, ModuleCode code, const raw::Module<B>& module, const raw::Function<B>& function,
             const std::string& name, int threads, std::size_t shared_bytes) {
      { device.load(code) } -> Gives<raw::Module<B>>;
      // What the backend's own assembler said, if anything.
      { module.log() } -> std::convertible_to<std::string_view>;
      // The module declares these names.
      { module.function(name) } -> Gives<raw::Function<B>>;
      { module.variable(name) } -> Gives<std::span<std::byte>>;
      { function.resources() } -> std::convertible_to<KernelResources>;
      { function.blocks_per_multiprocessor(threads, shared_bytes) } -> Gives<int>;
      { module.native_handle() };
      { function.native_handle() };
    };

}  // namespace gpux::detail
