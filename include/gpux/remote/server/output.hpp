// Sends a client what its kernels print. Drivers print only to the standard streams, and each client has its own
// process.
#pragma once

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <mutex>
#include <string>
#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/system_failure.hpp>
#include <gpux/remote/wire/mail.hpp>

namespace gpux::detail::remote::server {

/// Any thread may use it.
class Output {
 public:
  /// `stream` is `stdout` or `stderr`.
  Output(Outbox& outbox, std::FILE* stream) : outbox_(outbox), stream_(stream) {}
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  ~Output() {
    if (former_ >= 0) {
      static_cast<void>(std::fflush(stream_));
      dup2(former_, fileno(stream_));  // That ends the pipe, and so the thread.
      close(former_);
    }
    if (pump_.joinable()) pump_.join();
    if (pipe_ >= 0) close(pipe_);
  }

  /// Takes over the stream. Until then this does nothing.
  Status capture() {
    static_cast<void>(std::fflush(stream_));
    std::array<int, 2> ends{};
    former_ = fcntl(fileno(stream_), F_DUPFD_CLOEXEC, 0);
    if (former_ < 0 || pipe2(ends.data(), O_CLOEXEC) != 0) return refusal();
    pipe_ = ends[0];
    const bool is_set = fcntl(pipe_, F_SETFL, O_NONBLOCK) == 0 && dup2(ends[1], fileno(stream_)) >= 0;
    close(ends[1]);
    if (!is_set) return refusal();
    return guard(Errc::out_of_memory, "cannot start a thread", [this] { pump_ = std::thread([this] { pump(); }); });
  }

  /// Returns once all that has been printed is on its way.
  void drain() {
    if (pipe_ < 0) return;
    static_cast<void>(std::fflush(stream_));
    forward();
  }

 private:
  static Error refusal() { return system_failure(errno, {"capture what kernels print"}); }

  /// Keeps the pipe from filling, which would stop the printer.
  void pump() {
    do {
      pollfd readable{pipe_, POLLIN, 0};
      poll(&readable, 1, -1);
    } while (forward());
  }

  /// False at the end of the pipe.
  bool forward() {
    const std::scoped_lock lock(mutex_);
    while (true) {
      const ssize_t count = read(pipe_, text_.data(), text_.size());  // NOLINT(*-BlockInCriticalSection): it cannot
      if (count > 0) {
        outbox_.send(letter_of(message::Printed{{text_.data(), static_cast<std::size_t>(count)}, stream_ == stderr}));
      } else if (count == 0 || errno != EINTR) {
        return count != 0 && errno == EAGAIN;
      }
    }
  }

  Outbox& outbox_;
  std::FILE* stream_;
  int former_ = -1;
  int pipe_ = -1;
  std::mutex mutex_;
  std::array<char, std::size_t{16} << 10U> text_{};
  std::thread pump_;
};

}  // namespace gpux::detail::remote::server
