// Measures gpux's host backend on a suite of kernels.
#include <algorithm>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <sys/wait.h>
#include <unistd.h>

#include "contender.hpp"
#include "measurements.hpp"

namespace gpux::bench {
namespace {

struct Options {
  std::string what = "compare";
  std::vector<std::string> kernels;
  std::vector<int> threads;
  unsigned repeat = 5;
  std::string engine = "jit";
  Field field;
};

void declare(CLI::App& app, Options& options) {
  app.add_option("what", options.what, "What to measure (default: compare)")
      ->check(CLI::IsMember({"compare", "checks", "compile", "scaling", "short"}));
  app.add_option("--kernel", options.kernels, "Kernels, or the sets standard (the default), typical and compute")
      ->delimiter(',');
  app.add_option("--threads", options.threads, "Thread counts (default: 1,2; for scaling and short, up to all cores)")
      ->delimiter(',')
      ->check(CLI::Range(1, 4096));
  app.add_option("--repeat", options.repeat, "Timed launches after the warm-up (default: 5)")
      ->check(CLI::Range(1, 1'000'000));
  app.add_option("--contender", options.field.contenders, "For compare (default: pocl,intel,interpreter,jit)")
      ->delimiter(',')
      ->check(CLI::IsMember({"pocl", "intel", "interpreter", "jit", "auto"}));
  app.add_option("--intel", options.field.intel,
                 "Intel's CPU OpenCL runtime: libintelocl.so, or its conda environment. Without it, intel is left out")
      ->envname("GPUX_BENCH_INTEL");
  app.add_option("--engine", options.engine, "For scaling and short (default: jit)")
      ->check(CLI::IsMember({"auto", "interpreter", "jit"}));
}

std::vector<Workload> workloads_named(const std::string& name) {
  if (name == "standard") return standard_suite();
  if (name == "typical") return typical_suite();
  if (name == "compute") return compute_suite();
  for (const auto& suite : {standard_suite(), typical_suite()}) {
    if (const auto found = std::ranges::find(suite, name, &Workload::name); found != suite.end()) return {*found};
  }
  throw std::runtime_error("there is no kernel or set called " + name);
}

/// Each thread count gets a process of its own: see `limit_opencl_threads`.
bool compare_apart(const std::vector<Workload>& workloads, const Options& options) {
  bool succeeded = true;
  for (const int threads : options.threads) {
    const pid_t child = fork();
    if (child == 0) return compare(workloads, options.field, threads, options.repeat);
    int status = 0;
    succeeded &= child > 0 && waitpid(child, &status, 0) == child && status == 0;
    if (WIFSIGNALED(status)) std::cerr << "bench-compare: ended by signal " << WTERMSIG(status) << '\n';
  }
  return succeeded;
}

bool run(Options options) {
  if (options.kernels.empty()) options.kernels = {options.what == "scaling" ? "compute" : "standard"};
  std::vector<Workload> workloads;
  for (const std::string& name : options.kernels)
    std::ranges::move(workloads_named(name), std::back_inserter(workloads));
  const HostEngine engine = detail::host::engine_named(options.engine).value();

  if (options.what == "compile") {
    measure_compiling(workloads, options.repeat);
  } else if (options.what == "scaling") {
    measure_scaling(workloads, engine, options.threads, options.repeat);
  } else if (options.what == "short") {
    measure_short_launches(engine, options.threads);
  } else {
    if (options.threads.empty()) options.threads = {1, 2};
    if (options.field.contenders.empty()) {
      options.field.contenders = {"pocl", "intel", "interpreter", "jit"};
      if (options.field.intel.empty()) std::erase(options.field.contenders, "intel");
    }
    if (options.what == "compare") return compare_apart(workloads, options);
    for (const int threads : options.threads) measure_checks(workloads, threads, options.repeat);
  }
  return true;
}

}  // namespace
}  // namespace gpux::bench

int main(int argc, char** argv) {
  CLI::App app("Measures gpux's host backend on a suite of kernels. Run it in the source root.");
  gpux::bench::Options options;
  gpux::bench::declare(app, options);
  CLI11_PARSE(app, argc, argv);
  try {
    if (!options.field.intel.empty()) gpux::bench::restart_for_intel(options.field.intel, argv);
    return gpux::bench::run(options) ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::cerr << "bench-compare: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
