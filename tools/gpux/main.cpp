// The gpux command: runs the subcommand that the command line names, and turns its result into an exit status.
#include <csignal>
#include <cstdio>
#include <iostream>
#include <new>
#include <string>

#include <CLI/CLI.hpp>

#include "cache.hpp"
#include "commands.hpp"
#include "options.hpp"

namespace gpux::command {
namespace {

constexpr int exit_done = 0;
constexpr int exit_error = 1;
constexpr int exit_usage = 2;
constexpr int exit_fault = 3;

int finish(Status status) {
  if (status) status = flush_standard_output();
  if (status) return exit_done;
  detail::print_error(status.error());
  return status.error().code() == Errc::kernel_fault ? exit_fault : exit_error;
}

int execute(int argc, char** argv) {
  CLI::App app("Compiles CUDA kernels, and runs them on an NVIDIA GPU or on CPU threads.", "gpux");
  app.set_version_flag("--version", "gpux " GPUX_VERSION);
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return "gpux: " + std::string(error.what()) + "\nAdd --help for the usage.\n";
  });

  InfoRequest inquiry;
  CLI::App& info_app = *app.add_subcommand("info", "List the backends and their devices");
  info_app.add_flag("--json", inquiry.as_json, "Print JSON");
  add_backend_options(info_app, inquiry.backend, inquiry.connection, "List only this one, which must be available");

  InspectRequest inspection;
  CLI::App& inspect_app = *app.add_subcommand("inspect", "List a module's kernels and variables");
  add_backend_options(inspect_app, inspection.backend, inspection.connection, "Where to load it (default: host)");
  add_files(inspect_app, inspection.program);

  CompileRequest compilation;
  CLI::App& compile_app = *app.add_subcommand("compile", "Compile and link sources to PTX or a cubin");
  add_compile_options(compile_app, compilation);

  CLI::App& cache_app = *app.add_subcommand("cache", "Show the cache of compiled code");
  const CLI::App& clear_app = *cache_app.add_subcommand("clear", "Empty it");

  RunRequest request;
  CLI::App& run_app = *app.add_subcommand("run", "Launch a kernel on data from files");
  add_run_options(run_app, request);

  ServeRequest service;
  CLI::App& serve_app = *app.add_subcommand("serve", "Let programs on other machines use this one's devices");
  add_serve_options(serve_app, service);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_done : exit_usage;
  }
  if (info_app.parsed()) return finish(info(inquiry, std::cout));
  if (inspect_app.parsed()) return finish(inspect(inspection, std::cout));
  if (compile_app.parsed()) return finish(compile_files(compilation, std::cout));
  if (cache_app.parsed()) return finish(clear_app.parsed() ? clear_cache(std::cout) : show_cache(std::cout));
  if (run_app.parsed()) return finish(run(request));
  if (serve_app.parsed()) return finish(serve(service));
  std::cerr << app.help();
  return exit_usage;
}

}  // namespace

Status flush_standard_output() {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return {};
  return Error(Errc::io_failed, "cannot write to standard output");
}

}  // namespace gpux::command

int main(int argc, char** argv) {
  // A write past the limit on file size is then an error like any other, and is undone.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  try {
    return gpux::command::execute(argc, argv);
  } catch (const std::bad_alloc&) {
    return gpux::command::finish(gpux::Error(gpux::Errc::out_of_memory, "the host is out of memory"));
  }
}
