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
#include <gpux/remote/link/connection.hpp>
#include <gpux/remote/link/server_options.hpp>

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

/// The options of the host backend.
struct HostRequest {
  std::optional<HostEngine> engine;
  std::optional<int> threads;
  bool check = false;
  std::optional<std::chrono::seconds> time_limit;
};

struct InfoRequest {
  bool as_json = false;
  std::string backend;  ///< Empty for all.
  ConnectionOptions connection;
};

struct InspectRequest {
  std::string backend = "host";
  ConnectionOptions connection;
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
  HostRequest host;
  ConnectionOptions connection;
  int repeat = 0;  ///< Timed launches after the first.

  ProgramRequest program;
  std::string kernel;
  Launch shape;
  std::vector<KernelArgument> arguments;
};

struct ServeRequest {
  std::string backend = "host";
  HostRequest host;
  ServerOptions server;
};

Status info(const InfoRequest& request, std::ostream& out);
Status inspect(const InspectRequest& request, std::ostream& out);
Status compile_files(const CompileRequest& request, std::ostream& out);
Status run(const RunRequest& request);
Status serve(const ServeRequest& request);

/// An error if any of what was printed did not arrive.
Status flush_standard_output();

}  // namespace gpux::command
