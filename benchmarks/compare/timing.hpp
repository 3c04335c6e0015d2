// Times several trials of one workload.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "contender.hpp"

namespace gpux::bench {

using Trials = std::vector<std::unique_ptr<Trial>>;

inline double milliseconds_of_launch(Trial& trial, unsigned times = 1) {
  const auto start = std::chrono::steady_clock::now();
  trial.launch(times);
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

/// Each trial's best time in milliseconds, or infinity for a null one. They take turns, so that a change in the
/// machine's load meets them all.
inline std::vector<double> best_times(const Trials& trials, const Workload& workload, std::span<const Bytes> inputs,
                                      unsigned repeat) {
  std::vector best(trials.size(), std::numeric_limits<double>::infinity());
  for (const auto& trial : trials) {
    if (trial) trial->launch(1);
  }
  for (unsigned round = 0; round < repeat; ++round) {
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (!trials[i]) continue;
      for (std::size_t parameter = 0; parameter < inputs.size(); ++parameter) {
        const auto* array = std::get_if<Array>(&workload.parameters[parameter]);
        if (array && array->role == Array::Role::inout) trials[i]->write(parameter, inputs[parameter]);
      }
      best[i] = std::min(best[i], milliseconds_of_launch(*trials[i]));
    }
  }
  return best;
}

}  // namespace gpux::bench
