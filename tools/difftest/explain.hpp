// Finds where two outputs of a test kernel part, from the logs in them.
#pragma once

#include <string>
#include <vector>

#include "test_kernel.hpp"

namespace difftest {

/// In the order of the text, a description of each statement that gave different results from the same operands, as
/// far as they were logged. Empty only if the outputs are equal.
std::vector<std::string> explain(const TestKernel& kernel, const Words& expected, const Words& actual);

}  // namespace difftest
