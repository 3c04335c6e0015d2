// Whether this machine has a libLLVM that the JIT can use.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <gpux/host/jit/target.hpp>

namespace gpux::test {

/// Asked in another process, since some tests expect libLLVM to be unopened.
inline bool has_jit() {
  static const bool is_missing = [] {
    const pid_t child = fork();
    if (child == 0) _exit(detail::host::jit::host_target() ? 0 : 1);
    int status = 0;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 1;
  }();
  return !is_missing;
}

}  // namespace gpux::test
