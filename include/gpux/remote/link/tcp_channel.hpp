// The channel of a real connection, with a thread that sends heartbeats and notices a peer that is lost.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <utility>

#include <poll.h>

#include <gpux/remote/link/channel.hpp>
#include <gpux/remote/link/terms.hpp>
#include <gpux/remote/link/transport.hpp>

namespace gpux::detail::remote::network {

/// The thread looks only at the socket, so it does its job whatever the threads that send and receive are doing.
class TcpChannel final : public Channel {
 public:
  /// `silence` is this side's own limit. `on_end` runs on the thread, once the connection has ended for any reason.
  TcpChannel(std::unique_ptr<Transport> transport, std::string name, const Terms& agreed,
             std::chrono::milliseconds silence, std::function<void(Channel&)> on_end = {})
      : Channel(std::move(name), agreed.frame_limit),
        transport_(std::move(transport)),
        silence_(silence),
        pulse_(std::min(agreed.silence / 4, slowest_pulse)) {
    transport_->socket.set_deadline(std::nullopt);
    watcher_ = std::thread([this, ended = std::move(on_end)] {
      watch();
      if (ended) ended(*this);
      // What the peer sent last can still be read. But if it only half closed, a sender must not wait for it for ever.
      if (!transport_->socket.wait_for(0, Clock::now() + silence_)) close("it closed the connection");
    });
  }

  ~TcpChannel() override {
    close("this side closed the connection");
    watcher_.join();
  }

 private:
  /// Where a killed peer's goodbye is stuck behind unread data, the next heartbeat is what finds it gone.
  static constexpr std::chrono::milliseconds slowest_pulse{1000};

  /// With so many bytes unread, this side may be what holds the peer back, and its silence proves nothing.
  static constexpr std::size_t backlog = std::size_t{16} << 10U;

  Status write(std::span<const Bytes> pieces) override { return transport_->write(pieces); }
  Expected<std::size_t> read_some(std::span<std::byte> into) override { return transport_->read_some(into); }
  void interrupt() override { transport_->socket.shut_down(); }

  /// Counts pulses rather than time, so that a process that was suspended does not blame its peer.
  void watch() {
    Socket& socket = transport_->socket;
    std::uint64_t heard = 0;
    std::chrono::milliseconds quiet{};
    while (!socket.wait_for(POLLRDHUP, Clock::now() + pulse_)) {
      beat([&] { return socket.wait_for(POLLOUT, Clock::now()); });
      const std::size_t waiting = socket.bytes_waiting();
      const std::uint64_t arrived = socket.bytes_read() + waiting;
      quiet = arrived == heard && waiting < backlog ? quiet + pulse_ : std::chrono::milliseconds{};
      heard = arrived;
      if (quiet >= silence_) close(concat("it was silent for ", to_string(silence_)));
    }
  }

  std::unique_ptr<Transport> transport_;
  std::chrono::milliseconds silence_;
  std::chrono::milliseconds pulse_;
  std::thread watcher_;
};

}  // namespace gpux::detail::remote::network
