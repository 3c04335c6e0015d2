// Measures how launches, long and short, gain from more physical cores.
#include <algorithm>
#include <barrier>
#include <chrono>
#include <ctime>
#include <iostream>
#include <ranges>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "contender.hpp"
#include "measurements.hpp"
#include "processors.hpp"
#include "table.hpp"
#include "timing.hpp"

namespace gpux::bench {
namespace {

/// Ascending from 1. Unless some are given, the powers of two and `most`.
std::vector<int> counts_up_to(int most, const std::vector<int>& given) {
  std::set<int> counts(given.begin(), given.end());
  if (given.empty()) {
    for (int count = 1; count < most; count *= 2) counts.insert(count);
    counts.insert(most);
  }
  counts.insert(1);
  return {counts.begin(), counts.end()};
}

void print_heading(std::string_view first, const std::vector<int>& counts, std::string_view unit) {
  print_label(first);
  print_cell("1 core, " + std::string(unit));
  for (const int count : counts) {
    if (count > 1) print_cell("speed-up on " + std::to_string(count));
  }
}

void print_speedups(std::string_view label, const std::vector<double>& times) {
  print_label(label);
  print_cell(times.front());
  for (std::size_t i = 1; i < times.size(); ++i) print_cell(times.front() / times[i]);
}

/// The best time for `count` platforms of one thread to each run the whole launch at once. They share nothing but the
/// machine, so this shows what its clocks, caches and hidden hyperthreads allow.
double milliseconds_apart(const Workload& workload, std::span<const Bytes> inputs, HostEngine engine, int count,
                          unsigned repeat) {
  Trials trials;
  for (int i = 0; i < count; ++i) trials.push_back(gpux_engine(engine, 1).prepare(workload, inputs));
  std::vector<std::vector<double>> times(repeat + 1, std::vector<double>(trials.size()));
  std::barrier start(count);
  {
    std::vector<std::jthread> threads;
    threads.reserve(trials.size());
    for (std::size_t i = 0; i < trials.size(); ++i) {
      threads.emplace_back([&, i] {
        for (std::vector<double>& round : times) {
          start.arrive_and_wait();
          round[i] = milliseconds_of_launch(*trials[i]);
        }
      });
    }
  }
  return std::ranges::min(times | std::views::drop(1) | std::views::transform(median));
}

/// `blocks` blocks of one warp, which each take `rounds` rounds of arithmetic.
Workload arithmetic(std::size_t blocks, int rounds) {
  const Array out{"out", Array::Role::out, Array::Element::i32, 32 * blocks};
  return {"mandelbrot", {1, blocks, 1}, {32, 1, 1}, {}, {32, static_cast<int>(blocks), rounds, 0.0F, 0.0F, 0.0F, out}};
}

/// For one launch: the median over 200 batches that each end in a sync.
double microseconds_each(const Contender& contender, const Workload& workload, unsigned batch) {
  const std::unique_ptr<Trial> trial = contender.prepare(workload, make_inputs(workload));
  std::vector<double> times(200);
  std::ranges::generate(times, [&] { return 1000 * milliseconds_of_launch(*trial, batch) / batch; });
  return median(times);
}

/// The process's, as a percentage of one core, over a tenth of a second.
double idle_load() {
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return 1000 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
}

}  // namespace

void measure_scaling(const std::vector<Workload>& workloads, HostEngine engine, const std::vector<int>& cores,
                     unsigned repeat) {
  const Processors processors;
  const std::vector<int> counts = counts_up_to(processors.physical_cores(), cores);
  std::cout << to_string(engine) << ", best of " << repeat << '\n';
  print_heading("kernel", counts, "ms");
  std::cout << '\n';
  for (const Workload& workload : workloads) {
    const std::vector<Bytes> inputs = make_inputs(workload);
    std::vector<double> times;
    std::vector<double> times_apart;
    for (const int count : counts) {
      processors.keep_to(count);
      Trials trials;
      trials.push_back(gpux_engine(engine, count).prepare(workload, inputs));
      times.push_back(best_times(trials, workload, inputs, repeat).front());
      times_apart.push_back(count == 1 ? times.front()
                                       : milliseconds_apart(workload, inputs, engine, count, repeat) / count);
    }
    print_speedups(workload.name, times);
    std::cout << '\n';
    print_speedups("  copies", times_apart);
    std::cout << '\n' << std::flush;
  }
}

void measure_short_launches(HostEngine engine, const std::vector<int>& threads) {
  const std::vector<int> counts = counts_up_to(Processors().physical_cores(), threads);
  std::vector<Contender> contenders;
  std::ranges::transform(counts, std::back_inserter(contenders), [&](int count) { return gpux_engine(engine, count); });
  const double round = microseconds_each(contenders.front(), arithmetic(64, 200), 1) / 200;
  const auto lasting = [&](double microseconds) {
    return arithmetic(64, std::max(1, static_cast<int>(microseconds / round)));
  };
  const auto row = [&](std::string_view label, const Workload& workload, unsigned batch) {
    std::vector<double> times;
    times.reserve(contenders.size());
    for (const Contender& contender : contenders) times.push_back(microseconds_each(contender, workload, batch));
    print_speedups(label, times);
    std::cout << '\n' << std::flush;
  };

  std::cout << to_string(engine) << ", medians\n";
  print_heading("launch", counts, "us");
  std::cout << '\n';
  row("1 block, sync", arithmetic(1, 1), 1);
  row("8 blocks, sync", arithmetic(8, 1), 1);
  row("50 us, queued", lasting(50), 20);
  row("50 us, sync", lasting(50), 1);
  row("500 us, sync", lasting(500), 1);
  row("5 ms, sync", lasting(5000), 1);
  print_row("idle, % a core", idle_load());
}

}  // namespace gpux::bench
