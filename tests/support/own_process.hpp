// Runs a test in a process of its own, because a kernel fault ends a process's use of the GPU.
#pragma once

#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#include <doctest/doctest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace gpux::test {

/// After so long, a test's own process is taken to hang, and is ended.
inline constexpr unsigned hang_seconds = 120;

/// Start a test, whose name has no comma, with `if (ran_in_own_process()) return;`. `extra` is a further NAME=VALUE
/// for its environment.
inline bool ran_in_own_process(std::string extra = "") {
  const std::string variable = "GPUX_TEST_PIPE";
  if (const char* pipe = std::getenv(variable.c_str())) {  // NOLINT(concurrency-mt-unsafe)
    REQUIRE(write(std::stoi(pipe), "!", 1) == 1);          // A child that finds no such test succeeds too.
    alarm(hang_seconds);
    return false;
  }

  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  std::string setting = variable + '=' + std::to_string(ends[1]);
  std::vector<char*> environment{setting.data()};
  if (!extra.empty()) environment.push_back(extra.data());
  for (char** entry = environ; *entry != nullptr; ++entry) environment.push_back(*entry);
  environment.push_back(nullptr);

  std::string program = "/proc/self/exe";
  std::string filter = std::string("--test-case=") + doctest::getContextOptions()->currentTest->m_name;
  std::string quiet = "--minimal";
  const std::array<char*, 4> arguments{program.data(), filter.data(), quiet.data(), nullptr};
  pid_t child = 0;
  REQUIRE(posix_spawn(&child, program.c_str(), nullptr, nullptr, arguments.data(), environment.data()) == 0);
  close(ends[1]);

  int status = -1;
  char sign = 0;
  CHECK(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
  CHECK(read(ends[0], &sign, 1) == 1);
  close(ends[0]);
  return true;
}

}  // namespace gpux::test
