// A module that is loaded on a device, and the look-up of its kernels and variables.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/core/build.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/kernel_info.hpp>
#include <gpux/core/message.hpp>
#include <gpux/fwd.hpp>
#include <gpux/kernel.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/program_state.hpp>
#include <gpux/span.hpp>
#include <gpux/typed/conversion.hpp>

namespace gpux {

/// Each load has variables of its own. Any thread may look things up.
template <class B>
class Program {
 public:
  Program() = default;
  Program(Program&&) noexcept = default;
  Program& operator=(Program&&) noexcept = default;

  [[nodiscard]] Device<B> device() const { return detail::Access::make<Device<B>>(state_ ? state_->owner() : nullptr); }

  /// In the order of the text.
  [[nodiscard]] std::vector<KernelInfo> kernels() const {
    return state_ ? state_->build().kernels : std::vector<KernelInfo>();
  }

  [[nodiscard]] std::vector<VariableInfo> variables() const {
    return state_ ? state_->build().variables : std::vector<VariableInfo>();
  }

  /// How it was compiled, with its log, PTX and cubin.
  [[nodiscard]] Build build() const { return state_ ? state_->build() : Build{}; }

  /// By its name in the PTX, or by as much of its C++ name as tells it apart: "scale", "blas::scale<float>",
  /// "scale(float*, int)". `Errc::unsupported` names what the kernel uses and the backend cannot run.
  [[nodiscard]] Expected<Kernel<B>> kernel(std::string_view name) const {
    if (!state_) return detail::empty_object("kernel", "program");
    GPUX_TRY(const detail::KernelState<B>* found, state_->kernel(name));
    return detail::Access::make<Kernel<B>>(std::shared_ptr<const detail::KernelState<B>>(state_, found));
  }

  /// A `CUmodule` on the GPU.
  [[nodiscard]] auto native_handle() const { return state_ ? state_->module().native_handle() : nullptr; }

 private:
  friend detail::Access;
  explicit Program(std::shared_ptr<detail::ProgramState<B>> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::ProgramState<B>> state_;
};

/// Looks a kernel up and checks it against `Signature`, such as `void(const float*, int)`.
template <class Signature, class B>
[[nodiscard]] Expected<TypedKernel<Signature, B>> kernel(const Program<B>& program, std::string_view name) {
  GPUX_TRY(Kernel<B> untyped, program.kernel(name));
  GPUX_TRY(detail::check_signature(*detail::Access::state(untyped)->info, detail::SignatureTypes<Signature>::value));
  return detail::Access::make<TypedKernel<Signature, B>>(std::move(untyped));
}

/// A `__device__` or `__constant__` variable, named as a kernel is, as elements of `T`. It expires with the program and
/// its last kernel.
template <class T, class B>
[[nodiscard]] Expected<Span<T, B>> global(const Program<B>& program, std::string_view name) {
  const auto& state = detail::Access::state(program);
  if (!state) return detail::empty_object("global", "program");
  GPUX_TRY(const auto bytes, state->variable(name));
  auto span =
      reinterpret<T>(detail::Access::make<Span<std::byte, B>>(detail::Extent{state, bytes.data(), bytes.size()}));
  if (const auto& flaw = detail::extent_of(span).flaw) return detail::in_context(*flaw, "global ", name);
  return span;
}

}  // namespace gpux
