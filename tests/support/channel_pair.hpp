// Two channels that lead to each other within this process, for tests and the seeds of fuzzers.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>

#include <sys/socket.h>
#include <unistd.h>

#include <gpux/remote/link/channel.hpp>

namespace gpux::test {

class PairedChannel final : public detail::remote::Channel {
  using Bytes = detail::remote::Bytes;

 public:
  static std::array<std::unique_ptr<PairedChannel>, 2> make_pair() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      detail::raise(Error(Errc::io_failed, "no pair of sockets"));
    }
    return {std::make_unique<PairedChannel>(ends[0]), std::make_unique<PairedChannel>(ends[1])};
  }

  explicit PairedChannel(int socket) : Channel("the peer", detail::remote::smallest_frame_limit), socket_(socket) {}
  PairedChannel(const PairedChannel&) = delete;
  PairedChannel& operator=(const PairedChannel&) = delete;
  ~PairedChannel() override { ::close(socket_); }

  /// Is shown all that is sent, piece by piece, before it leaves.
  std::function<void(Bytes)> tap = [](Bytes) {};

 private:
  Status write(std::span<const Bytes> pieces) override {
    for (Bytes piece : pieces) {
      tap(piece);
      while (!piece.empty()) {
        const ssize_t count = ::send(socket_, piece.data(), piece.size(), MSG_NOSIGNAL);
        if (count <= 0) return Error(Errc::disconnected, "it closed the connection");
        piece = piece.subspan(static_cast<std::size_t>(count));
      }
    }
    return {};
  }

  Expected<std::size_t> read_some(std::span<std::byte> into) override {
    const ssize_t count = recv(socket_, into.data(), into.size(), 0);
    if (count <= 0) return Error(Errc::disconnected, "it closed the connection");
    return static_cast<std::size_t>(count);
  }

  void interrupt() override { shutdown(socket_, SHUT_RDWR); }

  int socket_;
};

}  // namespace gpux::test
