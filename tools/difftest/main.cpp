// gpux-difftest: runs seeded kernels on two sides and compares their outputs bit for bit.
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <ranges>
#include <string>
#include <thread>

#include <CLI/CLI.hpp>

#include <gpux/host.hpp>
#ifdef GPUX_WITH_CUDA
#include <gpux/cuda.hpp>
#endif

#include "compare.hpp"
#include "device_side.hpp"
#include "host_side.hpp"

namespace difftest {
namespace {

struct Options {
  std::string reference = "cuda";
  std::string subject = "interpreter";
  bool sweeps = false;
  bool unoptimized = false;
  std::uint64_t seed = 0;
  std::uint64_t count = 0;
  unsigned jobs = std::max(std::thread::hardware_concurrency(), 1U);
  int threads = 1;
  unsigned findings = 1;
  std::string save;
  bool dump = false;
};

void declare(CLI::App& app, Options& options) {
  app.footer(
      "A side is cuda, jit, interpreter, definitions (the interpreter without its fast paths), or a folder written by "
      "--save.\n"
      "Exit status: 0 no difference, 1 error, 2 usage, 3 a difference.");
  app.option_defaults()->always_capture_default();
  app.add_option("--reference", options.reference, "The side that is taken to be right");
  app.add_option("--subject", options.subject, "The side that is tested");
  app.add_flag("--sweeps", options.sweeps,
               "Sweep each form of instruction over edge operands, instead of random kernels");
  app.add_flag("--unoptimized", options.unoptimized,
               "Turn the assembler's optimiser off, to see whether it is the cause");
  app.add_option("--seed", options.seed, "The first kernel: the number in its name");
  app.add_option("--count", options.count, "How many kernels [1000, or one sweep of each form]")->default_str("");
  app.add_option("--jobs", options.jobs, "How many kernels are tested at once")->check(CLI::Range(1, 1024));
  app.add_option("--threads", options.threads, "Threads for one launch of jit or interpreter")
      ->check(CLI::Range(1, 1024));
  app.add_option("--findings", options.findings, "How many differing instructions to show for a kernel");
  app.add_option("--save", options.save, "A folder for the reference's results");
  app.add_flag("--dump", options.dump, "Print the PTX of the first kernel and run nothing");
}

gpux::Expected<Side> open_side(const std::string& name, int threads) {
  if (const auto engine = gpux::detail::host::engine_named(name)) return host_side(threads, *engine);
  if (name == "definitions") return definitions_side();
  if (name == "cuda") {
#ifdef GPUX_WITH_CUDA
    return device_side<gpux::Cuda>();
#else
    return gpux::Error(gpux::Errc::unsupported, "this program was built without cuda.h; name another side");
#endif
  }
  GPUX_TRY(auto recording, Recording::read(name));
  return recorded_side(std::move(recording));
}

gpux::Expected<int> run(const Options& options) {
  const auto generate = [&](std::uint64_t seed, Logging logging) {
    TestKernel kernel = (options.sweeps ? sweep_kernel : random_kernel)(seed, logging);
    kernel.is_optimized = !options.unoptimized;
    return kernel;
  };
  if (options.dump) {
    std::cout << module_of(std::array{generate(options.seed, Logging::some_results)});
    return 0;
  }
  // Thousands of kernels that run once would only push the user's own out of the cache.
  setenv("GPUX_CACHE", "off", /*replace=*/0);  // NOLINT(concurrency-mt-unsafe): no other thread has started
  GPUX_TRY(const Side reference, open_side(options.reference, options.threads));
  GPUX_TRY(const Side subject, open_side(options.subject, options.threads));
  const std::uint64_t usual_count = options.sweeps ? sweeps_per_round() : 1000;
  const std::uint64_t count = options.count > 0 ? options.count : usual_count;

  std::uint64_t differences = 0;
  const Recording recording =
      compare({generate, reference, subject, options.seed, count, options.jobs}, [&](const Difference& difference) {
        ++differences;
        for (const std::string& finding : difference.findings | std::views::take(options.findings)) {
          std::cout << difference.kernel << ": " << finding << '\n' << std::flush;
        }
      });
  std::cout << differences << " of " << count << " kernels differ\n";
  if (!options.save.empty()) GPUX_TRY(recording.write(options.save));
  return differences == 0 ? 0 : 3;
}

}  // namespace
}  // namespace difftest

int main(int argc, char** argv) {
  CLI::App app("Runs seeded kernels on two sides and compares their outputs bit for bit.", "gpux-difftest");
  difftest::Options options;
  difftest::declare(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  const auto status = difftest::run(options);
  if (status) return *status;
  std::cerr << "gpux-difftest: " << status.error() << '\n';
  return 1;
}
