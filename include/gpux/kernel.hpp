// A kernel of a program, with or without its C++ signature.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/kernel_info.hpp>
#include <gpux/core/launch.hpp>
#include <gpux/core/message.hpp>
#include <gpux/fwd.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/launch_shape.hpp>
#include <gpux/runtime/occupancy.hpp>
#include <gpux/runtime/program_state.hpp>

namespace gpux {

/// A cheap handle that any thread may use. It keeps its program loaded. Its arguments must match the parameters' sizes
/// exactly: a `double` does not fit a `float`.
template <class B>
class Kernel {
 public:
  Kernel() = default;

  /// Its name and parameters.
  [[nodiscard]] KernelInfo info() const { return state_ ? *state_->info : KernelInfo{}; }

  /// Its registers and memory, and its largest block.
  [[nodiscard]] KernelResources resources() const { return state_ ? detail::resources_of(*state_) : KernelResources{}; }

  /// How many such blocks the device can hold at once, which is the largest grid of a cooperative launch.
  [[nodiscard]] Expected<int> resident_blocks(Dim3 block, std::size_t shared_bytes = 0) const {
    GPUX_TRY(admit("resident_blocks"));
    GPUX_TRY(state_->device->answer("resident_blocks", detail::check_block(*state_, block, shared_bytes)));
    return detail::resident_blocks(*state_, block, shared_bytes);
  }

  [[nodiscard]] Expected<Occupancy> occupancy(Dim3 block, std::size_t shared_bytes = 0) const {
    GPUX_TRY(admit("occupancy"));
    return state_->device->answer("occupancy", detail::occupancy_of(*state_, block, shared_bytes));
  }

  /// The largest block of the best occupancy, or the one that the kernel requires. Its dynamic shared memory is
  /// `shared_bytes`, and `shared_bytes_per_thread` more for each thread.
  [[nodiscard]] Expected<Dim3> suggested_block(std::size_t shared_bytes = 0,
                                               std::size_t shared_bytes_per_thread = 0) const {
    GPUX_TRY(admit("suggested_block"));
    return state_->device->answer("suggested_block",
                                  detail::suggest_block(*state_, shared_bytes, shared_bytes_per_thread));
  }

  /// A `CUfunction` on the GPU.
  [[nodiscard]] auto native_handle() const { return state_ ? state_->function.native_handle() : nullptr; }

  friend bool operator==(const Kernel&, const Kernel&) = default;

 private:
  friend detail::Access;
  explicit Kernel(std::shared_ptr<const detail::KernelState<B>> state) : state_(std::move(state)) {}

  [[nodiscard]] Status admit(std::string_view operation) const {
    return state_ ? state_->device->admit(operation) : detail::empty_object(operation, "kernel");
  }

  std::shared_ptr<const detail::KernelState<B>> state_;
};

/// A kernel whose signature was checked when `gpux::kernel` looked it up. A launch converts its arguments as a call
/// would, and one that cannot be converted does not compile.
template <class... Parameters, class B>
class TypedKernel<void(Parameters...), B> : public Kernel<B> {
 public:
  TypedKernel() = default;

 private:
  friend detail::Access;
  explicit TypedKernel(Kernel<B> checked) : Kernel<B>(std::move(checked)) {}
};

}  // namespace gpux
