// A way to run the suite on the CPU: one of gpux's engines, or an OpenCL runtime. Failures are exceptions.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <gpux/host/engine_choice.hpp>

#include "data.hpp"
#include "suite.hpp"

namespace gpux::bench {

/// A workload's kernel, compiled, with its arrays allocated and holding their inputs. Each call waits for its work.
class Trial {
 public:
  virtual ~Trial() = default;

  virtual void write(std::size_t parameter, const Bytes& bytes) = 0;
  virtual void launch(unsigned times) = 0;
  virtual Bytes read(std::size_t parameter) = 0;
};

struct Contender {
  std::string name;
  std::string version;
  bool is_peer;  ///< Not gpux.
  /// Gives null for a workload that it has no source for.
  std::function<std::unique_ptr<Trial>(const Workload&, std::span<const Bytes> inputs)> prepare;
};

Contender gpux_engine(HostEngine engine, int threads);

/// The interpreter under `Host::Options::check`.
Contender gpux_checkers(int threads);

/// A runtime fixes its thread count when it loads, so a process calls this first, and once. Intel's goes by the
/// processors that the process may use.
void limit_opencl_threads(int threads);

/// The installed one.
Contender pocl(int threads);

/// `place` is libintelocl.so, or the conda environment that has it.
Contender intel_opencl(const std::filesystem::path& place, int threads);

/// Conda's build needs the C++ library that comes with it. If there is one, starts this program anew with that.
void restart_for_intel(const std::filesystem::path& place, char** argv);

}  // namespace gpux::bench
