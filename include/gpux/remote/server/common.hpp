// What all the objects of a session share, whatever the backend.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdio>

#include <gpux/core/error.hpp>
#include <gpux/core/signal.hpp>
#include <gpux/remote/server/limits.hpp>
#include <gpux/remote/server/output.hpp>
#include <gpux/remote/wire/mail.hpp>

namespace gpux::detail::remote::server {

/// The bytes that the session holds for work which has not finished. While they are too many it reads no more, and the
/// network holds the client back. That ends, since no work ever waits for the client.
class Burden {
 public:
  void add(std::size_t bytes) { bytes_ += bytes; }

  void remove(std::size_t bytes) {
    bytes_ -= bytes;
    eased_.wake_all();
  }

  [[nodiscard]] bool is_heavy() const { return bytes_ > most_bytes; }

  void wait_until_light() {
    eased_.wait_until([this] { return !is_heavy(); }, std::chrono::microseconds(0));
  }

 private:
  static constexpr std::size_t most_bytes = std::size_t{512} << 20U;

  std::atomic<std::size_t> bytes_ = 0;
  Signal eased_;
};

/// Any thread may use it.
struct Common {
  Common(Channel& channel, const SessionLimits& limits) : outbox(channel), allowances(limits) {}

  /// It reaches the client before any later news of a stream.
  void tell_failure(const Error& error, Id device = 0, Id stream = 0, Position position = 0) {
    outbox.send(letter_of(message::Failed{device, Failure::of(error), stream, position}));
  }

  Outbox outbox;
  Output output{outbox, stdout};
  Output error_output{outbox, stderr};
  Allowances allowances;
  Burden burden;
};

}  // namespace gpux::detail::remote::server
