// Runs a program, without a shell, or a function in a process of its own.
#pragma once

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <gpux/compile/posix.hpp>
#include <gpux/compile/text.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/read_file.hpp>
#include <gpux/core/system_failure.hpp>

namespace gpux::detail::compile {

/// A file in memory for a child to write to. Unlike a pipe, it needs no reader meanwhile.
class Capture {
 public:
  static Expected<Capture> create() {
    const int first = memfd_create("gpux", MFD_CLOEXEC);
    // Clear of the standard streams, which this process may have closed and the child's will replace.
    const int descriptor = first < 0 ? first : fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int number = errno;
    close(first);
    if (descriptor < 0) return system_failure(number, {"make a file for a compiler's output"});
    return Capture(descriptor);
  }

  [[nodiscard]] int descriptor() const { return file_.get(); }

  [[nodiscard]] std::string contents() const {
    std::string text;
    std::array<char, 16384> chunk{};
    while (true) {
      const ssize_t count = pread(descriptor(), chunk.data(), chunk.size(), static_cast<off_t>(text.size()));
      if (count <= 0) return text;
      text.append(chunk.data(), static_cast<std::size_t>(count));
    }
  }

 private:
  struct Close {
    void operator()(int descriptor) const { close(descriptor); }
  };

  explicit Capture(int descriptor) : file_(descriptor) {}

  Handle<int, Close> file_;
};

struct Finished {
  /// Also true if the status is lost, because this process ignores SIGCHLD or reaps all children: look for results too.
  bool has_succeeded = true;
  std::string messages{};  ///< Its standard output and error.
};

inline Finished wait_for(pid_t child, const Capture& messages) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  Finished finished{status == 0, messages.contents()};
  if (WIFSIGNALED(status)) append_lines(finished.messages, concat("it was ended by signal ", WTERMSIG(status)));
  return finished;
}

/// `command` starts with the program's path. `setting`, such as "TMPDIR=/x", changes its environment.
inline Expected<Finished> run_program(const Words& command, const std::string& setting) {
  GPUX_TRY(const Capture messages, Capture::create());
  std::vector<const char*> arguments = pointers_to(command);
  arguments.push_back(nullptr);
  std::vector<const char*> variables{setting.c_str()};
  const std::string_view changed = std::string_view(setting).substr(0, setting.find('=') + 1);
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with(changed)) variables.push_back(*entry);
  }
  variables.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, messages.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, messages.descriptor(), STDERR_FILENO);
  // It must not inherit what this process does with signals.
  sigset_t signals;
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);

  pid_t child = 0;
  const int number = posix_spawn(&child, arguments[0], &files, &attributes, const_cast<char**>(arguments.data()),
                                 const_cast<char**>(variables.data()));
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (number != 0) return system_failure(number, {"run ", command[0]});
  return wait_for(child, messages);
}

struct Returned {
  std::string value;  ///< Empty after an error or a crash.
  std::string messages;
};

/// For work that may crash or end its process. It gives an `Expected<std::string>`, whose error joins the messages.
template <class Work>
Expected<Returned> run_apart(const Work& work) {
  GPUX_TRY(const Capture messages, Capture::create());
  GPUX_TRY(const Capture value, Capture::create());
  const pid_t child = fork();
  if (child < 0) return system_failure(errno, {"start a process for the compiler"});
  if (child == 0) {
    // Nothing of the program's own may run here: not its handlers, and not what it does at exit.
    for (int number = 1; number < NSIG; ++number) static_cast<void>(std::signal(number, SIG_DFL));
    static_cast<void>(std::atexit([] { _exit(1); }));
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    dup2(messages.descriptor(), STDOUT_FILENO);
    dup2(messages.descriptor(), STDERR_FILENO);
    const auto finish = [&]() noexcept {
      const Expected<std::string> result = work();
      if (!result) write_fully(STDERR_FILENO, result.error().message());
      return result && write_fully(value.descriptor(), *result);
    };
    _exit(finish() ? 0 : 1);
  }
  Finished finished = wait_for(child, messages);
  return Returned{finished.has_succeeded ? value.contents() : "", std::move(finished.messages)};
}

}  // namespace gpux::detail::compile
