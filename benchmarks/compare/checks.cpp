// Measures what checking costs on the suite: its time beside the interpreter's, and its memory beside the kernel's.
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "contender.hpp"
#include "measurements.hpp"
#include "table.hpp"
#include "timing.hpp"

namespace gpux::bench {
namespace {

/// A field of /proc/self/status.
double mebibytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  double kibibytes = 0;
  while (status >> word && word != field) continue;
  status >> kibibytes;
  return kibibytes / 1024;
}

/// The most that the process grows by, the arrays included, to prepare the workload and launch it once.
double peak_mebibytes(const Contender& contender, const Workload& workload, std::span<const Bytes> inputs) {
  std::ofstream("/proc/self/clear_refs") << 5;  // Starts the peak anew.
  const double before = mebibytes("VmRSS:");
  contender.prepare(workload, inputs)->launch(1);
  return mebibytes("VmHWM:") - before;
}

}  // namespace

void measure_checks(const std::vector<Workload>& workloads, int threads, unsigned repeat) {
  const Contender plain = gpux_engine(HostEngine::interpreter, threads);
  std::cout << threads << (threads == 1 ? " thread" : " threads") << ", best of " << repeat << '\n';
  print_row("kernel", "unchecked ms", "checked ms", "ratio", "arrays MiB", "checked MiB", "ratio");
  GeometricMean mean;
  for (const Workload& workload : workloads) {
    const std::vector<Bytes> inputs = make_inputs(workload);
    double arrays = 0;
    for (const Bytes& input : inputs) arrays += static_cast<double>(input.size()) / (1 << 20);
    const double peak = peak_mebibytes(gpux_checkers(threads), workload, inputs);
    Trials trials;
    trials.push_back(plain.prepare(workload, inputs));
    trials.push_back(gpux_checkers(threads).prepare(workload, inputs));
    const std::vector<double> times = best_times(trials, workload, inputs, repeat);
    mean.add(times[1] / times[0]);
    print_row(workload.name, times[0], times[1], times[1] / times[0], arrays, peak, peak / arrays);
  }
  print_row("geometric mean", "", "", mean.value());
}

}  // namespace gpux::bench
