// `Host::Options`, and what they come to once the environment and the machine have filled their gaps.
#pragma once

#include <charconv>
#include <chrono>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include <unistd.h>

#include <gpux/core/device_info.hpp>
#include <gpux/core/environment.hpp>
#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/fail_at.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/worker_pool.hpp>
#include <gpux/host/engine_choice.hpp>

namespace gpux {
namespace detail::host {

/// For gpux's own tests; no promise.
struct InternalOptions {
  bool fast_paths = true;
  std::function<void(std::string_view)> on_hand_over{};
};

}  // namespace detail::host

struct HostOptions {
  int devices = 1;
  /// The bytes of device memory that each device has. Unset: as many as the machine.
  std::optional<std::size_t> memory_limit{};
  /// How many threads run the blocks of one launch. Unset: `GPUX_THREADS`, or else one for each usable processor.
  std::optional<int> threads{};
  /// Unset: `GPUX_ENGINE`, or else automatic.
  std::optional<HostEngine> engine{};
  /// Sets a device's limits. It does not restrict what PTX may use.
  Version compute_capability{8, 0};
  /// What a device reports, and what bounds a cooperative grid. It has no bearing on speed.
  int multiprocessors = 108;
  /// Looks for races, uninitialised data and the like, and makes each a kernel fault. Unset: `GPUX_CHECK`, or else off.
  std::optional<bool> check{};
  /// A launch that runs for longer ends in a kernel fault.
  std::optional<std::chrono::nanoseconds> time_limit{};
  /// An lcov file to which the counts of the kernels' source lines are added. Unset: `GPUX_COVERAGE`. Empty: none.
  std::optional<std::filesystem::path> coverage{};
  /// Keeps the totals that `Device::profile` gives. A trace does that too.
  bool profile = false;
  /// A file for Perfetto, to which a timeline of each stream is added. Unset: `GPUX_TRACE`. Empty: none.
  std::optional<std::filesystem::path> trace{};
  FailAt fail_at{};
  /// Takes what a launch printed, on the stream's thread, and counts as a callback. Empty: standard output.
  std::function<void(std::string_view)> on_print{};
  ErrorHandler on_unobserved_error{};
  /// For gpux's own tests and benchmarks: no part of the API.
  detail::host::InternalOptions internal{};
};

namespace detail::host {

/// Of devices, threads and multiprocessors.
inline constexpr int largest_count = 1 << 16;

inline Status check_count(std::string_view name, int count) {
  if (count >= 1 && count <= largest_count) return {};
  return failure(Errc::invalid_argument, "open: ", name, " is ", count, ", but must lie between 1 and ", largest_count);
}

inline std::size_t physical_memory() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

inline Expected<int> default_threads() {
  const std::string_view text = environment("GPUX_THREADS");
  if (text.empty()) return usable_processors();
  int count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size()) {
    return failure(Errc::invalid_argument, "open: GPUX_THREADS is '", text, "', but must be a number of threads");
  }
  GPUX_TRY(check_count("GPUX_THREADS", count));
  return count;
}

inline Expected<bool> default_check() {
  const std::string_view text = environment("GPUX_CHECK");
  if (text.empty() || text == "0" || text == "1") return text == "1";
  return failure(Errc::invalid_argument, "open: GPUX_CHECK is '", text, "', but must be 0 or 1");
}

inline Expected<HostEngine> default_engine() {
  const std::string_view text = environment("GPUX_ENGINE");
  if (text.empty()) return HostEngine::automatic;
  if (const std::optional<HostEngine> engine = engine_named(text)) return *engine;
  return failure(Errc::invalid_argument, "open: GPUX_ENGINE is '", text, "', but must be auto, interpreter or jit");
}

/// `options`, checked, and with `memory_limit`, `threads`, `engine`, `check` and `coverage` set.
inline Expected<HostOptions> complete(HostOptions options) {
  if (!options.memory_limit) options.memory_limit = physical_memory();
  if (!options.coverage) options.coverage = environment("GPUX_COVERAGE");
  if (!options.threads) {
    GPUX_TRY(options.threads, default_threads());
  }
  if (!options.engine) {
    GPUX_TRY(options.engine, default_engine());
  }
  if (!options.check) {
    GPUX_TRY(options.check, default_check());
  }
  GPUX_TRY(check_count("devices", options.devices));
  GPUX_TRY(check_count("threads", *options.threads));
  GPUX_TRY(check_count("multiprocessors", options.multiprocessors));
  if (options.time_limit && options.time_limit->count() <= 0) {
    return failure(Errc::invalid_argument, "open: time_limit must be positive; leave it unset for no limit");
  }
  return options;
}

}  // namespace detail::host
}  // namespace gpux
