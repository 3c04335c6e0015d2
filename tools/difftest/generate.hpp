// The two kinds of generated kernel. Each ends, has no race, and does only what PTX or the hardware defines.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernel_writer.hpp"
#include "test_kernel.hpp"

namespace difftest {

/// How many sweeps it takes to cover each of `forms()` once.
std::size_t sweeps_per_round();

/// The expansions of one form over all pairs of edge values, and over values that change from round to round.
TestKernel sweep_kernel(std::uint64_t seed, Logging logging);

/// Instructions of every family inside random control flow, in a block of random shape.
TestKernel random_kernel(std::uint64_t seed, Logging logging);

}  // namespace difftest
