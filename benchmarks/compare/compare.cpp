// Times kernels on gpux's host engines beside OpenCL runtimes, and checks that their outputs agree.
#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "contender.hpp"
#include "measurements.hpp"
#include "processors.hpp"
#include "table.hpp"
#include "timing.hpp"

namespace gpux::bench {
namespace {

/// Empty if the outputs of `b` agree with those of `a`: within the tolerance, or else in every bit.
std::string difference(Trial& a, Trial& b, const Workload& workload, bool is_exact) {
  for (std::size_t parameter = 0; parameter < workload.parameters.size(); ++parameter) {
    const auto* array = std::get_if<Array>(&workload.parameters[parameter]);
    if (!array || array->role == Array::Role::in) continue;
    const Bytes wanted = a.read(parameter);
    const Bytes found = b.read(parameter);
    const std::size_t strays = count_strays(*array, is_exact ? Tolerance{} : workload.tolerance, found, wanted);
    const double allowed = workload.tolerance.stray_fraction * static_cast<double>(array->count);
    if (is_exact ? found != wanted : static_cast<double>(strays) > allowed) {
      return " DIFFER in " + std::to_string(strays) + " elements of " + std::string(array->name);
    }
  }
  return {};
}

/// Holds each trial against the one before it. gpux's engines must give the same bits.
std::string disagreement(const Trials& trials, const Workload& workload, std::span<const Contender> contenders) {
  std::size_t last = trials.size();
  for (std::size_t i = 0; i < trials.size(); ++i) {
    if (!trials[i]) continue;
    if (last < i) {
      const bool is_exact = !contenders[last].is_peer && !contenders[i].is_peer;
      const std::string found = difference(*trials[last], *trials[i], workload, is_exact);
      if (!found.empty()) return contenders[last].name + " and " + contenders[i].name + found;
    }
    last = i;
  }
  return {};
}

/// A column of times for each contender. Then the last one's speed-up over each other, and over the fastest peer.
class Comparison {
 public:
  explicit Comparison(std::span<const Contender> contenders)
      : columns_(contenders.size()),
        peers_(static_cast<std::size_t>(std::ranges::count_if(contenders, &Contender::is_peer))) {
    print_label("kernel");
    for (const Contender& contender : contenders) print_cell(contender.name + " ms");
    for (const Contender& other : contenders.first(columns_ - 1)) print_cell("vs " + other.name);
    if (has_fastest_peer()) print_cell("vs faster peer");
    means_.resize(has_fastest_peer() ? columns_ : columns_ - 1);
    std::cout << "  outputs\n";
  }

  void add(std::string_view kernel, std::span<const double> times, std::string_view verdict) {
    print_label(kernel);
    for (const double time : times) print_cell(time);
    for (std::size_t i = 0; i < means_.size(); ++i) {
      const double ratio = (i + 1 < columns_ ? times[i] : std::ranges::min(times.first(peers_))) / times.back();
      print_cell(ratio);
      means_[i].add(ratio);
    }
    std::cout << "  " << verdict << '\n' << std::flush;
  }

  void finish() const {
    if (means_.empty()) return;
    print_label("geometric mean");
    for (std::size_t i = 0; i < columns_; ++i) print_cell("");
    for (const GeometricMean& mean : means_) print_cell(mean.value());
    std::cout << '\n';
  }

 private:
  [[nodiscard]] bool has_fastest_peer() const { return peers_ > 1 && peers_ < columns_; }

  std::size_t columns_;
  std::size_t peers_;
  std::vector<GeometricMean> means_;
};

/// The peers come first.
std::vector<Contender> open(const Field& field, int threads) {
  Processors().keep_to(threads);
  limit_opencl_threads(threads);
  std::vector<Contender> contenders;
  for (const std::string& name : field.contenders) {
    if (const auto engine = detail::host::engine_named(name)) {
      contenders.push_back(gpux_engine(*engine, threads));
    } else {
      contenders.push_back(name == "intel" ? intel_opencl(field.intel, threads) : pocl(threads));
    }
  }
  std::ranges::stable_partition(contenders, &Contender::is_peer);
  return contenders;
}

}  // namespace

bool compare(const std::vector<Workload>& workloads, const Field& field, int threads, unsigned repeat) {
  const std::vector<Contender> contenders = open(field, threads);
  std::cout << '\n' << threads << (threads == 1 ? " thread" : " threads") << ", best of " << repeat;
  for (const Contender& each : contenders) {
    if (!each.version.empty()) std::cout << "; " << each.name << ' ' << each.version;
  }
  std::cout << '\n';

  Comparison table(contenders);
  bool all_agree = true;
  for (const Workload& workload : workloads) {
    const std::vector<Bytes> inputs = make_inputs(workload);
    Trials trials;
    for (const Contender& contender : contenders) trials.push_back(contender.prepare(workload, inputs));
    const std::vector<double> times = best_times(trials, workload, inputs, repeat);
    const std::string problem = disagreement(trials, workload, contenders);
    const auto running = std::ranges::count_if(trials, [](const auto& trial) { return trial != nullptr; });
    const std::string_view agreement = running > 1 ? "agree" : "not checked";
    table.add(workload.name, times, problem.empty() ? agreement : problem);
    all_agree &= problem.empty();
  }
  table.finish();
  return all_agree;
}

}  // namespace gpux::bench
