// What a launch costs the caller: on the GPU beside a raw cuLaunchKernel, and on the host with its sync. Each
// with profiling off, with totals, and with a trace.
#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

#include <benchmark/benchmark.h>
#include <unistd.h>

#include <gpux/host.hpp>

#ifdef GPUX_WITH_CUDA
#include <gpux/cuda.hpp>
#endif

namespace {

constexpr gpux::Launch one_warp{.grid = 1, .block = 32};

enum class Profiling { off, totals, trace };

/// Gives a platform's options, and deletes its trace.
class Profiled {
 public:
  explicit Profiled(Profiling mode) : mode_(mode) {}
  Profiled(const Profiled&) = delete;
  Profiled& operator=(const Profiled&) = delete;
  ~Profiled() {
    std::error_code ignored;
    std::filesystem::remove(file_, ignored);
  }

  template <class B>
  [[nodiscard]] auto open() const {
    return gpux::Platform<B>::open(
        {.profile = mode_ == Profiling::totals, .trace = mode_ == Profiling::trace ? file_ : ""});
  }

 private:
  Profiling mode_;
  std::filesystem::path file_ = std::filesystem::temp_directory_path() / ("gpux-bench-" + std::to_string(getpid()));
};

template <class B>
struct Saxpy {
  explicit Saxpy(const gpux::Device<B>& device)
      : stream(device.create_stream().value()),
        kernel(device.load(gpux::Source::file("tests/api/kernels.ptx"))->kernel("saxpy").value()),
        x(stream.upload(std::vector<float>(32, 1)).value()),
        y(stream.upload(std::vector<float>(32, 0)).value()) {}

  void launch() { stream.launch(kernel, one_warp, 1.0F, x, y, 32).value(); }

  gpux::Stream<B> stream;
  gpux::Kernel<B> kernel;
  gpux::Buffer<float, B> x;
  gpux::Buffer<float, B> y;
};

void host_launch_and_sync(benchmark::State& state, Profiling mode) {
  const Profiled profiled(mode);
  Saxpy saxpy(profiled.open<gpux::Host>()->device(0).value());
  while (state.KeepRunning()) {
    saxpy.launch();
    saxpy.stream.sync().value();
  }
}
BENCHMARK_CAPTURE(host_launch_and_sync, off, Profiling::off)->UseRealTime()->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(host_launch_and_sync, totals, Profiling::totals)->UseRealTime()->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(host_launch_and_sync, trace, Profiling::trace)->UseRealTime()->Unit(benchmark::kMicrosecond);

#ifdef GPUX_WITH_CUDA

/// Microseconds a call, over a batch that is too short to fill the driver's queue: the GPU's pace must not hide ours.
template <class Call>
double time_batch(gpux::Stream<gpux::Cuda>& stream, Call call) {
  constexpr int batch = 200;
  stream.sync().value();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < batch; ++i) call();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / batch;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// Batches of the two take turns on one stream, with the context current. The ratio is the median over the pairs.
void cuda_launch_beside_raw(benchmark::State& state, Profiling mode) {
  const Profiled profiled(mode);
  const auto platform = profiled.open<gpux::Cuda>();
  if (!platform) {
    state.SkipWithError(platform.error().message().c_str());
    return;
  }
  Saxpy saxpy(platform->device(0).value());
  const auto driver = gpux::detail::cuda::Driver::load().value();

  float a = 1;
  float* x = saxpy.x.address();
  float* y = saxpy.y.address();
  int n = 32;
  std::array<void*, 4> arguments{&a, static_cast<void*>(&x), static_cast<void*>(&y), &n};
  const auto raw_launch = [&, function = saxpy.kernel.native_handle(), stream = saxpy.stream.native_handle()] {
    if (driver.launch.raw(function, 1, 1, 1, 32, 1, 1, 0, stream, arguments.data(), nullptr) != CUDA_SUCCESS) {
      state.SkipWithError("cuLaunchKernel failed");
    }
  };

  std::vector<double> raw;
  std::vector<double> ours;
  std::vector<double> ratios;
  const auto measure = [&] {
    while (state.KeepRunning()) {
      const bool is_raw_first = ratios.size() % 2 == 0;
      if (is_raw_first) raw.push_back(time_batch(saxpy.stream, raw_launch));
      ours.push_back(time_batch(saxpy.stream, [&] { saxpy.launch(); }));
      if (!is_raw_first) raw.push_back(time_batch(saxpy.stream, raw_launch));
      ratios.push_back(ours.back() / raw.back());
    }
  };
  saxpy.stream.external(measure).value();
  state.counters["raw_us"] = median(raw);
  state.counters["gpux_us"] = median(ours);
  state.counters["ratio"] = median(ratios);
  if (mode == Profiling::off) return;
  const gpux::KernelTotal timed = saxpy.stream.device().profile()->kernel("saxpy");
  state.counters["timed_us"] =
      std::chrono::duration<double, std::micro>(timed.total).count() / static_cast<double>(timed.count);
}
BENCHMARK_CAPTURE(cuda_launch_beside_raw, off, Profiling::off)->Iterations(500)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(cuda_launch_beside_raw, totals, Profiling::totals)->Iterations(500)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(cuda_launch_beside_raw, trace, Profiling::trace)->Iterations(500)->Unit(benchmark::kMicrosecond);

#endif

}  // namespace

BENCHMARK_MAIN();
