// Measures how long the JIT takes over each kernel.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <vector>

#include "contender.hpp"
#include "measurements.hpp"
#include "table.hpp"
#include "timing.hpp"

namespace gpux::bench {
namespace {

/// What the first launch of a newly loaded kernel takes beyond a later one.
double compiling_milliseconds(const Contender& jit, const Workload& workload, std::span<const Bytes> inputs) {
  const std::unique_ptr<Trial> trial = jit.prepare(workload, inputs);
  const double first = milliseconds_of_launch(*trial);
  return first - std::min(milliseconds_of_launch(*trial), milliseconds_of_launch(*trial));
}

}  // namespace

void measure_compiling(const std::vector<Workload>& workloads, unsigned repeat) {
  setenv("GPUX_CACHE", "off", 1);  // NOLINT(concurrency-mt-unsafe): no other thread has started
  const auto start = std::chrono::steady_clock::now();
  const Contender jit = gpux_engine(HostEngine::jit, 1);
  const std::chrono::duration<double, std::milli> opening = std::chrono::steady_clock::now() - start;
  std::cout << "median of " << repeat << "; jit " << jit.version << '\n';
  print_row("kernel", "compile ms");
  std::vector<double> medians;
  for (const Workload& workload : workloads) {
    const std::vector<Bytes> inputs = make_inputs(workload);
    std::vector<double> times(repeat);
    std::ranges::generate(times, [&] { return compiling_milliseconds(jit, workload, inputs); });
    print_row(workload.name, medians.emplace_back(median(times)));
  }
  print_row("median", median(medians));
  print_row("open libLLVM", opening.count());
}

}  // namespace gpux::bench
