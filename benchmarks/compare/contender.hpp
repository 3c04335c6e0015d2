// A way to run the suite on the CPU: one of gpux's engines, or an OpenCL runtime. Failures are exceptions.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "data.hpp"
#include "suite.hpp"

namespace gpux::bench {

/// A workload's kernel, compiled, with its arrays allocated and holding their inputs. Each call waits for its work.
class Trial {
 public:
  virtual ~Trial() = default;

  virtual void write(std::size_t parameter, const Bytes& bytes) = 0;
  virtual void launch() = 0;
  virtual Bytes read(std::size_t parameter) = 0;
};

struct Contender {
  std::string name;
  std::string version;
  std::function<std::unique_ptr<Trial>(const Workload&, std::span<const Bytes> inputs)> prepare;
};

std::vector<Contender> gpux_engines(int threads);

/// The interpreter under `Host::Options::check`.
Contender gpux_checkers(int threads);

/// Those that are installed. A runtime fixes its thread count when it loads, so a process calls this once.
std::vector<Contender> opencl_runtimes(int threads);

}  // namespace gpux::bench
