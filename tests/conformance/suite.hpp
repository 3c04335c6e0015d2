// Which generated kernels the suite holds, and where the GPU's results are kept.
#pragma once

#include <cstdint>

namespace conformance {

inline constexpr const char* recorded_folder = "tests/conformance/recorded";

/// Seeds from 0. The sweeps are one round.
inline constexpr std::uint64_t random_kernel_count = 400;

}  // namespace conformance
