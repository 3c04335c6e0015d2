// Makes a workload's inputs and compares its outputs.
#pragma once

#include <cstddef>
#include <vector>

#include "suite.hpp"

namespace gpux::bench {

using Bytes = std::vector<std::byte>;

/// The bytes of each parameter: a scalar's value, or an array's elements. They are the same on every run.
std::vector<Bytes> make_inputs(const Workload& workload);

/// How many elements of `found` lie outside the tolerance around `wanted`. A NaN always does.
std::size_t count_strays(const Array& array, const Tolerance& tolerance, const Bytes& found, const Bytes& wanted);

}  // namespace gpux::bench
