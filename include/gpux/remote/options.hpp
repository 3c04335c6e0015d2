// `Remote::Options`.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include <gpux/core/error_log.hpp>
#include <gpux/core/fail_at.hpp>
#include <gpux/remote/link/connection.hpp>

namespace gpux {

struct RemoteOptions {
  ConnectionOptions connection{};
  /// Keeps the totals that `Device::profile` gives. A trace does that too.
  bool profile = false;
  /// A file for Perfetto, to which a timeline of each stream is added. Unset: `GPUX_TRACE`. Empty: none.
  std::optional<std::filesystem::path> trace{};
  FailAt fail_at{};
  /// Takes what kernels printed, in pieces of any size, and counts as a callback. Empty: standard output.
  std::function<void(std::string_view)> on_print{};
  ErrorHandler on_unobserved_error{};
};

}  // namespace gpux
