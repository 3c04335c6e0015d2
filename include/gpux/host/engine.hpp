// The boundary between the host backend and the engines that run PTX. A precompiled build hides all that lies behind
// it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <gpux/core/expected.hpp>
#include <gpux/host/address_space.hpp>
#include <gpux/host/worker_pool.hpp>

namespace gpux::detail::host {

/// What kernels see of their device.
struct Machine {
  unsigned multiprocessors = 1;
  unsigned threads_per_multiprocessor = 2048;
  std::shared_ptr<AddressSpace> memory;
  std::shared_ptr<WorkerPool> workers;
  /// Takes all that one launch printed, when it ends.
  std::function<void(std::string_view)> print;
  /// False leaves every instruction to its definition in `ops/`, which is what the fast paths are tested against.
  bool fast_paths = true;
};

/// The shape of a launch, already checked against the device's limits. No extent is zero.
struct Grid {
  std::array<std::uint32_t, 3> blocks{1, 1, 1};
  std::array<std::uint32_t, 3> threads{1, 1, 1};
  std::uint32_t dynamic_shared_bytes = 0;
  bool cooperative = false;
};

/// A kernel that is ready to run. It keeps its module alive.
class LoadedKernel {
 public:
  virtual ~LoadedKernel() = default;

  [[nodiscard]] virtual std::size_t static_shared_bytes() const = 0;

  /// Runs the whole grid on the calling thread and the machine's workers. Each parameter lies at the next multiple of
  /// its alignment. Any number of threads may call this at once.
  [[nodiscard]] virtual Status run(const Grid& grid, std::span<const std::byte> parameters) const = 0;
};

/// A module whose variables are in its machine's memory for as long as it lives. Any thread may use it.
class LoadedModule {
 public:
  virtual ~LoadedModule() = default;

  /// `Errc::unsupported` names what the kernel uses and the host does not implement.
  [[nodiscard]] virtual Expected<std::shared_ptr<const LoadedKernel>> kernel(std::string_view name) const = 0;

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
