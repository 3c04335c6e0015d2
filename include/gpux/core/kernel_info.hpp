// What a program declares: its kernels, their parameters, and its variables.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <gpux/core/launch.hpp>

namespace gpux {

/// What a parameter takes, or an argument is. `opaque` is a struct, or a `.b32` and the like: only its size counts.
enum class ValueKind { integer, floating, opaque };

struct ParameterInfo {
  std::string name;
  std::string type;  ///< As in the PTX, without the dot: "u32", "b8[24]".
  ValueKind kind = ValueKind::opaque;
  std::size_t size = 0;  ///< In bytes.
  std::size_t alignment = 1;
  std::size_t offset = 0;  ///< Among the packed parameters.
};

struct KernelInfo {
  std::string name;
  std::vector<ParameterInfo> parameters{};
  std::optional<Dim3> required_block{};  ///< `.reqntid`
  std::optional<Dim3> largest_block{};   ///< `.maxntid`, which bounds the number of threads and not each extent.
  std::string cpp_name{};                ///< Such as "ramp<int>(int*)"; the name itself if that is not mangled.
};

/// Such as "saxpy(f32, u64, u64, u32)".
inline std::string to_string(const KernelInfo& kernel) {
  std::string text = kernel.name + '(';
  for (const ParameterInfo& parameter : kernel.parameters) {
    if (&parameter != kernel.parameters.data()) text += ", ";
    text += parameter.type;
  }
  return text + ')';
}

/// A `__device__` or `__constant__` variable.
struct VariableInfo {
  std::string name;
  std::string type;      ///< As for a parameter.
  std::size_t size = 0;  ///< In bytes.
  bool is_constant = false;
  std::string cpp_name{};  ///< As for a kernel.
};

/// What a kernel's code takes on its device.
struct KernelResources {
  std::optional<int> registers{};  ///< For each thread. The host backend has none.
  std::size_t shared_bytes = 0;    ///< Static, for each block.
  std::size_t constant_bytes = 0;  ///< Of its program.
  std::size_t local_bytes = 0;     ///< For each thread, recursion aside.
  int threads_per_block = 0;       ///< The most that a launch may have.
};

/// How well blocks of one size fill a multiprocessor.
struct Occupancy {
  int blocks = 0;       ///< That it holds at once.
  double fraction = 0;  ///< Of the warps that it could hold.
};

}  // namespace gpux
