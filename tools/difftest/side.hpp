// One side of a comparison: something that gives the outputs of test kernels.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include <gpux/core/expected.hpp>

#include "recording.hpp"
#include "test_kernel.hpp"

namespace difftest {

/// Gives an output or an error for each kernel. Any number of threads may call it at once.
using Side = std::function<std::vector<gpux::Expected<Output>>(std::span<const TestKernel>)>;

inline Side recorded_side(Recording recording) {
  return [recording = std::move(recording)](std::span<const TestKernel> kernels) {
    std::vector<gpux::Expected<Output>> outputs;
    for (const TestKernel& kernel : kernels) outputs.push_back(recording.find(kernel));
    return outputs;
  };
}

}  // namespace difftest
