// The CUDA backend's modules and kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <cuda.h>

#include <gpux/compile/compiler.hpp>
#include <gpux/core/backend.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/kernel_info.hpp>
#include <gpux/core/message.hpp>
#include <gpux/cuda/context.hpp>
#include <gpux/ptx/text.hpp>

namespace gpux::detail::cuda {

class Function {
 public:
  /// Opts in to all the dynamic shared memory there is, once, so that no launch has to.
  static Expected<Function> prepare(const Context& context, CUfunction handle, std::size_t shared_bytes_per_block) {
    const auto get = [&](CUfunction_attribute attribute) -> Expected<int> {
      int value = 0;
      GPUX_TRY(context.call(&Driver::function_get_attribute, &value, attribute, handle));
      return value;
    };
    GPUX_TRY(const int registers, get(CU_FUNC_ATTRIBUTE_NUM_REGS));
    GPUX_TRY(const int shared, get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
    GPUX_TRY(const int constant, get(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES));
    GPUX_TRY(const int local, get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
    GPUX_TRY(const int threads, get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
    GPUX_TRY(context.call(&Driver::function_set_attribute, handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                          static_cast<int>(shared_bytes_per_block) - shared));
    return Function(context, handle,
                    {.registers = registers,
                     .shared_bytes = static_cast<std::size_t>(shared),
                     .constant_bytes = static_cast<std::size_t>(constant),
                     .local_bytes = static_cast<std::size_t>(local),
                     .threads_per_block = threads});
  }

  [[nodiscard]] KernelResources resources() const { return resources_; }

  [[nodiscard]] Expected<int> blocks_per_multiprocessor(int threads, std::size_t shared_bytes) const {
    int blocks = 0;
    GPUX_TRY(context_->call(&Driver::function_occupancy, &blocks, handle_, threads, shared_bytes));
    return blocks;
  }

  [[nodiscard]] CUfunction native_handle() const { return handle_; }

 private:
  Function(const Context& context, CUfunction handle, KernelResources resources)
      : context_(&context), handle_(handle), resources_(resources) {}

  const Context* context_;
  CUfunction handle_;
  KernelResources resources_;
};

class Module {
 public:
  static Expected<Module> load(const Context& context, const ModuleCode& code, std::size_t shared_bytes_per_block) {
    std::string errors(log_bytes, '\0');
    std::string remarks(log_bytes, '\0');
    std::vector<CUjit_option> options;
    std::vector<void*> values;
    // A number stands in the pointer's place: it is not passed by its address.
    const auto set = [&](CUjit_option option, std::uintptr_t value) {
      options.push_back(option);
      values.push_back(reinterpret_cast<void*>(value));  // NOLINT(performance-no-int-to-ptr)
    };
    set(CU_JIT_ERROR_LOG_BUFFER, reinterpret_cast<std::uintptr_t>(errors.data()));
    set(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, log_bytes - 1);
    set(CU_JIT_INFO_LOG_BUFFER, reinterpret_cast<std::uintptr_t>(remarks.data()));
    set(CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, log_bytes - 1);
    if (code.optimization < 3) set(CU_JIT_OPTIMIZATION_LEVEL, static_cast<std::uintptr_t>(code.optimization));
    if (code.line_info) set(CU_JIT_GENERATE_LINE_INFO, 1);
    if (code.max_registers) set(CU_JIT_MAX_REGISTERS, static_cast<std::uintptr_t>(*code.max_registers));

    const std::string ascii = code.is_cubin ? "" : ptx::normalize(code.bytes);
    CUmodule handle{};
    const Status loaded = context.call(&Driver::module_load, &handle, code.is_cubin ? code.bytes.data() : ascii.c_str(),
                                       static_cast<unsigned>(options.size()), options.data(), values.data());
    std::string log = concat(errors.c_str(), remarks.c_str());
    if (!loaded) return explain(loaded.error(), code.name, log, context.driver().version);
    return Module(context, handle, shared_bytes_per_block, std::move(log));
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

  [[nodiscard]] std::string_view log() const { return log_; }
  [[nodiscard]] CUmodule native_handle() const { return handle_.get(); }

 private:
  static constexpr std::size_t log_bytes = std::size_t{64} << 10U;

  Module(const Context& context, CUmodule handle, std::size_t shared_bytes_per_block, std::string log)
      : context_(&context),
        handle_(handle, {&context}),
        shared_bytes_per_block_(shared_bytes_per_block),
        log_(std::move(log)) {}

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
  std::string log_;
};

}  // namespace gpux::detail::cuda
