// `Cuda::Options`.
#pragma once

#include <filesystem>
#include <optional>

#include <gpux/core/error_log.hpp>
#include <gpux/core/fail_at.hpp>

namespace gpux {

struct CudaOptions {
  /// Keeps the totals that `Device::profile` gives. A trace does that too.
  bool profile = false;
  /// A file for Perfetto, to which a timeline of each stream is added. Unset: `GPUX_TRACE`. Empty: none.
  std::optional<std::filesystem::path> trace{};
  FailAt fail_at{};
  ErrorHandler on_unobserved_error{};
};

}  // namespace gpux
