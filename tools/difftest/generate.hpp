// The two kinds of generated kernel. Each ends, has no race, and does only what PTX or the hardware defines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "kernel_writer.hpp"
#include "test_kernel.hpp"

namespace difftest {

/// How many sweeps it takes to cover each of `forms()` once.
std::size_t sweeps_per_round();

/// The expansions of one form over all pairs of edge values, and over values that change from round to round.
TestKernel sweep_kernel(std::uint64_t seed, Logging logging);

/// Instructions of every family inside random control flow, in a block of random shape.
TestKernel random_kernel(std::uint64_t seed, Logging logging);

using Generator = std::function<TestKernel(std::uint64_t seed, Logging)>;

inline std::vector<TestKernel> generate_many(const Generator& generate, std::uint64_t first_seed, std::uint64_t count) {
  std::vector<TestKernel> kernels(count);
  for (std::uint64_t i = 0; i < count; ++i) kernels[i] = generate(first_seed + i, Logging::some_results);
  return kernels;
}

}  // namespace difftest
