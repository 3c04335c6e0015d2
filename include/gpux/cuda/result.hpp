// What the driver's results mean in portable terms.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <cuda.h>
#include <cudaTypedefs.h>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail::cuda {

constexpr std::optional<FaultKind> fault_kind_of(CUresult result) {
  switch (result) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE: return FaultKind::out_of_bounds;
    case CUDA_ERROR_MISALIGNED_ADDRESS: return FaultKind::misaligned;
    case CUDA_ERROR_ASSERT: return FaultKind::assertion;
    case CUDA_ERROR_LAUNCH_FAILED: return FaultKind::trap;
    case CUDA_ERROR_HARDWARE_STACK_ERROR: return FaultKind::stack_overflow;
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_INVALID_PC: return FaultKind::illegal_instruction;
    default: return std::nullopt;
  }
}

constexpr Errc code_of(CUresult result) {
  // A driver may be newer than cuda.h, and that of CUDA 12.4 has no names for these.
  constexpr int requires_newer_driver = 36;
  constexpr int contained = 226;
  constexpr int tensor_memory_leak = 721;

  if (fault_kind_of(result)) return Errc::kernel_fault;
  switch (static_cast<int>(result)) {
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case CUDA_ERROR_EXTERNAL_DEVICE:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case contained:
    case tensor_memory_leak: return Errc::kernel_fault;

    case CUDA_ERROR_INVALID_VALUE:
    case CUDA_ERROR_INVALID_HANDLE:
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
    case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
    case CUDA_ERROR_INVALID_CLUSTER_SIZE:
    case CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED: return Errc::invalid_argument;

    case CUDA_ERROR_INVALID_PTX:
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_INVALID_SOURCE:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND:
    case CUDA_ERROR_UNSUPPORTED_DEVSIDE_SYNC:
    case CUDA_ERROR_CDP_VERSION_MISMATCH:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION: return Errc::compile_failed;

    case CUDA_ERROR_DEINITIALIZED:
    case CUDA_ERROR_NOT_INITIALIZED:
    case CUDA_ERROR_NO_DEVICE:
    case CUDA_ERROR_STUB_LIBRARY:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
    case CUDA_ERROR_DEVICE_NOT_LICENSED:
    case CUDA_ERROR_SYSTEM_NOT_READY:
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE: return Errc::no_driver;

    case CUDA_ERROR_NOT_PERMITTED:
    case CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED:
    case CUDA_ERROR_STREAM_CAPTURE_INVALIDATED:
    case CUDA_ERROR_STREAM_CAPTURE_MERGE:
    case CUDA_ERROR_STREAM_CAPTURE_UNMATCHED:
    case CUDA_ERROR_STREAM_CAPTURE_UNJOINED:
    case CUDA_ERROR_STREAM_CAPTURE_ISOLATION:
    case CUDA_ERROR_STREAM_CAPTURE_IMPLICIT:
    case CUDA_ERROR_CAPTURED_EVENT: return Errc::not_permitted;

    case CUDA_ERROR_NOT_SUPPORTED:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
    case CUDA_ERROR_CDP_NOT_SUPPORTED:
    case requires_newer_driver: return Errc::unsupported;

    case CUDA_ERROR_OUT_OF_MEMORY: return Errc::out_of_memory;
    case CUDA_ERROR_NOT_FOUND: return Errc::not_found;
    case CUDA_ERROR_NOT_READY: return Errc::not_ready;
    default: return Errc::backend_failed;
  }
}

/// Turns the driver's results into errors.
struct Translator {
  PFN_cuGetErrorName_v6000 get_name = nullptr;
  PFN_cuGetErrorString_v6000 get_description = nullptr;

  /// `source` is the function that gave the result.
  [[nodiscard]] Status status(CUresult result, std::string_view source) const {
    if (result == CUDA_SUCCESS) [[likely]]
      return {};
    return error(result, source);
  }

  [[nodiscard, gnu::cold, gnu::noinline]] Error error(CUresult result, std::string_view source) const {
    const char* name = nullptr;
    const char* description = nullptr;
    const bool is_known =
        get_name(result, &name) == CUDA_SUCCESS && get_description(result, &description) == CUDA_SUCCESS;
    const int number = static_cast<int>(result);
    const std::string words = is_known ? concat(description, " (", name) : concat("unknown error (", number);
    if (code_of(result) != Errc::kernel_fault) return {code_of(result), concat(words, " from ", source, ')'), number};

    const auto kind = fault_kind_of(result);
    if (!kind) return {Errc::kernel_fault, words + "); the process that ran it cannot use the GPU again", number};
    const std::string message = words + ") in a kernel; the process that ran it cannot use the GPU again. " +
                                "Run on the host backend to find the line";
    return Error::fault(*kind, message, number);
  }
};

}  // namespace gpux::detail::cuda
