// The subcommands, and what each is asked to do.
#pragma once

#include <chrono>
#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/launch.hpp>

#include "argument.hpp"

namespace gpux::command {

struct RunRequest {
  std::string backend = "host";
  std::string engine = "auto";
  std::optional<int> threads;
  bool check = false;
  std::optional<std::chrono::seconds> time_limit;
  int repeat = 0;  ///< Timed launches after the first.

  std::filesystem::path file;
  std::string kernel;
  Launch shape;
  std::vector<KernelArgument> arguments;
};

Status info(bool as_json, std::ostream& out);
Status inspect(const std::filesystem::path& file, std::ostream& out);
Status run(const RunRequest& request);

/// An error if any of what was printed did not arrive.
Status flush_standard_output();

}  // namespace gpux::command
