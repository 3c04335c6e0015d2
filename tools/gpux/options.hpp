// The options of each subcommand, and where in its request they go.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>

#include <gpux/remote/link/address.hpp>
#include <gpux/remote/link/server_rules.hpp>
#include <gpux/remote/link/terms.hpp>

#include "commands.hpp"
#include "number.hpp"
#include "option_kinds.hpp"

namespace gpux::command {

inline constexpr const char* argument_help = R"(An ARG is one of
  TYPE:NUMBER          a scalar, like i32:-5, u64:0x10 or f32:2.5
  bytes:HEX            a struct, as it lies in memory
  in:PATH              a buffer read from a file
  inout:PATH           a buffer read from a file and written back
  out:PATH:TYPE:COUNT  a buffer of zeros, written to a file
TYPE is one of i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64.
A path that ends in .npy is a NumPy array; any other is raw bytes. A failed run changes no file.
Exit status: 0 done, 1 error, 2 usage, 3 kernel fault.)";

inline void add_build_options(CLI::App& command, BuildOptions& options) {
  CLI::App& app = *command.add_option_group("Compiling");
  add_each(app, "-D,--define", "NAME[=VALUE]", "A macro", [&options](const std::string& word) {
    const std::size_t sign = word.find('=');
    options.defines.push_back({word.substr(0, sign), sign == std::string::npos ? "1" : word.substr(sign + 1)});
  });
  add_each(app, "-I,--include-path", "FOLDER", "Where to look for headers",
           [&options](const std::string& word) { options.include_paths.emplace_back(word); });
  add_each(app, "--instantiate", "NAME", "A template kernel or variable, like 'ramp<int>'",
           [&options](const std::string& word) { options.instantiate.push_back(word); });
  app.add_option("--arch", options.architecture, "Like sm_90a, or compute_80 for PTX alone")->type_name("NAME");
  add_count(app, "-O,--optimization", options.optimization, 0, "From 0, for debugging, to 3, the default");
  app.add_flag("--fast-math", options.fast_math, "Trade accuracy for speed");
  app.add_flag_function(
      "--line-info,!--no-line-info", [&options](std::int64_t count) { options.line_info = count > 0; },
      "Keep the lines of the source (default: on the host only)");
  add_count(app, "--max-registers", options.max_registers, 0, "For each thread");
  add_each(app, "--flag", "FLAG", "Pass this to the compiler",
           [&options](const std::string& word) { options.flags.push_back(word); });
  add_each(app, "--link-flag", "FLAG", "Pass this to nvJitLink",
           [&options](const std::string& word) { options.link_flags.push_back(word); });
  const std::map<std::string, Compiler> compilers{{"auto", Compiler::automatic},
                                                  {"nvrtc", Compiler::nvrtc},
                                                  {"nvcc", Compiler::nvcc},
                                                  {"nvvm", Compiler::nvvm},
                                                  {"llvm", Compiler::llvm}};
  const auto read_compiler = [&options, compilers](const std::string& name) { options.compiler = compilers.at(name); };
  app.add_option_function<std::string>("--compiler", read_compiler, "Use this one (default: auto)")
      ->check(CLI::IsMember(compilers));
  app.add_flag("!--no-cache", options.cache, "Neither read nor write the cache of compiled sources");
}

inline constexpr const char* file_help = "PTX, CUDA C++, LLVM IR, a cubin, a fatbin, an object file or a library";

/// For the commands that take any number of files.
inline void add_files(CLI::App& app, ProgramRequest& request) {
  const auto read = [&request](const std::vector<std::string>& paths) {
    request.files.assign(paths.begin(), paths.end());
  };
  app.add_option_function<std::vector<std::string>>("FILE", read, file_help + std::string("; several are linked"))
      ->required();
  add_build_options(app, request.options);
}

inline void add_compile_options(CLI::App& app, CompileRequest& request) {
  add_files(app, request.program);
  add_path(app, "-o,--output", request.output, "Where to write (default: standard output)");
  app.add_option("--emit", request.emit, "What to write (default: a cubin if PATH ends in .cubin, else PTX)")
      ->check(CLI::IsMember({"ptx", "cubin"}));
  app.add_option("--embed", request.embed, "Write it as a C++ header, in a std::string_view of this name")
      ->type_name("NAME");
  add_path(app, "--depfile", request.depfile, "Write a rule for Make or Ninja too")->needs("--output");
  app.add_flag("--relocatable", request.program.options.relocatable, "Leave extern names for a later link");
}

inline void add_backend_options(CLI::App& app, std::string& backend, ConnectionOptions& connection, const char* help) {
  const CLI::Option* chosen =
      app.add_option("--backend", backend, help)->check(CLI::IsMember({"host", "cuda", "remote"}));
  const auto read_servers = [&backend, &connection, chosen](const std::string& text) {
    if (!chosen->empty() && backend != "remote") throw CLI::ValidationError("--server needs --backend remote");
    if (const auto all = detail::remote::network::parse_addresses(text); !all) {
      throw CLI::ValidationError("--server", all.error().message());
    }
    backend = "remote";
    connection.servers = text;
  };
  app.add_option_function<std::string>("--server", read_servers, "Implies --backend remote (default: GPUX_SERVER)")
      ->type_name("HOST:PORT");
  const auto read_token_file = [&backend, &connection](const std::string& path) {
    if (!backend.empty() && backend != "remote") throw CLI::ValidationError("--token-file needs --backend remote");
    connection.token_file = path;
  };
  app.add_option_function<std::string>("--token-file", read_token_file,
                                       "Holds the server's token (default: GPUX_TOKEN)")
      ->type_name("PATH");
}

inline void add_host_options(CLI::App& app, HostRequest& request) {
  const auto read_engine = [&request](const std::string& name) { request.engine = detail::host::engine_named(name); };
  app.add_option_function<std::string>("--engine", read_engine,
                                       "How the host runs the kernel (default: GPUX_ENGINE, or auto)")
      ->check(CLI::IsMember({"auto", "interpreter", "jit"}));
  add_count(app, "--threads", request.threads, 1, "The host's worker threads (default: GPUX_THREADS, or every core)");
  app.add_flag("--check", request.check, "Look for races and uninitialised data, on the host (default: GPUX_CHECK)");
  const auto read_time_limit = [&request](const std::string& text) {
    request.time_limit = std::chrono::seconds(count_of("--time-limit", text, 1));
  };
  app.add_option_function<std::string>("--time-limit", read_time_limit, "Stop a kernel that runs longer, on the host")
      ->type_name("SECONDS");
}

/// Another backend would seem to have checked or limited a kernel.
inline void refuse_off_the_host(const std::string& backend, const HostRequest& request) {
  if (backend == "host" || (!request.check && !request.time_limit)) return;
  throw CLI::ValidationError("--check and --time-limit need --backend host, here or on `gpux serve`");
}

inline void add_serve_options(CLI::App& app, ServeRequest& request) {
  ServerOptions& options = request.server;
  app.add_option("--backend", request.backend, "What to serve (default: host)")->check(CLI::IsMember({"host", "cuda"}));
  const auto read_address = [](std::string_view text) -> Expected<std::string> {
    GPUX_TRY(const detail::remote::network::Address address, detail::remote::network::parse_address(text));
    return to_string(address);
  };
  add_parsed(app, "--listen", options.listen, read_address, "Port 0 picks a free one (default: 127.0.0.1:7470)")
      ->type_name("HOST:PORT");
  add_path(app, "--token-file", options.token_file, "Holds the token (default: GPUX_TOKEN, or one is made)");
  app.add_flag("--tls", options.tls, "Use TLS on loopback too");
  add_path(app, "--tls-certificate", options.tls_certificate, "A chain in PEM (default: one is made)");
  add_path(app, "--tls-key", options.tls_key, "Its key, if that is in a file of its own");

  const auto parse_time = [](std::string_view text) {
    return detail::remote::network::parse_seconds("the time", text);
  };
  add_count(app, "--max-clients", options.max_clients, 1, "At one time (default: 64)",
            detail::remote::network::most_clients);
  add_parsed(app, "--max-memory", options.max_memory, parse_size, "For each client, like 512M or 2G (default: all)")
      ->type_name("SIZE");
  add_parsed(app, "--max-frame", options.max_frame, parse_size, "Larger copies travel in parts (default: 16M)")
      ->type_name("SIZE");
  add_parsed(app, "--handshake-timeout", options.handshake_timeout, parse_time, "To prove the token (default: 10)")
      ->type_name("SECONDS");
  add_parsed(app, "--silence", options.silence, parse_time, "Drop a client with no heartbeat for so long (default: 60)")
      ->type_name("SECONDS");
  add_host_options(app, request.host);
  app.callback([&request] {
    refuse_off_the_host(request.backend, request.host);
    if (const Status fit = detail::remote::network::check(request.server); !fit) {
      throw CLI::ValidationError(fit.error().message());
    }
  });
  app.footer("It prints `listening on HOST:PORT` when ready, and serves until SIGTERM or SIGINT.");
}

inline void add_run_options(CLI::App& app, RunRequest& request) {
  const auto read_arguments = [&request](const std::vector<std::string>& words) {
    Expected<std::vector<KernelArgument>> arguments = parse_arguments(words);
    if (!arguments) throw CLI::ValidationError(arguments.error().message());
    request.arguments = std::move(*arguments);
  };
  std::vector<std::filesystem::path>& files = request.program.files;
  const auto read_file = [&files](const std::string& path) { files.insert(files.begin(), path); };
  app.add_option_function<std::string>("FILE", read_file, file_help)->required();
  app.add_option("KERNEL", request.kernel, "The kernel's name, in C++ or in the PTX")->required();
  app.add_option_function<std::vector<std::string>>("ARG", read_arguments, "One for each parameter of the kernel");

  add_shape(app, "--grid", request.shape.grid, "Blocks in the grid");
  add_shape(app, "--block", request.shape.block, "Threads in a block");
  add_count(app, "--shared", request.shape.shared_bytes, std::uint32_t{0}, "Dynamic shared memory for each block")
      ->type_name("BYTES");
  app.add_flag("--cooperative", request.shape.cooperative, "Launch so that the whole grid can synchronise");
  add_count(app, "--repeat", request.repeat, 1, "After a warm-up, time N launches on the same inputs; print the best");

  add_backend_options(app, request.backend, request.connection, "Where to run (default: host)");
  add_host_options(app, request.host);
  add_each(app, "--link", "FILE", "Link this file too",
           [&files](const std::string& path) { files.emplace_back(path); });
  add_build_options(app, request.program.options);
  app.callback([&request] { refuse_off_the_host(request.backend, request.host); });
  app.footer(argument_help);
}

}  // namespace gpux::command
