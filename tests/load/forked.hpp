// Runs part of a test in a forked child, which then exits as a program does.
#pragma once

#include <cstdio>
#include <cstdlib>

#include <sys/wait.h>
#include <unistd.h>

#include "support/own_process.hpp"

namespace gpux::test::load {

/// What a child inherits is never freed, which LeakSanitizer would hold against it.
inline bool ran_in_forking_process() { return ran_in_own_process("LSAN_OPTIONS=detect_leaks=0"); }

/// The child's status, which is 0 if `work` gave true. One that hangs is ended.
template <class Work>
int status_of_child(const Work& work) {
  static_cast<void>(std::fflush(nullptr));
  const pid_t child = fork();
  if (child == 0) {
    alarm(hang_seconds / 2);
    std::exit([&]() noexcept { return work(); }() ? 0 : 1);  // NOLINT(concurrency-mt-unsafe)
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

}  // namespace gpux::test::load
