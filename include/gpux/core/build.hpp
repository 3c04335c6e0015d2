// How sources are to be compiled and linked, and what came of it.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <gpux/core/kernel_info.hpp>

namespace gpux {

struct Define {
  std::string name;  ///< With its parameters, if it has any: "SQUARE(x)".
  std::string value = "1";
};

/// A header in memory. It hides any file that the same `#include` would find.
struct Header {
  std::string name;  ///< As it is included: "step.h", "detail/step.h".
  std::string text;
};

/// The first two take CUDA C++, and the others IR. Naming one of a pair leaves the other pair's choice automatic.
enum class Compiler { automatic, nvrtc, nvcc, nvvm, llvm };

struct BuildOptions {
  std::vector<Define> defines{};
  std::vector<std::filesystem::path> include_paths{};
  std::vector<Header> headers{};
  /// Template kernels and variables, such as "ramp<int>". Each can then be looked up by this very text.
  std::vector<std::string> instantiate{};
  /// As for nvcc: "sm_90a", or "compute_80" for PTX alone. The default is the device's.
  std::string architecture{};
  int optimization = 3;  ///< From 0, which is nvcc's `-G`, to 3.
  bool fast_math = false;
  /// The default is on for the host backend, whose reports then name lines of the source, and off elsewhere.
  std::optional<bool> line_info{};
  std::optional<int> max_registers{};  ///< For each thread, from 16 to 255.
  /// Leaves `extern` functions and variables for a later link. `Device::link` implies it.
  bool relocatable = false;
  std::vector<std::string> flags{};       ///< For the compiler, one word each.
  std::vector<std::string> link_flags{};  ///< For nvJitLink, which the host backend does not use.
  Compiler compiler = Compiler::automatic;
  /// The only place to look for the CUDA toolkit. The default is `GPUX_TOOLKIT`, or else a search.
  std::optional<std::filesystem::path> toolkit{};
  bool cache = true;
};

struct Build {
  std::vector<KernelInfo> kernels{};
  std::vector<VariableInfo> variables{};
  std::string ptx{};       ///< Of all the sources, linked; empty if one has none.
  std::string cubin{};     ///< Empty where no machine code was made or given.
  std::string log{};       ///< All that the compilers and the linker said, also when they said it for the cache.
  std::string compiler{};  ///< Such as "NVRTC 13.0" or "nvcc 13.0.88, nvJitLink 13.0"; empty if none was needed.
  std::vector<std::string> included_files{};
  std::chrono::nanoseconds time{};  ///< Of this build, be it from the cache.
  bool from_cache = false;          ///< There was something to compile, and all of it was in the cache.
};

}  // namespace gpux
