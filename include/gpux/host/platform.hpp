// The host backend's platform: its options, and the workers that its devices share.
#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include <gpux/core/device_info.hpp>
#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/printer.hpp>
#include <gpux/core/worker_pool.hpp>
#include <gpux/host/architecture.hpp>
#include <gpux/host/device.hpp>
#include <gpux/host/make_checker.hpp>
#include <gpux/host/make_engine.hpp>
#include <gpux/host/options.hpp>

namespace gpux::detail::host {

class Platform {
 public:
  /// The only function that names the engine and the checkers, so a file that does not call it generates none of
  /// their code.
  static Expected<Platform> open(const HostOptions& given) {
    GPUX_TRY(HostOptions options, complete(given));
    GPUX_TRY(const gpux::Limits limits, limits_of(options.compute_capability, options.multiprocessors));
    if (options.engine == HostEngine::jit) {
      if (const Status usable = check_jit(); !usable) return in_context(usable.error(), "open: engine jit");
    }
    const Makers makers{make_engine, *options.check ? make_checker : nullptr, make_line_counter};
    return Platform(std::move(options), limits, makers);
  }

  [[nodiscard]] int device_count() const { return options_.devices; }

  [[nodiscard]] Expected<Device> open_device(int /*ordinal*/, const std::shared_ptr<ErrorLog>& errors) const {
    const auto space = std::make_shared<AddressSpace>();
    Machine machine{
        .multiprocessors = static_cast<unsigned>(limits_.multiprocessors),
        .threads_per_multiprocessor = static_cast<unsigned>(limits_.threads_per_multiprocessor),
        .memory = space,
        .workers = workers_,
        .print = [print = printer_, errors](std::string_view text) { errors->unobserved(print(text)); },
        .engine = *options_.engine,
        .fast_paths = options_.internal.fast_paths,
        .check = *options_.check,
        .time_limit = options_.time_limit,
        .on_hand_over = options_.internal.on_hand_over,
    };
    if (!options_.coverage->empty()) {
      GPUX_TRY(machine.count_lines, makers_.line_counter(*options_.coverage, errors));
    }
    DeviceInfo info{
        .name = concat("CPU, ", counted(workers_->threads(), "thread")),
        .compute_capability = options_.compute_capability,
        .driver_version = {},
        .limits = limits_,
        .features = {Feature::cooperative_launch, Feature::registered_memory, Feature::read_only_registered_memory,
                     Feature::managed_memory, Feature::concurrent_managed_memory, Feature::mapped_memory},
    };
    return Device(std::move(info), *options_.memory_limit, space, makers_.engine(std::move(machine)), makers_.checker);
  }

 private:
  struct Makers {
    decltype(&make_engine) engine;
    MakeChecker checker;
    decltype(&make_line_counter) line_counter;
  };

  Platform(HostOptions options, const gpux::Limits& limits, Makers makers)
      : options_(std::move(options)),
        limits_(limits),
        workers_(std::make_shared<WorkerPool>(static_cast<unsigned>(*options_.threads))),
        makers_(makers) {}

  HostOptions options_;
  gpux::Limits limits_;
  std::shared_ptr<WorkerPool> workers_;
  Printer printer_{options_.on_print};
  Makers makers_;
};

}  // namespace gpux::detail::host
