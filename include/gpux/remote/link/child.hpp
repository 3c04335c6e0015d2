// A forked process that cannot outlive its parent or its owner, and has a line to it.
#pragma once

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <iterator>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/system_failure.hpp>

namespace gpux::detail::remote::network {

/// A forked process has only the thread that forked it, and locks that the others held stay locked.
inline Status check_single_threaded() {
  std::error_code error;
  const auto threads = std::distance(std::filesystem::directory_iterator("/proc/self/task", error), {});
  const bool has_thread_sanitizer = dlsym(RTLD_DEFAULT, "__tsan_init") != nullptr;  // Its own thread is fit to fork.
  if (threads <= (has_thread_sanitizer ? 2 : 1)) return {};
  return failure(Errc::not_permitted, "this process has ", threads,
                 " threads, but a server forks; serve before opening a platform or starting a thread");
}

/// Otherwise a connection could get the number of a closed one, and with it all that is printed there.
inline void open_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);  // Takes the lowest free number.
  }
}

class Child {
 public:
  Child() = default;
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  ~Child() {
    kill();
    while (id_ != 0 && waitpid(id_, nullptr, 0) < 0 && errno == EINTR) continue;
  }

  /// Runs `body` in a new process, with one end of a pair of sockets. Gives the other end, which the caller must close.
  Expected<int> start(const std::function<void(int)>& body) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return start_failure(errno);
    static_cast<void>(std::fflush(nullptr));  // Or both would write what is buffered.

    // Until the child has dropped the parent's handlers, a signal for it would be taken for the parent's.
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    const pid_t parent = getpid();
    const pid_t id = fork();
    const int number = errno;
    if (id == 0) {
      for (const int signal : {SIGTERM, SIGINT, SIGCHLD}) static_cast<void>(std::signal(signal, SIG_DFL));
    }
    pthread_sigmask(SIG_SETMASK, &usual, nullptr);

    ::close(ends[id == 0 ? 0 : 1]);
    if (id == 0) live(parent, body, ends[1]);
    if (id < 0) {
      ::close(ends[0]);
      return start_failure(number);
    }
    id_ = id;
    return ends[0];
  }

  [[nodiscard]] pid_t id() const { return id_; }

  void kill() const {
    if (id_ != 0) ::kill(id_, SIGKILL);
  }

  /// Its status as `waitpid` gives it, the first time that it is found to have ended.
  std::optional<int> reap() {
    int status = 0;
    if (id_ == 0 || waitpid(id_, &status, WNOHANG) == 0) return std::nullopt;
    id_ = 0;
    return status;
  }

 private:
  static Error start_failure(int number) { return system_failure(number, {"start a process"}, Errc::backend_failed); }

  /// Neither returns nor unwinds into its copy of the parent's stack, and runs none of the parent's exit handlers.
  [[noreturn]] static void live(pid_t parent, const std::function<void(int)>& body, int line) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) std::_Exit(EXIT_FAILURE);
    const Status lived = guard(Errc::backend_failed, "a server's process failed", [&] { body(line); });
    if (!lived) print_error(lived.error());
    std::_Exit(lived ? EXIT_SUCCESS : EXIT_FAILURE);
  }

  pid_t id_ = 0;
};

/// What `attempt` gives in a process of its own, so that this one stays clear of drivers and threads.
inline Status try_in_child(const std::function<Status()>& attempt) {
  Child child;
  GPUX_TRY(const int line, child.start([&](int to_parent) {
    const Status result = attempt();
    const std::string report =
        result ? std::string(1, '\0') : concat(static_cast<char>(result.error().code()), result.error().message());
    send(to_parent, report.data(), report.size(), MSG_NOSIGNAL);
  }));
  std::array<char, 4096> report{};
  ssize_t size = 0;
  while ((size = recv(line, report.data(), report.size(), MSG_WAITALL)) < 0 && errno == EINTR) continue;
  ::close(line);
  if (size <= 0) return failure(Errc::backend_failed, "the process that tried it crashed");
  if (report[0] == 0) return {};
  return Error(static_cast<Errc>(report[0]), std::string(&report[1], static_cast<std::size_t>(size) - 1));
}

}  // namespace gpux::detail::remote::network
