// The CUDA backend's modules and kernels.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <cuda.h>

#include <gpux/core/backend.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/cuda/context.hpp>
#include <gpux/ptx/text.hpp>

namespace gpux::detail::cuda {

class Function {
 public:
  /// Opts in to all the dynamic shared memory there is, once, so that no launch has to.
  static Expected<Function> prepare(const Context& context, CUfunction handle, std::size_t shared_bytes_per_block) {
    int threads = 0;
    int fixed = 0;
    GPUX_TRY(context.call(&Driver::function_get_attribute, &threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, handle));
    GPUX_TRY(context.call(&Driver::function_get_attribute, &fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, handle));
    GPUX_TRY(context.call(&Driver::function_set_attribute, handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                          static_cast<int>(shared_bytes_per_block) - fixed));
    return Function(context, handle, {threads, static_cast<std::size_t>(fixed)});
  }

  [[nodiscard]] FunctionLimits limits() const { return limits_; }

  [[nodiscard]] Expected<int> blocks_per_multiprocessor(int threads, std::size_t shared_bytes) const {
    int blocks = 0;
    GPUX_TRY(context_->call(&Driver::function_occupancy, &blocks, handle_, threads, shared_bytes));
    return blocks;
  }

  [[nodiscard]] CUfunction native_handle() const { return handle_; }

 private:
  Function(const Context& context, CUfunction handle, FunctionLimits limits)
      : context_(&context), handle_(handle), limits_(limits) {}

  const Context* context_;
  CUfunction handle_;
  FunctionLimits limits_;
};

class Module {
 public:
  static Expected<Module> load(const Context& context, std::string_view text, std::string_view name,
                               std::size_t shared_bytes_per_block) {
    const std::string ascii = ptx::normalize(text);
    std::string log(log_bytes, '\0');
    std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    // An option's value stands in the pointer's place: this is the size, not its address.
    std::array<void*, options.size()> values{
        log.data(), reinterpret_cast<void*>(log_bytes - 1)};  // NOLINT(performance-no-int-to-ptr)
    CUmodule handle{};
    const Status loaded = context.call(&Driver::module_load, &handle, ascii.c_str(), unsigned{options.size()},
                                       options.data(), values.data());
    if (!loaded) return explain(loaded.error(), name, log.substr(0, log.find('\0')), context.driver().version);
    return Module(context, handle, shared_bytes_per_block);
  }

  [[nodiscard]] Expected<Function> function(const std::string& name) const {
    CUfunction function{};
    GPUX_TRY(context_->call(&Driver::module_get_function, &function, handle_.get(), name.c_str()));
    return Function::prepare(*context_, function, shared_bytes_per_block_);
  }

  [[nodiscard]] Expected<std::span<std::byte>> variable(const std::string& name) const {
    CUdeviceptr pointer{};
    std::size_t bytes = 0;
    GPUX_TRY(context_->call(&Driver::module_get_global, &pointer, &bytes, handle_.get(), name.c_str()));
    return std::span(address_of(pointer), bytes);
  }

  [[nodiscard]] CUmodule native_handle() const { return handle_.get(); }

 private:
  static constexpr std::size_t log_bytes = std::size_t{64} << 10U;

  Module(const Context& context, CUmodule handle, std::size_t shared_bytes_per_block)
      : context_(&context), handle_(handle, {&context}), shared_bytes_per_block_(shared_bytes_per_block) {}

  static Error explain(const Error& error, std::string_view name, const std::string& log, Version driver) {
    if (error.code() == Errc::kernel_fault) return error;
    std::string message = concat(name, ": ", error.message());
    if (error.native_code() == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
      message += concat("; this driver reads the PTX of CUDA ", to_string(driver), " at most: use an older compiler");
    }
    if (!log.empty()) message += '\n' + log;
    return {error.code(), message, error.native_code()};
  }

  const Context* context_;
  Owned<CUmodule, &Driver::module_unload> handle_;
  std::size_t shared_bytes_per_block_;
};

}  // namespace gpux::detail::cuda
