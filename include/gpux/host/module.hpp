// The host backend's modules and kernels: the engine's, as the Backend concept asks for them.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/core/backend.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/host/architecture.hpp>
#include <gpux/host/engine.hpp>

namespace gpux::detail::host {

class Function {
 public:
  Function(std::shared_ptr<const LoadedKernel> kernel, KernelResources resources, const gpux::Limits& limits)
      : kernel_(std::move(kernel)), resources_(resources), limits_(limits) {
    resources_.threads_per_block = limits.threads_per_block;
  }

  [[nodiscard]] const LoadedKernel& kernel() const { return *kernel_; }
  [[nodiscard]] KernelResources resources() const { return resources_; }
  [[nodiscard]] Dim3 largest_grid() const { return limits_.grid; }

  [[nodiscard]] Expected<int> blocks_per_multiprocessor(int threads, std::size_t shared_bytes) const {
    return occupancy(limits_, threads, kernel_->static_shared_bytes() + shared_bytes);
  }

  [[nodiscard]] static std::nullptr_t native_handle() { return nullptr; }

 private:
  std::shared_ptr<const LoadedKernel> kernel_;
  KernelResources resources_;
  gpux::Limits limits_;
};

class Module {
 public:
  Module(std::shared_ptr<const LoadedModule> module, const gpux::Limits& limits)
      : module_(std::move(module)), limits_(limits) {}

  [[nodiscard]] Expected<Function> function(const std::string& name) const {
    GPUX_TRY(auto kernel, module_->kernel(name));
    return Function(std::move(kernel), module_->resources(name), limits_);
  }

  [[nodiscard]] Expected<std::span<std::byte>> variable(const std::string& name) const {
    const auto region = module_->variable(name);
    if (!region) return failure(Errc::not_found, "the variable ", name, " has no storage");
    return std::span(reinterpret_cast<std::byte*>(region->begin), region->size);  // NOLINT(performance-no-int-to-ptr)
  }

  [[nodiscard]] static std::string_view log() { return {}; }
  [[nodiscard]] static std::nullptr_t native_handle() { return nullptr; }

 private:
  std::shared_ptr<const LoadedModule> module_;
  gpux::Limits limits_;
};

}  // namespace gpux::detail::host
