// What the pool costs: a warm allocation beside the driver's own pool, and the memory that random traces reserve.
//
//   bench-memory [host|cuda] [ALLOCATIONS]
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string_view>
#include <vector>

#include <gpux/host.hpp>

#ifdef GPUX_WITH_CUDA
#include <gpux/cuda.hpp>
#endif

#include "../tests/memory/trace.hpp"

namespace {

constexpr std::size_t kibibyte = 1024;
constexpr std::size_t mebibyte = kibibyte * kibibyte;
constexpr std::size_t batch = 2000;
constexpr int rounds = 101;

/// A batch's sizes, and how many buffers are alive: each allocation replaces the oldest.
struct Pattern {
  const char* name;
  std::vector<std::size_t> sizes;
  std::size_t alive;
};

std::vector<Pattern> patterns() {
  std::mt19937 random(1);
  std::vector<std::size_t> mixed(batch);
  std::ranges::generate(mixed, [&] { return (std::size_t{256} << (random() % 14)) + (random() % 256); });
  return {{"256 B", std::vector<std::size_t>(batch, 256), 1},
          {"4 MiB", std::vector<std::size_t>(batch, 4 * mebibyte), 1},
          {"256 B to 2 MiB, 16 alive", mixed, 16}};
}

/// Nanoseconds for each allocation and its free. `make` gives the owner of as many bytes.
template <class Make>
double time_pairs(const Pattern& pattern, Make make) {
  std::vector<decltype(make(0))> ring(pattern.alive);
  std::size_t oldest = 0;
  const auto start = std::chrono::steady_clock::now();
  for (const std::size_t bytes : pattern.sizes) {
    if (pattern.alive == 1) {
      make(bytes);
      continue;
    }
    ring[oldest] = make(bytes);
    oldest = oldest + 1 == ring.size() ? 0 : oldest + 1;
  }
  ring.clear();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / batch;
}

template <class B>
double time_pool(gpux::Stream<B>& stream, const Pattern& pattern) {
  return time_pairs(pattern, [&](std::size_t bytes) { return gpux::allocate<char>(stream, bytes).value(); });
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void report_warm(const gpux::Device<gpux::Host>& device) {
  auto stream = device.create_stream().value();
  for (const Pattern& pattern : patterns()) {
    std::vector<double> times(rounds);
    std::ranges::generate(times, [&] { return time_pool(stream, pattern); });
    std::printf("%-26s gpux %6.1f ns\n", pattern.name, median(times));
  }
}

#ifdef GPUX_WITH_CUDA

using gpux::detail::cuda::Driver;

void insist(CUresult result) {
  if (result != CUDA_SUCCESS) std::abort();
}

double time_driver(const Driver& driver, CUstream stream, const Pattern& pattern) {
  struct Free {
    const Driver* driver;
    CUstream stream;
    void operator()(CUdeviceptr pointer) const { insist(driver->pool_free.raw(pointer, stream)); }
  };
  return time_pairs(pattern, [&](std::size_t bytes) {
    CUdeviceptr pointer{};
    insist(driver.pool_allocate.raw(&pointer, bytes, stream));
    return gpux::detail::Handle<CUdeviceptr, Free>(pointer, {&driver, stream});
  });
}

/// Batches of the two take turns on one stream, with the context current. The ratio is the median over the pairs.
void report_warm(const gpux::Device<gpux::Cuda>& device) {
  const Driver driver = Driver::load().value();
  driver.context_push(device.native_handle()).value();
  device.driver_pool().set_attribute(gpux::DriverPoolAttribute::release_threshold, gpux::no_limit).value();
  auto stream = device.create_stream().value();
  const auto linger = device.load(gpux::Source::file("tests/memory/trace.ptx"))->kernel("linger").value();
  for (const bool is_busy : {false, true}) {
    const auto prepare = [&] {
      stream.sync().value();
      if (is_busy) stream.launch(linger, {}, 5'000'000ULL).value();
    };
    for (const Pattern& pattern : patterns()) {
      std::vector<double> raw;
      std::vector<double> ours;
      std::vector<double> ratios;
      for (int round = 0; round < rounds; ++round) {
        prepare();
        raw.push_back(time_driver(driver, stream.native_handle(), pattern));
        prepare();
        ours.push_back(time_pool(stream, pattern));
        ratios.push_back(raw.back() / ours.back());
      }
      std::printf("%-26s %s stream: driver %6.0f ns, gpux %5.1f ns, %4.1f times faster\n", pattern.name,
                  is_busy ? "busy" : "idle", median(raw), median(ours), median(ratios));
    }
  }
  CUcontext popped{};
  driver.context_pop(&popped).value();
  device.driver_pool().trim().value();
}

#endif

/// False if memory in use was handed out.
template <class B>
bool report_traces(const gpux::Device<B>& device, std::size_t allocations) {
  using gpux::test::TraceShape;
  constexpr std::chrono::microseconds stall(500);
  bool is_safe = true;
  for (const TraceShape& shape : {TraceShape{allocations, 1000, 256, 16 * mebibyte, stall},
                                  TraceShape{allocations / 10, 10'000, 256, 64 * kibibyte, stall},
                                  TraceShape{allocations / 10, 200, 256, 64 * mebibyte, stall},
                                  TraceShape{allocations / 10, 50, mebibyte, 256 * mebibyte, stall}}) {
    device.pool().trim().value();
    const gpux::test::TraceResult result = gpux::test::Trace(device, shape).run();
    const auto reserved = static_cast<double>(result.peak_reserved);
    std::printf(
        "%zu allocations of %zu to %zu bytes, %zu alive: %zu clashes, %zu words spoilt; reserved %.0f MiB, "
        "%.3f of the peak with pending frees, %.3f without\n",
        shape.allocations, shape.smallest, shape.largest, shape.buffers, result.clashes, result.spoilt,
        reserved / mebibyte, reserved / static_cast<double>(result.peak_with_pending),
        reserved / static_cast<double>(result.peak_alive));
    is_safe = is_safe && result.clashes == 0 && result.spoilt == 0;
  }
  return is_safe;
}

template <class B>
int report(std::size_t allocations) {
  const auto platform = gpux::Platform<B>::open();
  if (!platform) {
    static_cast<void>(std::fprintf(stderr, "%s\n", platform.error().message().c_str()));
    return 1;
  }
  const auto device = platform->device(0).value();
  std::printf("%s\n", device.name().c_str());
  report_warm(device);
  return allocations == 0 || report_traces(device, allocations) ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string_view> words(argv + 1, argv + argc);
  const auto allocations = [&](std::size_t usual) { return argc > 2 ? std::strtoul(argv[2], nullptr, 10) : usual; };
  if (words.empty() || words[0] == "host") return report<gpux::Host>(allocations(10'000));
#ifdef GPUX_WITH_CUDA
  if (words[0] == "cuda") return report<gpux::Cuda>(allocations(1'000'000));
#endif
  static_cast<void>(
      std::fputs("usage: bench-memory [host|cuda] [ALLOCATIONS]; cuda needs a build with cuda.h\n", stderr));
  return 2;
}
