// The functions of the CUDA driver, found at run time.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/shared_library.hpp>
#include <gpux/cuda/functions/context.hpp>
#include <gpux/cuda/functions/graph.hpp>
#include <gpux/cuda/functions/memory.hpp>
#include <gpux/cuda/functions/module.hpp>
#include <gpux/cuda/functions/stream.hpp>
#include <gpux/cuda/functions/texture.hpp>
#include <gpux/cuda/result.hpp>

// Each function with the version of its ABI. The type and the look-up both come from that number, so they agree
// whichever cuda.h is in use and whichever driver is found.
#define GPUX_DETAIL_CUDA_FUNCTIONS(X)   \
  GPUX_DETAIL_CUDA_CONTEXT_FUNCTIONS(X) \
  GPUX_DETAIL_CUDA_MEMORY_FUNCTIONS(X)  \
  GPUX_DETAIL_CUDA_TEXTURE_FUNCTIONS(X) \
  GPUX_DETAIL_CUDA_STREAM_FUNCTIONS(X)  \
  GPUX_DETAIL_CUDA_GRAPH_FUNCTIONS(X)   \
  GPUX_DETAIL_CUDA_MODULE_FUNCTIONS(X)

namespace gpux::detail::cuda {

/// One function of the driver, which gives a Status.
template <class Pointer>
struct EntryPoint;

template <class... Parameters>
struct EntryPoint<CUresult (*)(Parameters...)> {
  CUresult (*raw)(Parameters...) = nullptr;
  const char* name = nullptr;
  Translator translator;

  Status operator()(Parameters... arguments) const {
    const CUresult result = raw(arguments...);
    if (result == CUDA_SUCCESS) [[likely]]
      return {};
    return translator.error(result, name);
  }
};

/// Each platform has its own, so nothing static is left to go at exit.
struct Driver {
  static constexpr const char* library_name = "libcuda.so.1";
  static constexpr Version oldest_version{12, 4};

  /// Finds the library and starts it.
  static Expected<Driver> load();

  Version version;
  Translator translator;

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define GPUX_DETAIL_DECLARE(member, function, abi) EntryPoint<PFN_##function##_v##abi> member;
  GPUX_DETAIL_CUDA_FUNCTIONS(GPUX_DETAIL_DECLARE)
#undef GPUX_DETAIL_DECLARE
};

/// From the form of `CUDA_VERSION`.
constexpr Version decoded_version(int number) { return {number / 1000, number % 1000 / 10}; }

inline Expected<Version> version_of(const SharedLibrary& library) {
  GPUX_TRY(auto get_version, library.function<PFN_cuDriverGetVersion_v2020>("cuDriverGetVersion"));
  int number = 0;
  if (get_version(&number) != CUDA_SUCCESS) return failure(Errc::no_driver, library.path(), " is only a stub");
  const Version version = decoded_version(number);
  if (version >= Driver::oldest_version) return version;
  return failure(Errc::no_driver, library.path(), " supports CUDA ", to_string(version), ", and gpux needs ",
                 to_string(Driver::oldest_version));
}

inline Expected<Driver> find_functions(const SharedLibrary& library) {
  Driver driver;
  GPUX_TRY(driver.version, version_of(library));
  GPUX_TRY(driver.translator.get_name, library.function<PFN_cuGetErrorName_v6000>("cuGetErrorName"));
  GPUX_TRY(driver.translator.get_description, library.function<PFN_cuGetErrorString_v6000>("cuGetErrorString"));
  GPUX_TRY(auto get_address, library.function<PFN_cuGetProcAddress_v12000>("cuGetProcAddress_v2"));

  const char* missing = nullptr;
  const auto find = [&]<class Pointer>(EntryPoint<Pointer>& entry, const char* name, int abi) {
    void* address = nullptr;
    const CUresult result = get_address(name, &address, abi, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
    if (result != CUDA_SUCCESS) address = nullptr;
    const bool is_optional = decoded_version(abi) > Driver::oldest_version;
    if (address == nullptr && !is_optional) missing = name;
    entry = {reinterpret_cast<Pointer>(address), name, driver.translator};
  };
#define GPUX_DETAIL_FIND(member, function, abi) find(driver.member, #function, abi);
  GPUX_DETAIL_CUDA_FUNCTIONS(GPUX_DETAIL_FIND)
#undef GPUX_DETAIL_FIND
  if (missing != nullptr) return failure(Errc::no_driver, library.path(), " lacks ", missing);
  return driver;
}

inline Expected<Driver> Driver::load() {
  auto driver = []() -> Expected<Driver> {
    GPUX_TRY(const auto library, SharedLibrary::open(library_name));
    GPUX_TRY(const Driver found, find_functions(library));
    GPUX_TRY(found.init(0));
    return found;
  }();
  if (driver) return driver;
  return Error(
      Errc::no_driver,
      concat("no usable NVIDIA driver and GPU: ", driver.error().message(), "; the host backend needs neither"),
      driver.error().native_code());
}

}  // namespace gpux::detail::cuda

#undef GPUX_DETAIL_CUDA_FUNCTIONS
