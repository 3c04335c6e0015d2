// What the program can measure. Each prints a table.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <gpux/host/engine_choice.hpp>

#include "suite.hpp"

namespace gpux::bench {

struct Field {
  std::vector<std::string> contenders;
  std::filesystem::path intel;  ///< Where that runtime is.
};

/// Whether the outputs agree. A process can call this once: see `limit_opencl_threads`.
bool compare(const std::vector<Workload>& workloads, const Field& field, int threads, unsigned repeat);

void measure_checks(const std::vector<Workload>& workloads, int threads, unsigned repeat);
void measure_compiling(const std::vector<Workload>& workloads, unsigned repeat);

/// Empty `cores` stands for the powers of two, and all that there are.
void measure_scaling(const std::vector<Workload>& workloads, HostEngine engine, const std::vector<int>& cores,
                     unsigned repeat);

/// Empty `threads` is as `cores` above.
void measure_short_launches(HostEngine engine, const std::vector<int>& threads);

}  // namespace gpux::bench
