// Whether this machine has the libLLVM that a test needs. Another process asks, as some tests expect it to be unopened.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <gpux/host/jit/target.hpp>

namespace gpux::test {

/// A child that cannot say gives true, so that a test fails rather than being skipped.
inline bool has_llvm(unsigned oldest_version) {
  const pid_t child = fork();
  if (child == 0) {
    const auto target = detail::host::jit::host_target();
    _exit(target && target->llvm_version >= oldest_version ? 0 : 1);
  }
  int status = 0;
  return waitpid(child, &status, 0) != child || !WIFEXITED(status) || WEXITSTATUS(status) != 1;
}

inline bool has_jit() {
  static const bool is_there = has_llvm(0);
  return is_there;
}

}  // namespace gpux::test
