// A kernel with its launch and its input: all that two sides need to give the same output.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "text.hpp"

namespace difftest {

using Words = std::vector<std::uint32_t>;

/// A place where a kernel logs a register. An entry of the log is two words: the bits, and the probe's number from 1.
struct Probe {
  std::string statement;
  std::string operand;
  unsigned bits = 32;  ///< 64 takes two entries, low half first.
  bool is_result = true;
};

/// Its parameters are the addresses of the input and of the output, which starts as zeros.
struct TestKernel {
  std::string name;
  std::string text;  ///< The entry, with the functions and variables that it uses. Their names start with `name`.
  std::array<unsigned, 3> grid{1, 1, 1};
  std::array<unsigned, 3> block{1, 1, 1};
  Words input{};
  std::size_t output_words = 0;
  std::size_t log_begin = 0;  ///< In words. Entry `n` of thread `t` is entry `n * threads() + t` from there.
  std::vector<Probe> probes{};
  bool is_optimized = true;  ///< Alike for all kernels of a module.

  [[nodiscard]] unsigned block_threads() const { return block[0] * block[1] * block[2]; }
  [[nodiscard]] unsigned threads() const { return grid[0] * grid[1] * grid[2] * block_threads(); }
};

inline std::string module_of(std::span<const TestKernel> kernels) {
  const bool is_optimized = kernels.front().is_optimized;
  std::string text = join(".version 8.4\n.target sm_90", is_optimized ? "" : ", debug", "\n.address_size 64\n");
  for (const TestKernel& kernel : kernels) text.append("\n").append(kernel.text);
  return is_optimized ? text : text + ".section .debug_info {}\n.section .debug_abbrev {}\n";
}

}  // namespace difftest
