// A connected TCP socket that blocks, and that one thread may read while another writes.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/remote/link/asio.hpp>
#include <gpux/remote/link/channel.hpp>
#include <gpux/remote/link/resolve.hpp>

namespace gpux::detail::remote::network {

/// Whether one of `poll`'s events, an error or a hang-up comes before the deadline.
inline bool wait_for_event(int descriptor, short events, Clock::time_point deadline) {
  pollfd request{descriptor, events, 0};
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    const int count = poll(&request, 1, static_cast<int>(std::max<std::int64_t>(left.count(), 0)));
    if (count >= 0 || errno != EINTR) return count > 0;
  }
}

// NOLINTBEGIN(bugprone-unused-return-value): an older Asio also returns the error that it sets

/// Raises no SIGPIPE, and is closed in programs that this one starts. Its errors are reasons, with "it" for the peer.
class Socket {
 public:
  Status connect(const Tcp::endpoint& endpoint, Clock::time_point deadline) {
    // Asio would open it without SOCK_CLOEXEC, and another thread may be starting a program.
    const int descriptor = ::socket(endpoint.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0) return reason({errno, boost::system::system_category()});
    GPUX_TRY(adopt(descriptor, endpoint.protocol()));

    AsioError error;
    socket_.async_connect(endpoint, [&](const AsioError& result) { error = result; });
    context_.restart();
    context_.run_until(deadline);
    if (!context_.stopped()) {
      socket_.cancel(error);
      context_.run();
    }
    if (!error) socket_.native_non_blocking(false, error);
    return error ? reason(error) : Status();
  }

  /// Owns `descriptor`, even on failure.
  Status adopt(int descriptor, const Tcp& protocol) {
    AsioError error;
    socket_.close(error);
    socket_.assign(protocol, descriptor, error);
    if (error) {
      ::close(descriptor);
      return reason(error);
    }
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    socket_.native_non_blocking(false, error);
    if (!error) socket_.set_option(Tcp::no_delay(true), error);  // Senders do their own batching.
    return error ? reason(error) : Status();
  }

  /// Reads fail from then on.
  void set_deadline(std::optional<Clock::time_point> deadline) { deadline_ = deadline; }

  Expected<std::size_t> read_some(std::span<std::byte> into) {
    if (deadline_ && (Clock::now() >= *deadline_ || !wait_for(POLLIN, *deadline_))) {
      return reason(asio::error::timed_out);
    }
    AsioError error = asio::error::interrupted;
    std::size_t count = 0;
    while (error == asio::error::interrupted) count = socket_.read_some(asio::buffer(into.data(), into.size()), error);
    if (error) return reason(error);
    bytes_read_ += count;
    return count;
  }

  Status write(std::span<const Bytes> pieces) {
    std::size_t sent = 0;  // Of the first piece.
    while (true) {
      for (; !pieces.empty() && sent >= pieces[0].size(); pieces = pieces.subspan(1)) sent -= pieces[0].size();
      if (pieces.empty()) return {};
      std::array<asio::const_buffer, 3> buffers{};
      for (std::size_t index = 0; index < std::min(pieces.size(), buffers.size()); ++index) {
        buffers[index] = {pieces[index].data(), pieces[index].size()};
      }
      buffers[0] += sent;
      AsioError error;
      sent += socket_.write_some(buffers, error);
      if (error && error != asio::error::interrupted) return reason(error);
    }
  }

  bool wait_for(short events, Clock::time_point deadline) {
    return wait_for_event(socket_.native_handle(), events, deadline);
  }

  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

  /// The bytes that have arrived and wait to be read.
  [[nodiscard]] std::size_t bytes_waiting() const {
    AsioError ignored;
    return socket_.available(ignored);
  }

  /// Wakes every thread that waits on it.
  void shut_down() {
    AsioError ignored;
    socket_.shutdown(Tcp::socket::shutdown_both, ignored);
  }

 private:
  static Error reason(const AsioError& error) {
    namespace code = asio::error;
    if (error == code::eof || error == code::connection_reset || error == code::broken_pipe) {
      return {Errc::disconnected, "it closed the connection"};
    }
    if (error == code::timed_out || error == code::operation_aborted) {
      return {Errc::disconnected, "it did not answer in time"};
    }
    if (error == code::connection_refused) {
      return {Errc::disconnected, "nothing listens there; start `gpux serve`, or set GPUX_SERVER"};
    }
    return {Errc::disconnected, error.message()};
  }

  asio::io_context context_{1};
  Tcp::socket socket_{context_};
  std::optional<Clock::time_point> deadline_;
  std::atomic<std::uint64_t> bytes_read_ = 0;
};

// NOLINTEND(bugprone-unused-return-value)

}  // namespace gpux::detail::remote::network
