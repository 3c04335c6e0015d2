// The boundary between the host backend and the engines that run PTX. A precompiled build hides all that lies behind
// it.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/finding.hpp>
#include <gpux/core/kernel_info.hpp>
#include <gpux/core/worker_pool.hpp>
#include <gpux/host/address_space.hpp>
#include <gpux/host/engine_choice.hpp>

namespace gpux::detail::host {

/// How often a line of a kernel's source ran, counted for each thread.
struct LineCount {
  std::string_view file;
  std::uint32_t line;
  std::uint64_t count;
};

/// What kernels see of their device.
struct Machine {
  unsigned multiprocessors = 1;
  unsigned threads_per_multiprocessor = 2048;
  std::shared_ptr<AddressSpace> memory;
  std::shared_ptr<WorkerPool> workers;
  /// Takes all that one launch printed, when it ends.
  std::function<void(std::string_view)> print;
  HostEngine engine = HostEngine::automatic;
  /// False leaves every instruction to its definition in `ops/`, which is what the fast paths are tested against.
  bool fast_paths = true;
  /// Whether kernels run under the checkers of `check/`.
  bool check = false;
  /// Of one launch.
  std::optional<std::chrono::nanoseconds> time_limit{};
  /// If set, takes all of a module's lines with counts of 0 when it is loaded, and then what each launch adds.
  std::function<void(std::span<const LineCount>)> count_lines{};
  /// If set, is told where, whenever compiled code leaves the rest of a block to the interpreter.
  std::function<void(std::string_view)> on_hand_over{};
};

/// The shape of a launch, already checked against the device's limits. No extent is zero.
struct Grid {
  std::array<std::uint32_t, 3> blocks{1, 1, 1};
  std::array<std::uint32_t, 3> threads{1, 1, 1};
  std::uint32_t dynamic_shared_bytes = 0;
  bool cooperative = false;
  std::uint64_t serial = 0;  ///< Its place in the order of the device's launches and frees; see `Region::freed_at`.
};

/// What a checked launch did to one region of global memory.
struct Footprint {
  struct Range {
    std::uint64_t begin;
    std::uint64_t end;
  };
  struct Use {
    std::vector<Range> ranges{};  ///< Of addresses: exact, ascending and apart.
    Finding::Party first{};       ///< The first such access.
  };

  std::uint64_t region = 0;  ///< Its `begin`.
  Finding::Memory memory{};
  Use read{};
  Use written{};
  Use shared_read{};  ///< These two are atomic or volatile, so they do not conflict with others of the two.
  Use shared_written{};
};

/// A kernel that is ready to run. It keeps its module alive.
class LoadedKernel {
 public:
  virtual ~LoadedKernel() = default;

  [[nodiscard]] virtual std::size_t static_shared_bytes() const = 0;

  /// Runs the whole grid on the calling thread and the machine's workers. Each parameter lies at the next multiple of
  /// its alignment. Any number of threads may call this at once. A checked launch adds to `footprints`, if given.
  [[nodiscard]] virtual Status run(const Grid& grid, std::span<const std::byte> parameters,
                                   std::vector<Footprint>* footprints = nullptr) const = 0;
};

/// A module whose variables are in its machine's memory for as long as it lives. Any thread may use it.
class LoadedModule {
 public:
  virtual ~LoadedModule() = default;

  /// `Errc::unsupported` names what the kernel uses and the host does not implement.
  [[nodiscard]] virtual Expected<std::shared_ptr<const LoadedKernel>> kernel(std::string_view name) const = 0;

  /// The memory of a kernel that has been looked up.
  [[nodiscard]] virtual KernelResources resources(std::string_view kernel) const = 0;

  /// A `.global` or `.const` variable.
  [[nodiscard]] virtual std::optional<Region> variable(std::string_view name) const = 0;
};

/// The engines of one device, with what its modules share.
class Engine {
 public:
  virtual ~Engine() = default;

  /// `name` stands for the text in messages: a file's name, say.
  [[nodiscard]] virtual Expected<std::shared_ptr<const LoadedModule>> load(std::string text, std::string name) = 0;
};

}  // namespace gpux::detail::host
