// How much faster a new process loads a source from the cache than cold.
//
//   bench-load [host|cuda] [FILE]
//
// Each measurement is a process of its own, which opens its device and then times `load` and the look-up of every
// kernel.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

#include <gpux/compile/process.hpp>
#include <gpux/compile/work_folder.hpp>
#include <gpux/host.hpp>

#ifdef GPUX_WITH_CUDA
#include <gpux/cuda.hpp>
#endif

namespace {

namespace compile = gpux::detail::compile;
using gpux::Expected;
using gpux::Status;

constexpr std::size_t rounds = 5;

/// Prints the milliseconds, and "NVRTC" if that is in the process by then.
template <class B>
Status measure(const std::string& file) {
  GPUX_TRY(const auto platform, gpux::Platform<B>::open());
  GPUX_TRY(const auto device, platform.device(0));
  const auto start = std::chrono::steady_clock::now();
  GPUX_TRY(const auto program, device.load(gpux::Source::file(file)));
  for (const gpux::KernelInfo& kernel : program.kernels()) GPUX_TRY(program.kernel(kernel.name));
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  GPUX_TRY(const std::string maps, gpux::detail::read_file("/proc/self/maps"));
  std::cout << elapsed.count() << (compile::contains(maps, "libnvrtc") ? " NVRTC\n" : "\n");
  return {};
}

Status measure_on(const std::string& backend, const std::string& file) {
#ifdef GPUX_WITH_CUDA
  if (backend == "cuda") return measure<gpux::Cuda>(file);
#endif
  if (backend == "host") return measure<gpux::Host>(file);
  return gpux::Error(gpux::Errc::unsupported, "this build has no backend " + backend);
}

struct Series {
  std::vector<double> times;
  bool has_loaded_nvrtc = false;

  Status add(const compile::Words& command, const std::string& cache) {
    GPUX_TRY(const compile::Finished child, compile::run_program(command, "GPUX_CACHE_DIR=" + cache));
    if (!child.has_succeeded) return gpux::Error(gpux::Errc::backend_failed, child.messages);
    times.insert(std::ranges::upper_bound(times, std::stod(child.messages)), std::stod(child.messages));
    has_loaded_nvrtc = has_loaded_nvrtc || compile::contains(child.messages, "NVRTC");
    return {};
  }

  [[nodiscard]] double median() const { return times[times.size() / 2]; }

  void print(const char* name) const {
    std::cout << name << ": median " << median() << " ms of " << times.size() << " (" << times.front() << " to "
              << times.back() << "); NVRTC " << (has_loaded_nvrtc ? "loaded\n" : "not loaded\n");
  }
};

Status compare(const std::string& backend, const std::string& file) {
  const compile::Words command{"/proc/self/exe", backend, file, "once"};
  Series cold;
  Series warm;
  for (std::size_t round = 0; round < rounds; ++round) {
    compile::WorkFolder cache;
    GPUX_TRY(cache.create());
    GPUX_TRY(cold.add(command, cache.path()));
    GPUX_TRY(warm.add(command, cache.path()));
  }
  std::cout << std::fixed << std::setprecision(1) << file << " on " << backend << '\n';
  cold.print("cold");
  warm.print("from the cache");
  std::cout << "ratio: " << cold.median() / warm.median() << '\n';
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::string backend = words.empty() ? "host" : words[0];
  const std::string file = words.size() < 2 ? "benchmarks/load.cu" : words[1];
  const Status status = words.size() > 2 ? measure_on(backend, file) : compare(backend, file);
  if (!status) std::cerr << status.error() << '\n';
  return status ? EXIT_SUCCESS : EXIT_FAILURE;
}
