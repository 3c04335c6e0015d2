// The engine: parses PTX, and runs its kernels through the interpreter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/host/check/kernel/watch.hpp>
#include <gpux/host/engine.hpp>
#include <gpux/host/interpreter/lower.hpp>
#include <gpux/host/interpreter/runner.hpp>
#include <gpux/host/kernel/module_image.hpp>
#include <gpux/host/kernel/plan.hpp>
#include <gpux/host/kernel/run_blocks.hpp>
#include <gpux/ptx/parse.hpp>

namespace gpux::detail::host {

class PtxKernel final : public LoadedKernel {
 public:
  /// Moving a plan leaves its routines, which the code points into, where they are.
  PtxKernel(KernelPlan plan, interpreter::Code code) : plan_(std::move(plan)), code_(std::move(code)) {}

  [[nodiscard]] std::size_t static_shared_bytes() const override { return plan_.shared.static_bytes; }

  [[nodiscard]] Status run(const Grid& grid, std::span<const std::byte> parameters,
                           std::vector<Footprint>* footprints) const override {
    Launch launch(plan_, grid, parameters);
    check::Watch watch(launch, code_);
    run_blocks(launch, [&] {
      auto runner = std::make_unique<interpreter::Runner>(launch, code_);
      watch.attach_to(*runner);
      return runner;
    });
    watch.finish(footprints);
    return launch.finish();
  }

 private:
  KernelPlan plan_;
  interpreter::Code code_;
};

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
    return kernels_.emplace(name, std::make_shared<PtxKernel>(std::move(plan), std::move(code))).first->second;
  }

  [[nodiscard]] std::optional<Region> variable(std::string_view name) const override { return image_->variable(name); }

 private:
  [[nodiscard]] Expected<std::uint32_t> index_of(std::string_view name) const {
    const auto& functions = image_->module().functions;
    for (std::uint32_t index = 0; index < functions.size(); ++index) {
      if (functions[index].is_kernel && functions[index].is_defined && functions[index].name == name) return index;
    }
    return Error(Errc::not_found, image_->name() + " defines no kernel " + std::string(name));
  }

  std::shared_ptr<const ModuleImage> image_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<const LoadedKernel>, std::less<>> kernels_;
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
