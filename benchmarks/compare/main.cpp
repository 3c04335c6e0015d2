// Times the suite on gpux's host engines beside OpenCL runtimes, and checks that their outputs agree.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <exception>
#include <iomanip>
#include <iostream>
#include <stdexcept>

#include <CLI/CLI.hpp>
#include <sys/wait.h>
#include <unistd.h>

#include "contender.hpp"
#include "timing.hpp"

namespace gpux::bench {
namespace {

struct Options {
  std::vector<Workload> workloads = suite();
  std::vector<int> thread_counts{1, 2};
  unsigned repeat = 5;
  bool alone = false;
};

/// Empty if every trial's outputs agree with the first one's.
std::string disagreement(const Trials& trials, const Workload& workload, std::span<const Contender> contenders) {
  for (std::size_t parameter = 0; parameter < workload.parameters.size(); ++parameter) {
    const auto* array = std::get_if<Array>(&workload.parameters[parameter]);
    if (!array || array->role == Array::Role::in) continue;
    const Bytes wanted = trials.front()->read(parameter);
    for (std::size_t i = 1; i < trials.size(); ++i) {
      const std::size_t strays = count_strays(*array, workload.tolerance, trials[i]->read(parameter), wanted);
      if (static_cast<double>(strays) > workload.tolerance.stray_fraction * static_cast<double>(array->count)) {
        return contenders[i].name + " DIFFERS in " + std::to_string(strays) + " elements of " +
               std::string(array->name);
      }
    }
  }
  return {};
}

/// A column of times for each contender, then one of speed-ups for each engine over each peer.
class Table {
 public:
  Table(std::span<const Contender> contenders, std::size_t peers) : times_(contenders.size()) {
    label("kernel");
    for (const Contender& contender : contenders) cell(contender.name + " ms");
    for (std::size_t engine = peers; engine < contenders.size(); ++engine) {
      for (std::size_t peer = 0; peer < peers; ++peer) {
        ratios_.push_back({engine, peer});
        cell("vs " + contenders[peer].name);
      }
    }
    std::cout << "  outputs\n";
  }

  void add(std::string_view kernel, std::span<const double> times, std::string_view verdict) {
    label(kernel);
    for (const double time : times) cell(time);
    for (Ratio& ratio : ratios_) {
      cell(times[ratio.peer] / times[ratio.engine]);
      ratio.product *= times[ratio.peer] / times[ratio.engine];
    }
    ++rows_;
    std::cout << "  " << verdict << '\n' << std::flush;
  }

  void finish() const {
    if (ratios_.empty()) return;
    label("geometric mean");
    for (std::size_t i = 0; i < times_; ++i) cell("");
    for (const Ratio& ratio : ratios_) cell(std::pow(ratio.product, 1.0 / rows_));
    std::cout << '\n';
  }

 private:
  struct Ratio {
    std::size_t engine;
    std::size_t peer;
    double product = 1;
  };

  static void label(std::string_view text) { std::cout << std::left << std::setw(14) << text << std::right; }
  static void cell(const auto& value) { std::cout << std::fixed << std::setprecision(2) << std::setw(16) << value; }

  std::size_t times_;
  std::vector<Ratio> ratios_;
  unsigned rows_ = 0;
};

bool compare(const Options& options, int threads) {
  std::vector<Contender> contenders = options.alone ? std::vector<Contender>{} : opencl_runtimes(threads);
  const std::size_t peers = contenders.size();
  if (peers == 0 && !options.alone) throw std::runtime_error("no OpenCL runtime was found; install pocl-opencl-icd");
  std::cout << '\n' << threads << (threads == 1 ? " thread" : " threads") << ", best of " << options.repeat;
  for (const Contender& peer : contenders) std::cout << "; " << peer.name << ' ' << peer.version;
  std::cout << '\n';
  std::ranges::move(gpux_engines(threads), std::back_inserter(contenders));

  Table table(contenders, peers);
  bool all_agree = true;
  for (const Workload& workload : options.workloads) {
    const std::vector<Bytes> inputs = make_inputs(workload);
    Trials trials;
    for (const Contender& contender : contenders) trials.push_back(contender.prepare(workload, inputs));
    const std::vector<double> times = best_times(trials, workload, inputs, options.repeat);
    const std::string problem = disagreement(trials, workload, contenders);
    const std::string_view agreement = trials.size() > 1 ? "agree" : "not checked";
    table.add(workload.name, times, problem.empty() ? agreement : problem);
    all_agree &= problem.empty();
  }
  table.finish();
  return all_agree;
}

int compare_and_report(const Options& options, int threads) {
  try {
    return compare(options, threads) ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::cerr << "bench-compare: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}

}  // namespace
}  // namespace gpux::bench

int main(int argc, char** argv) {
  using gpux::bench::Workload;
  gpux::bench::Options options;
  std::vector<std::string> names;
  std::ranges::transform(options.workloads, std::back_inserter(names), &Workload::name);

  CLI::App app("Times kernels on gpux's host backend beside OpenCL. Run it in the source root.");
  app.add_option("--kernel", names, "Only these kernels")->delimiter(',')->check(CLI::IsMember(names));
  app.add_option("--threads", options.thread_counts, "Thread counts to compare at (default: 1,2)")
      ->delimiter(',')
      ->check(CLI::Range(1, 4096));
  app.add_option("--repeat", options.repeat, "Timed launches after the warm-up (default: 5)")
      ->check(CLI::Range(1, 1'000'000));
  app.add_flag("--alone", options.alone, "Leave OpenCL out, as for profiling");
  CLI11_PARSE(app, argc, argv);
  std::erase_if(options.workloads, [&](const Workload& one) { return std::ranges::count(names, one.name) == 0; });

  // Each thread count gets a process of its own: see opencl_runtimes.
  bool succeeded = true;
  for (const int threads : options.thread_counts) {
    const pid_t child = fork();
    if (child == 0) return gpux::bench::compare_and_report(options, threads);
    int status = 0;
    succeeded &= child > 0 && waitpid(child, &status, 0) == child && status == 0;
    if (WIFSIGNALED(status)) std::cerr << "bench-compare: ended by signal " << WTERMSIG(status) << '\n';
  }
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
