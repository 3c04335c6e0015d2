// What a Program and its Kernels share: a loaded module and the kernels looked up in it.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/core/backend.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/kernel_info.hpp>
#include <gpux/core/source.hpp>
#include <gpux/ptx/text.hpp>
#include <gpux/runtime/declarations.hpp>
#include <gpux/runtime/device_state.hpp>
#include <gpux/runtime/extent.hpp>

namespace gpux::detail {

template <class B>
struct KernelState {
  const DeviceState<B>* device;
  const KernelInfo* info;
  typename B::Function function;
  FunctionLimits limits;
};

/// It is the origin of the spans that view its variables.
template <class B>
class ProgramState : public Origin {
 public:
  static Expected<std::shared_ptr<ProgramState>> load(const DeviceOwner<B>& owner, const Source& source) {
    GPUX_TRY(std::string bytes, source.read());
    GPUX_TRY(refuse_binary(bytes, source.name()));
    std::string text = ptx::decode(std::move(bytes));
    Declarations declarations(text, source.name());
    GPUX_TRY(auto module, owner->answer("load", owner->backend.load(std::move(text), source.name())));
    return std::make_shared<ProgramState>(owner, std::move(declarations), std::move(module));
  }

  ProgramState(DeviceOwner<B> owner, Declarations declarations, typename B::Module module)
      : Origin{owner.get()},
        owner_(std::move(owner)),
        loaded_(new Loaded{std::move(declarations), std::move(module), {}}) {}

  ProgramState(const ProgramState&) = delete;
  ProgramState& operator=(const ProgramState&) = delete;

  ~ProgramState() {
    owner_->reaper.release_after_work([dropped = std::move(loaded_)] {});
  }

  [[nodiscard]] const DeviceOwner<B>& owner() const { return owner_; }
  [[nodiscard]] const Declarations& declarations() const { return loaded_->declarations; }
  [[nodiscard]] const typename B::Module& module() const { return loaded_->module; }

  /// The result lives as long as this.
  Expected<const KernelState<B>*> kernel(std::string_view name) {
    GPUX_TRY(owner_->admit("kernel"));
    const std::scoped_lock lock(mutex_);
    if (const auto known = loaded_->kernels.find(name); known != loaded_->kernels.end()) return &known->second;
    GPUX_TRY(const KernelInfo* info, declarations().kernel(name));
    GPUX_TRY(auto function, owner_->answer("kernel", module().function(info->name)));
    const FunctionLimits limits = function.limits();
    KernelState<B> state{owner_.get(), info, std::move(function), limits};
    return &loaded_->kernels.emplace(info->name, std::move(state)).first->second;
  }

  Expected<std::span<std::byte>> variable(std::string_view name) const {
    GPUX_TRY(owner_->admit("global"));
    GPUX_TRY(const VariableInfo* info, declarations().variable(name));
    return owner_->answer("global", module().variable(info->name));
  }

 private:
  /// All that a queued launch may point into.
  struct Loaded {
    Declarations declarations;
    typename B::Module module;
    std::map<std::string_view, KernelState<B>> kernels;
  };

  /// A driver tells binaries by their first bytes, and would trust the sizes inside one.
  static Status refuse_binary(std::string_view bytes, std::string_view name) {
    if (!bytes.starts_with("\177ELF") && !bytes.starts_with("\x50\xED\x55\xBA")) return {};
    return failure(Errc::unsupported, "load: ", name, " is a cubin, a fatbin or an object file; pass PTX (nvcc -ptx)");
  }

  DeviceOwner<B> owner_;
  std::mutex mutex_;
  std::unique_ptr<Loaded> loaded_;
};

}  // namespace gpux::detail
