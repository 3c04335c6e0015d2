// What a Program and its Kernels share: a loaded module and the kernels looked up in it.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/compile/interface.hpp>
#include <gpux/core/backend.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/build.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/kernel_info.hpp>
#include <gpux/core/source.hpp>
#include <gpux/runtime/device_state.hpp>
#include <gpux/runtime/extent.hpp>

namespace gpux::detail {

template <class B>
struct KernelState {
  const DeviceState<B>* device;
  const KernelInfo* info;
  raw::Function<B> function;
  KernelResources resources;
};

/// It is the origin of the spans that view its variables.
template <class B>
class ProgramState : public Origin {
 public:
  static Expected<std::shared_ptr<ProgramState>> load(const DeviceOwner<B>& owner, std::string_view operation,
                                                      std::span<const Source> sources, const BuildOptions& options);

  ProgramState(DeviceOwner<B> owner, compile::Declarations declarations, raw::Module<B> module)
      : Origin{owner.get(), MemoryKind::device, false, copy_offset_of<B>(MemoryKind::device)},
        owner_(std::move(owner)),
        loaded_(new Loaded{std::move(declarations), std::move(module), {}, {}}) {}

  ProgramState(const ProgramState&) = delete;
  ProgramState& operator=(const ProgramState&) = delete;

  ~ProgramState() {
    owner_->reaper.release_after_work([dropped = std::move(loaded_)] {});
  }

  [[nodiscard]] const DeviceOwner<B>& owner() const { return owner_; }
  [[nodiscard]] const Build& build() const { return loaded_->declarations.build; }
  [[nodiscard]] const raw::Module<B>& module() const { return loaded_->module; }

  /// The result lives as long as this.
  Expected<const KernelState<B>*> kernel(std::string_view name);

  Expected<std::span<std::byte>> variable(std::string_view name) const {
    GPUX_TRY(owner_->admit("global"));
    GPUX_TRY(const VariableInfo* info, compile::find_variable(loaded_->declarations, name));
    return owner_->answer("global", module().variable(info->name));
  }

 private:
  /// All that a queued launch may point into.
  struct Loaded {
    compile::Declarations declarations;
    raw::Module<B> module;
    std::map<const KernelInfo*, KernelState<B>> kernels;
    std::map<std::string, const KernelState<B>*, std::less<>> asked;  ///< A kernel has many names.
  };

  DeviceOwner<B> owner_;
  std::mutex mutex_;
  std::unique_ptr<Loaded> loaded_;
};

template <class B>
auto ProgramState<B>::load(const DeviceOwner<B>& owner, std::string_view operation, std::span<const Source> sources,
                           const BuildOptions& options) -> Expected<std::shared_ptr<ProgramState>> {
  const auto start = std::chrono::steady_clock::now();
  GPUX_TRY(compile::Product product, compile::build(sources, options, compile::Destination::of(owner->info)));
  const auto load_code = [&] { return owner->backend.load(product.code); };
  GPUX_TRY(auto module, owner->answer(operation, owner->with_room(load_code)));
  product.declarations.build.log += module.log();
  product.declarations.build.time = std::chrono::steady_clock::now() - start;
  return std::make_shared<ProgramState>(owner, std::move(product.declarations), std::move(module));
}

template <class B>
Expected<const KernelState<B>*> ProgramState<B>::kernel(std::string_view name) {
  GPUX_TRY(owner_->admit("kernel"));
  const std::scoped_lock lock(mutex_);
  if (const auto known = loaded_->asked.find(name); known != loaded_->asked.end()) return known->second;
  GPUX_TRY(const KernelInfo* info, compile::find_kernel(loaded_->declarations, name));
  auto state = loaded_->kernels.find(info);
  if (state == loaded_->kernels.end()) {
    GPUX_TRY(auto function, owner_->answer("kernel", module().function(info->name)));
    const KernelResources resources = function.resources();
    state = loaded_->kernels.emplace(info, KernelState<B>{owner_.get(), info, std::move(function), resources}).first;
  }
  return loaded_->asked.emplace(name, &state->second).first->second;
}

}  // namespace gpux::detail
