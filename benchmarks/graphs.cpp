// What graphs cost: a chain of kernels beside the driver's own graph, indirect launches, and memory over many graphs.
//
//   bench-graphs [host|cuda] [GRAPHS]
#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <string_view>
#include <vector>

#include <unistd.h>

#include <gpux/host.hpp>

#ifdef GPUX_WITH_CUDA
#include <gpux/cuda.hpp>
#endif

namespace {

constexpr gpux::Launch small_launch{.grid = 1, .block = 32};
constexpr int chain_length = 100;

struct Way {
  const char* name;
  std::function<void()> enqueue;
};

template <class B>
class GraphBench {
 public:
  explicit GraphBench(const gpux::Device<B>& device)
      : stream(device.create_stream().value()),
        add(device.load(gpux::Source::file("tests/api/kernels.ptx"))->kernel("add").value()),
        values(stream.upload(std::vector<int>(32)).value()) {}

  /// `others` are more ways to run the chain.
  void chain(const std::vector<Way>& others) {
    const auto singly = [&] { repeat([&] { stream.launch(add, small_launch, values, 1).value(); }); };
    const auto runnable = stream.capture(singly)->instantiate().value();
    std::vector<Way> ways{{"graph", [&] { stream.launch(runnable).value(); }}, {"single launches", singly}};
    ways.insert(ways.end(), others.begin(), others.end());
    compare("A chain of small kernels", ways);
  }

  void indirect() {
    const auto grid = stream.upload(std::vector<std::uint32_t>{1}).value();
    const auto direct = [&] { repeat([&] { stream.launch(add, small_launch, values, 1).value(); }); };
    const auto indirect = [&] {
      repeat([&] { stream.launch_indirect(add, {.grid = grid, .block = 32}, values, 1).value(); });
    };
    int amount = 0;
    const auto changing = [&] {
      repeat([&] { stream.launch_indirect(add, {.grid = grid, .block = 32}, values, ++amount).value(); });
    };
    const auto read_back = [&] {
      repeat([&] { stream.launch(add, {.grid = stream.download(grid)->front(), .block = 32}, values, 1).value(); });
    };
    const auto runnable = stream.capture(indirect)->instantiate().value();
    compare("Indirect launches", {{"direct", direct},
                                  {"indirect", indirect},
                                  {"indirect, new arguments", changing},
                                  {"indirect, in a graph", [&] { stream.launch(runnable).value(); }},
                                  {"grid read back", read_back}});
  }

  /// Each graph has a temporary, a copy, a launch and a callback. Nothing waits for the device.
  void churn(int count) {
    const auto work = [&] {
      stream.launch(add, small_launch, stream.upload(values).value(), 1).value();
      stream.add_callback([](const gpux::Status&) {}).value();
    };
    std::printf("\n%10s %14s %14s\n", "graphs", "resident KiB", "device KiB");
    for (int made = 1; made <= count; ++made) {
      stream.launch(stream.capture(work)->instantiate().value()).value();
      if (made % std::max(count / 10, 1) != 0) continue;
      const gpux::MemoryInfo memory = stream.device().memory().value();
      std::printf("%10d %14zu %14zu\n", made, resident_bytes() / 1024,
                  (memory.total - memory.free + memory.cached) / 1024);
    }
  }

  gpux::Stream<B> stream;
  gpux::Kernel<B> add;
  gpux::Buffer<int, B> values;

 private:
  static void repeat(const std::function<void()>& launch) {
    for (int i = 0; i < chain_length; ++i) launch();
  }

  static std::size_t resident_bytes() {
    std::size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  }

  static double microseconds_since(std::chrono::steady_clock::time_point start) {
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }

  /// The ways take turns. Each is run a few times in a row and waited for, and the median counts.
  void compare(const char* title, const std::vector<Way>& ways) {
    constexpr std::size_t rounds = 41;
    constexpr int runs = 5;
    std::vector<std::array<double, rounds>> times(ways.size());
    std::vector<std::array<double, rounds>> host_times(ways.size());
    for (std::size_t round = 0; round < rounds; ++round) {
      for (std::size_t i = 0; i < ways.size(); ++i) {
        stream.device().sync().value();
        const auto start = std::chrono::steady_clock::now();
        for (int run = 0; run < runs; ++run) ways[i].enqueue();
        host_times[i][round] = microseconds_since(start) / (runs * chain_length);
        stream.sync().value();
        times[i][round] = microseconds_since(start) / (runs * chain_length);
      }
    }
    std::printf("\n%-26s %12s %8s %14s\n", title, "us a kernel", "ratio", "us to enqueue");
    for (std::size_t i = 0; i < ways.size(); ++i) {
      std::ranges::sort(times[i]);
      std::ranges::sort(host_times[i]);
      std::printf("%-26s %12.3f %8.3f %14.3f\n", ways[i].name, times[i][rounds / 2],
                  times[i][rounds / 2] / times[0][rounds / 2], host_times[i][rounds / 2]);
    }
  }
};

template <class B>
void chain(GraphBench<B>& bench) {
  bench.chain({});
}

#ifdef GPUX_WITH_CUDA

/// The driver captures its own launches, and the context stays current while its graph is timed.
void chain(GraphBench<gpux::Cuda>& bench) {
  const auto driver = gpux::detail::cuda::Driver::load().value();
  CUstream stream = bench.stream.native_handle();
  int* values = bench.values.address();
  int amount = 1;
  std::array<void*, 2> arguments{static_cast<void*>(&values), &amount};
  const auto singly = [&] {
    for (int i = 0; i < chain_length; ++i) {
      driver.launch(bench.add.native_handle(), 1, 1, 1, 32, 1, 1, 0, stream, arguments.data(), nullptr).value();
    }
  };
  CUcontext context = bench.stream.device().native_handle();
  CUgraph graph{};
  CUgraphExec runnable{};
  driver.context_push(context).value();
  driver.capture_begin(stream, CU_STREAM_CAPTURE_MODE_RELAXED).value();
  singly();
  driver.capture_end(stream, &graph).value();
  driver.graph_instantiate(&runnable, graph, 0).value();
  bench.chain(
      {{"cuGraphLaunch", [&] { driver.runnable_launch(runnable, stream).value(); }}, {"cuLaunchKernel", singly}});
  driver.runnable_destroy(runnable).value();
  driver.graph_destroy(graph).value();
  driver.context_pop(&context).value();
}

#endif

template <class B>
int measure_graphs(int graphs) {
  const auto platform = gpux::Platform<B>::open();
  if (!platform) {
    std::printf("%s\n", platform.error().message().c_str());
    return 1;
  }
  GraphBench<B> bench(platform->device(0).value());
  std::printf("%s\n", bench.stream.device().name().c_str());
  chain(bench);
  bench.indirect();
  bench.churn(graphs);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view backend = argc > 1 ? argv[1] : "host";
  const int graphs = argc > 2 ? static_cast<int>(std::strtol(argv[2], nullptr, 10)) : 100'000;
#ifdef GPUX_WITH_CUDA
  if (backend == "cuda") return measure_graphs<gpux::Cuda>(graphs);
#endif
  if (backend == "host") return measure_graphs<gpux::Host>(graphs);
  std::printf("usage: bench-graphs [host|cuda] [GRAPHS]\n");
  return 2;
}
