// The kernels that are compared, with their sizes and inputs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace gpux::bench {

/// A buffer, whose elements start out drawn uniformly from [low, high).
struct Array {
  enum class Role : std::uint8_t { in, out, inout };
  enum class Element : std::uint8_t { u8, i32, u32, f16, f32, f64 };

  std::string_view name;
  Role role;
  Element element;
  std::size_t count;
  double low = 0;
  double high = 0;
  bool is_ascending = false;  ///< Each element is then the sum of the draws before it.
};

using Parameter = std::variant<std::int32_t, float, Array>;

/// Two outputs agree if at most `stray_fraction` of their elements have |a - b| > absolute + relative × |b|.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
  double stray_fraction = 0;
};

struct Workload {
  std::string name;
  std::array<std::size_t, 3> grid;   ///< In blocks.
  std::array<std::size_t, 3> block;  ///< In threads.
  Tolerance tolerance;
  std::vector<Parameter> parameters;
  std::filesystem::path folder = "benchmarks/kernels";  ///< Relative to the source root.

  [[nodiscard]] std::filesystem::path source(const char* extension) const { return folder / (name + extension); }
};

/// Ten classic kernels.
std::vector<Workload> standard_suite();

/// Kernels with the irregular shapes, loops and accesses of real programs. Some have no OpenCL version.
std::vector<Workload> typical_suite();

/// Some of both that memory does not hold back, with work enough for many cores.
std::vector<Workload> compute_suite();

}  // namespace gpux::bench
