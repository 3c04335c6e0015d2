// The two kernels through which device memory steers a graph. The driver supplies the functions that they call.
#pragma once

#include <mutex>

#include <cuda.h>

#include <gpux/core/expected.hpp>
#include <gpux/cuda/context.hpp>

namespace gpux::detail::cuda {

inline constexpr const char* steering_ptx = R"(
.version 8.0
.target sm_50
.address_size 64

.extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);
.extern .func (.param .b32 error) cudaGraphKernelNodeSetEnabled(.param .b64 node, .param .b32 value);
.extern .func (.param .b32 error) cudaGraphKernelNodeSetGridDim(.param .b64 node, .param .align 4 .b8 grid[12]);

.visible .entry set_condition(.param .u64 its_handle, .param .u64 its_flag) {
  .reg .b64 %handle, %flag;
  .reg .b32 %value;
  .param .b64 handle;
  .param .b32 value;
  ld.param.u64 %handle, [its_handle];
  ld.param.u64 %flag, [its_flag];
  ld.u32 %value, [%flag];
  min.u32 %value, %value, 1;
  st.param.b64 [handle], %handle;
  st.param.b32 [value], %value;
  call.uni cudaGraphSetConditional, (handle, value);
  ret;
}

.visible .entry set_grid(.param .u64 its_node, .param .u64 its_extents, .param .u32 its_count) {
  .reg .b64 %node, %extents;
  .reg .b32 %count, %x, %y, %z, %runs, %error;
  .reg .pred %p;
  ld.param.u64 %node, [its_node];
  ld.param.u64 %extents, [its_extents];
  ld.param.u32 %count, [its_count];
  ld.u32 %x, [%extents];
  mov.u32 %y, 1;
  mov.u32 %z, 1;
  setp.gt.u32 %p, %count, 1;
  @%p ld.u32 %y, [%extents + 4];
  setp.gt.u32 %p, %count, 2;
  @%p ld.u32 %z, [%extents + 8];

  // Every GPU has these limits.
  setp.gt.u32 %p, %x, 2147483647;
  setp.gt.or.u32 %p, %y, 65535, %p;
  setp.gt.or.u32 %p, %z, 65535, %p;
  @%p trap;

  min.u32 %runs, %x, %y;
  min.u32 %runs, %runs, %z;
  min.u32 %runs, %runs, 1;
  {
    .param .b64 node;
    .param .b32 value;
    .param .b32 error;
    st.param.b64 [node], %node;
    st.param.b32 [value], %runs;
    call.uni (error), cudaGraphKernelNodeSetEnabled, (node, value);
    ld.param.b32 %error, [error];
  }
  setp.ne.u32 %p, %error, 0;
  @%p trap;
  setp.eq.u32 %p, %runs, 0;
  @%p ret;
  {
    .param .b64 node;
    .param .align 4 .b8 grid[12];
    .param .b32 error;
    st.param.b64 [node], %node;
    st.param.b32 [grid], %x;
    st.param.b32 [grid + 4], %y;
    st.param.b32 [grid + 8], %z;
    call.uni (error), cudaGraphKernelNodeSetGridDim, (node, grid);
    ld.param.b32 %error, [error];
  }
  setp.ne.u32 %p, %error, 0;
  @%p trap;
  ret;
}
)";

/// Loads them on first need, for which the driver waits for the device. Any thread may use it.
class Steering {
 public:
  explicit Steering(const Context& context) : context_(context) {}

  [[nodiscard]] Expected<CUfunction> set_condition() { return function("set_condition"); }
  [[nodiscard]] Expected<CUfunction> set_grid() { return function("set_grid"); }

 private:
  Expected<CUfunction> function(const char* name) {
    const std::scoped_lock lock(mutex_);
    if (!module_) {
      CUmodule loaded{};
      GPUX_TRY(context_.call(&Driver::module_load, &loaded, steering_ptx, 0U, nullptr, nullptr));
      module_ = Owned<CUmodule, &Driver::module_unload>(loaded, {&context_});
    }
    CUfunction found{};
    GPUX_TRY(context_.call(&Driver::module_get_function, &found, module_.get(), name));
    return found;
  }

  const Context& context_;
  std::mutex mutex_;
  Owned<CUmodule, &Driver::module_unload> module_;
};

}  // namespace gpux::detail::cuda
