// What a backend supplies for modules and their kernels.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <string>

#include <gpux/core/backend/gives.hpp>

namespace gpux::detail {

/// What a kernel's code, rather than its declaration, allows on its device.
struct FunctionLimits {
  int threads_per_block = 0;
  std::size_t static_shared_bytes = 0;
};

template <class B>
concept HasModule =
    requires(typename B::Device& device, std::string text, const typename B::Module& module,
             const typename B::Function& function, const std::string& name, int threads, std::size_t shared_bytes) {
      // Decoded PTX, and its name for messages.
      { device.load(text, text) } -> Gives<typename B::Module>;
      // The module declares these names.
      { module.function(name) } -> Gives<typename B::Function>;
      { module.variable(name) } -> Gives<std::span<std::byte>>;
      { function.limits() } -> std::convertible_to<FunctionLimits>;
      { function.blocks_per_multiprocessor(threads, shared_bytes) } -> Gives<int>;
      module.native_handle();
      function.native_handle();
    };

}  // namespace gpux::detail
