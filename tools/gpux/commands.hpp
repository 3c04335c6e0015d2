// The subcommands, and what each is asked to do.
#pragma once

#include <chrono>
#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include <gpux/core/build.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/launch.hpp>
#include <gpux/core/source.hpp>
#include <gpux/host/engine_choice.hpp>

#include "argument.hpp"

namespace gpux::command {

/// What to load: one file, or several to link.
struct ProgramRequest {
  std::vector<std::filesystem::path> files;
  BuildOptions options;

  /// They can be loaded more than once: a pipe is read now.
  [[nodiscard]] Expected<std::vector<Source>> sources() const {
    std::vector<Source> all;
    for (const std::filesystem::path& file : files) {
      all.push_back(Source::file(file));
      if (std::error_code is_absent; !std::filesystem::is_other(file, is_absent)) continue;
      GPUX_TRY(const std::string contents, all.back().read());
      all.back() = Source::bytes(contents, all.back().name());
    }
    return all;
  }
};

struct InspectRequest {
  std::string backend = "host";
  ProgramRequest program;
};

struct CompileRequest {
  ProgramRequest program;
  std::filesystem::path output;  ///< Empty for standard output.
  std::string emit;              ///< "ptx", "cubin", or empty to go by the output's extension.
  std::string embed;             ///< If not empty, the output is a C++ header with a variable of this name.
  std::filesystem::path depfile;
};

struct RunRequest {
  std::string backend = "host";
  std::optional<HostEngine> engine;
  std::optional<int> threads;
  bool check = false;
  std::optional<std::chrono::seconds> time_limit;
  int repeat = 0;  ///< Timed launches after the first.

  ProgramRequest program;
  std::string kernel;
  Launch shape;
  std::vector<KernelArgument> arguments;
};

Status info(bool as_json, std::ostream& out);
Status inspect(const InspectRequest& request, std::ostream& out);
Status compile_files(const CompileRequest& request, std::ostream& out);
Status run(const RunRequest& request);

/// An error if any of what was printed did not arrive.
Status flush_standard_output();

}  // namespace gpux::command
