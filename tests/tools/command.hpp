// Runs the gpux command from a shell, in a folder of its own.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include <sys/wait.h>

#include "scratch.hpp"

struct Command : Scratch {
  Command() { std::filesystem::copy_file("tests/tools/kernels.ptx", path("k.ptx")); }

  /// Runs a line of shell in the scratch folder, and gives its exit status.
  int shell(const std::string& line) {
    const Scratch streams;
    const std::string script = "cd '" + path("").string() + "' && PATH='" GPUX_COMMAND_FOLDER "':$PATH && { " + line +
                               "; } >'" + streams.path("out").string() + "' 2>'" + streams.path("err").string() + "'";
    const int status = std::system(script.c_str());  // NOLINT(concurrency-mt-unsafe): there is one thread
    out = streams.read("out");
    err = streams.read("err");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  void succeeds(const std::string& line) {
    const int status = shell(line);
    REQUIRE_MESSAGE(status == 0, line, "\n", err);
  }

  /// A failure prints nothing on standard output, and changes no file.
  void fails(const std::string& line, int wanted_status, const std::string& mentioning) {
    const Files before = files();
    const int status = shell(line);
    INFO(line, "\n", err);
    CHECK(status == wanted_status);
    CHECK(mentions(err, mentioning));
    CHECK(out.empty());
    CHECK(files() == before);
  }

  std::string out;
  std::string err;
};
