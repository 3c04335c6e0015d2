// Runs generated kernels on two sides, and says where they differ.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "generate.hpp"
#include "side.hpp"

namespace difftest {

struct Comparison {
  Generator generate = random_kernel;
  Side reference;
  Side subject;
  std::uint64_t first_seed = 0;
  std::uint64_t count = 0;
  unsigned jobs = 1;
};

struct Difference {
  std::string kernel;
  std::vector<std::string> findings;  ///< At least one. The first is the likeliest cause of the rest.
};

/// Calls `report` for each kernel whose outputs differ or that a side cannot run, from one thread at a time. Returns
/// the reference's digests, with its whole outputs for those kernels.
Recording compare(const Comparison& comparison, const std::function<void(const Difference&)>& report);

}  // namespace difftest
