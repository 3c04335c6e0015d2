// Whether this machine has the libLLVM that a test needs. Another process asks, as some tests expect it to be unopened.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <gpux/host/jit/target.hpp>

namespace gpux::test {

/// A child that cannot say gives true, so that a test fails rather than being skipped.
inline bool holds_in_child(bool (*question)()) {
  const pid_t child = fork();
  if (child == 0) _exit(question() ? 0 : 1);
  int status = 0;
  return waitpid(child, &status, 0) != child || !WIFEXITED(status) || WEXITSTATUS(status) != 1;
}

inline bool has_jit() {
  static const bool is_there = holds_in_child([] { return detail::host::jit::host_target().has_value(); });
  return is_there;
}

}  // namespace gpux::test
