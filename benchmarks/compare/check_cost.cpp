// Measures what checking costs on the suite: its time beside the interpreter's, and its memory beside the kernel's.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "contender.hpp"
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
  contender.prepare(workload, inputs)->launch();
  return mebibytes("VmHWM:") - before;
}

void print_row(std::string_view label, const auto&... cells) {
  std::cout << std::left << std::setw(14) << label << std::right << std::fixed << std::setprecision(1);
  ((std::cout << std::setw(14) << cells), ...) << '\n' << std::flush;
}

void measure(const std::vector<Workload>& workloads, int threads, unsigned repeat) {
  const Contender plain = gpux_engines(threads).front();
  std::cout << threads << (threads == 1 ? " thread" : " threads") << ", best of " << repeat << '\n';
  print_row("kernel", "unchecked ms", "checked ms", "ratio", "arrays MiB", "checked MiB", "ratio");
  double product = 1;
  for (const Workload& workload : workloads) {
    const std::vector<Bytes> inputs = make_inputs(workload);
    double arrays = 0;
    for (const Bytes& input : inputs) arrays += static_cast<double>(input.size()) / (1 << 20);
    const double peak = peak_mebibytes(gpux_checkers(threads), workload, inputs);
    Trials trials;
    trials.push_back(plain.prepare(workload, inputs));
    trials.push_back(gpux_checkers(threads).prepare(workload, inputs));
    const std::vector<double> times = best_times(trials, workload, inputs, repeat);
    product *= times[1] / times[0];
    print_row(workload.name, times[0], times[1], times[1] / times[0], arrays, peak, peak / arrays);
  }
  print_row("geometric mean", "", "", std::pow(product, 1.0 / static_cast<double>(workloads.size())));
}

}  // namespace
}  // namespace gpux::bench

int main(int argc, char** argv) {
  std::vector<gpux::bench::Workload> workloads = gpux::bench::suite();
  std::vector<std::string> names;
  std::ranges::transform(workloads, std::back_inserter(names), &gpux::bench::Workload::name);
  int threads = 1;
  unsigned repeat = 2;

  CLI::App app("Times kernels on gpux's host backend with and without checks. Run it in the source root.");
  app.add_option("--kernel", names, "Only these kernels")->delimiter(',')->check(CLI::IsMember(names));
  app.add_option("--threads", threads, "Worker threads (default: 1)")->check(CLI::Range(1, 4096));
  app.add_option("--repeat", repeat, "Timed launches after the warm-up (default: 2)")->check(CLI::Range(1, 1'000'000));
  CLI11_PARSE(app, argc, argv);
  std::erase_if(workloads, [&](const auto& one) { return std::ranges::count(names, one.name) == 0; });
  gpux::bench::measure(workloads, threads, repeat);
  return EXIT_SUCCESS;
}
