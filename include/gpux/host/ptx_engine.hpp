// The engine: parses PTX, and prepares its kernels.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/core/message.hpp>
#include <gpux/host/check/kernel/watch.hpp>
#include <gpux/host/engine.hpp>
#include <gpux/host/interpreter/lower.hpp>
#include <gpux/host/kernel/module_image.hpp>
#include <gpux/host/kernel/plan.hpp>
#include <gpux/host/ptx_kernel.hpp>
#include <gpux/ptx/parse.hpp>

namespace gpux::detail::host {

inline KernelResources resources_of(const KernelPlan& plan) {
  KernelResources resources{.shared_bytes = plan.shared.static_bytes};
  for (const ptx::Variable& variable : plan.image->module().variables) {
    if (variable.space == ptx::Space::constant) resources.constant_bytes += variable.size;
  }
  for (const Routine& routine : plan.routines) {
    for (const ptx::Variable& variable : routine.function.variables) {
      if (variable.space == ptx::Space::local) resources.local_bytes += variable.size;
    }
  }
  return resources;
}

class PtxModule final : public LoadedModule {
 public:
  explicit PtxModule(std::shared_ptr<const ModuleImage> image) : image_(std::move(image)) {}

  [[nodiscard]] Expected<std::shared_ptr<const LoadedKernel>> kernel(std::string_view name) const override {
    const std::scoped_lock lock(mutex_);
    if (const auto found = kernels_.find(name); found != kernels_.end()) return found->second;
    GPUX_TRY(const std::uint32_t index, index_of(name));
    GPUX_TRY(KernelPlan plan, plan_kernel(image_, index));
    GPUX_TRY(interpreter::Code code, interpreter::lower(plan));
    GPUX_TRY(check::Watch::can_watch(plan, code));
    resources_.emplace(name, resources_of(plan));
    return kernels_.emplace(name, std::make_shared<PtxKernel>(std::move(plan), std::move(code))).first->second;
  }

  [[nodiscard]] KernelResources resources(std::string_view kernel) const override {
    const std::scoped_lock lock(mutex_);
    const auto found = resources_.find(kernel);
    return found != resources_.end() ? found->second : KernelResources{};
  }

  [[nodiscard]] std::optional<Region> variable(std::string_view name) const override { return image_->variable(name); }

 private:
  [[nodiscard]] Expected<std::uint32_t> index_of(std::string_view name) const {
    const auto& functions = image_->module().functions;
    for (std::uint32_t index = 0; index < functions.size(); ++index) {
      if (functions[index].is_kernel && functions[index].is_defined && functions[index].name == name) return index;
    }
    return failure(Errc::not_found, image_->name(), " defines no kernel ", name);
  }

  std::shared_ptr<const ModuleImage> image_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<const LoadedKernel>, std::less<>> kernels_;
  mutable std::map<std::string, KernelResources, std::less<>> resources_;
};

class PtxEngine final : public Engine {
 public:
  explicit PtxEngine(Machine machine) : device_(std::make_shared<DeviceState>(std::move(machine))) {}

  [[nodiscard]] Expected<std::shared_ptr<const LoadedModule>> load(std::string text, std::string name) override {
    GPUX_TRY(ptx::Module module, ptx::parse(std::move(text), name));
    GPUX_TRY(auto image, ModuleImage::load(std::move(module), std::move(name), device_));
    if (device_->machine.count_lines) check::announce_lines(*image);
    return std::shared_ptr<const LoadedModule>(std::make_shared<PtxModule>(std::move(image)));
  }

 private:
  std::shared_ptr<DeviceState> device_;
};

}  // namespace gpux::detail::host
