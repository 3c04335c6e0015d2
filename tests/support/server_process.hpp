// A server on loopback in a process of its own, which no test leaves behind, and ways to look at processes.
#pragma once

#include <array>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <iterator>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <gpux/core/read_file.hpp>

#include "support/eventually.hpp"
#include "support/printed.hpp"

namespace gpux::test {

/// A field of the process's status, such as "PPid". Empty if there is no such process.
inline std::string process_fact(pid_t process, std::string_view name) {
  const Expected<std::string> facts = detail::read_file(detail::concat("/proc/", process, "/status"));
  const std::size_t line = facts ? facts->find(detail::concat('\n', name, ":\t")) : std::string::npos;
  if (line == std::string::npos) return {};
  const std::size_t start = line + name.size() + 3;
  return facts->substr(start, facts->find('\n', start) - start);
}

inline bool is_running(pid_t process) {
  const std::string state = process_fact(process, "State");
  return !state.empty() && state[0] != 'Z';
}

/// Of "fd" or "task".
inline std::ptrdiff_t process_entries(pid_t process, std::string_view folder) {
  return std::distance(std::filesystem::directory_iterator(detail::concat("/proc/", process, '/', folder)), {});
}

/// A forked process, which is killed with this object or with the thread that made it.
class Process {
 public:
  explicit Process(const std::function<int()>& body) {
    static_cast<void>(std::fflush(nullptr));
    id_ = fork();
    if (id_ < 0) detail::raise(Error(Errc::io_failed, "cannot fork"));
    if (id_ > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const int signal : {SIGTERM, SIGINT, SIGABRT, SIGSEGV}) static_cast<void>(std::signal(signal, SIG_DFL));
    [&]() noexcept { std::_Exit(body()); }();
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    if (id_ > 0) stop(SIGKILL);
  }

  [[nodiscard]] pid_t id() const { return id_; }

  /// Sends the signal, or none for 0, and waits. Gives the status as `waitpid` does.
  int stop(int signal) {
    int status = -1;
    kill(id_, signal);
    waitpid(std::exchange(id_, 0), &status, 0);
    return status;
  }

  /// Those that have ended count until they are reaped.
  [[nodiscard]] std::vector<pid_t> children() const {
    std::vector<pid_t> found;
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
      const auto other = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
      if (other > 0 && process_fact(other, "PPid") == std::to_string(id_)) found.push_back(other);
    }
    return found;
  }

  /// For a body: becomes this program.
  static int execute(std::vector<std::string> words) {
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t index = 0; index < words.size(); ++index) pointers[index] = words[index].data();
    execv(pointers[0], pointers.data());
    return 127;
  }

 private:
  pid_t id_ = 0;
};

class ServerProcess {
 public:
  /// `body` serves, and prints `listening on HOST:PORT`. This waits for that, or for its end.
  explicit ServerProcess(const std::function<int()>& body)
      : process([&] {
          output_.take_over(STDOUT_FILENO);
          log_.take_over(STDERR_FILENO);
          return body();
        }) {
    eventually([&] { return output().ends_with('\n') || !is_running(process.id()); });
  }

  [[nodiscard]] std::string output() const { return output_.text(); }
  [[nodiscard]] std::string log() const { return log_.text(); }

  [[nodiscard]] bool logs(std::string_view words) const {
    return eventually([&] { return log().find(words) != std::string::npos; });
  }

  /// Throws the log if the server did not start.
  [[nodiscard]] std::string address() const {
    constexpr std::string_view start = "listening on ";
    const std::string line = output();
    if (!line.starts_with(start)) detail::raise(Error(Errc::disconnected, log()));
    return line.substr(start.size(), line.find('\n') - start.size());
  }

  [[nodiscard]] std::uint16_t port() const {
    const std::string text = address();
    return static_cast<std::uint16_t>(std::stoi(text.substr(text.rfind(':') + 1)));
  }

  [[nodiscard]] bool comes_to_have_clients(std::size_t count) const {
    return eventually([&] { return process.children().size() == count; });
  }

 private:
  Printed output_;
  Printed log_;

 public:
  Process process;
};

}  // namespace gpux::test
