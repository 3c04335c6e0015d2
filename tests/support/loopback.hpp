// Plain TCP on loopback, for tests and benchmarks that play a peer or stand between two.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <gpux/core/expected.hpp>

namespace gpux::test {

/// Its calls block. One that cannot be made throws.
class PlainSocket {
 public:
  PlainSocket(PlainSocket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  PlainSocket& operator=(PlainSocket&&) = delete;
  ~PlainSocket() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  /// Holds a free port, and refuses connections to it.
  static PlainSocket bound() {
    PlainSocket result(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address = loopback(0);
    insist(bind(result.descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
    return result;
  }

  static PlainSocket listening() {
    PlainSocket result = bound();
    insist(listen(result.descriptor_, SOMAXCONN) == 0);
    return result;
  }

  static PlainSocket to(std::uint16_t port) {
    PlainSocket result(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address = loopback(port);
    insist(connect(result.descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
    return result;
  }

  [[nodiscard]] PlainSocket accept() const { return PlainSocket(accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC)); }

  [[nodiscard]] std::uint16_t port() const {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    getsockname(descriptor_, reinterpret_cast<sockaddr*>(&address), &size);
    return ntohs(address.sin_port);
  }

  [[nodiscard]] std::string address() const { return "127.0.0.1:" + std::to_string(port()); }
  [[nodiscard]] int release() { return std::exchange(descriptor_, -1); }

  /// Drops what a peer that has left cannot take.
  void send(std::string_view bytes) const { ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

  /// Gives fewer than `size` only at the end of the stream, unless `flags` is 0.
  std::size_t receive(char* into, std::size_t size, int flags = MSG_WAITALL) const {
    const ssize_t count = recv(descriptor_, into, size, flags);
    return count < 0 ? 0 : static_cast<std::size_t>(count);
  }

  [[nodiscard]] std::string receive(std::size_t size, int flags = MSG_WAITALL) const {
    std::string bytes(size, '\0');
    bytes.resize(receive(bytes.data(), size, flags));
    return bytes;
  }

  /// Waits for the peer to close the connection.
  [[nodiscard]] std::string receive_all() const { return receive(std::size_t{1} << 16U); }

  void finish_sending() const { shutdown(descriptor_, SHUT_WR); }

 private:
  explicit PlainSocket(int descriptor) : descriptor_(descriptor) {
    insist(descriptor >= 0);
    const int on = 1;
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }

  static sockaddr_in loopback(std::uint16_t port) {
    return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  }

  static void insist(bool succeeded) {
    if (!succeeded) detail::raise(Error(Errc::io_failed, "a call on a loopback socket failed"));
  }

  int descriptor_;
};

/// Passes one connection on to a port, each way after a delay, and keeps what passed. It lasts until both sides close.
class Relay {
 public:
  struct Traffic {
    std::string up;
    std::string down;
  };

  explicit Relay(std::uint16_t port, std::chrono::microseconds delay = {})
      : delay_(delay), thread_([this, port] { relay(port); }) {}

  ~Relay() {
    if (thread_.joinable()) static_cast<void>(PlainSocket::to(door_.port()));  // In case no one came.
  }

  [[nodiscard]] std::uint16_t port() const { return door_.port(); }
  [[nodiscard]] std::string address() const { return door_.address(); }

  Traffic finish() {
    thread_.join();
    return traffic_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  void relay(std::uint16_t port) {
    const PlainSocket client = door_.accept();
    const PlainSocket server = PlainSocket::to(port);
    const std::jthread up([&] { pass(client, server, traffic_.up); });
    pass(server, client, traffic_.down);
  }

  /// Bytes wait side by side, as on a long wire, rather than one after another.
  void pass(const PlainSocket& from, const PlainSocket& to, std::string& record) const {
    std::mutex mutex;
    std::condition_variable arrived;
    std::deque<std::pair<Clock::time_point, std::string>> wire;
    const std::jthread receiver([&] {
      for (bool is_open = true; is_open; arrived.notify_one()) {
        std::string bytes = from.receive(std::size_t{1} << 16U, 0);
        is_open = !bytes.empty();
        const std::scoped_lock lock(mutex);
        wire.emplace_back(Clock::now() + delay_, std::move(bytes));
      }
    });
    while (true) {
      std::unique_lock lock(mutex);
      arrived.wait(lock, [&] { return !wire.empty(); });
      const auto [due, bytes] = std::move(wire.front());
      wire.pop_front();
      lock.unlock();
      std::this_thread::sleep_until(due);
      if (bytes.empty()) break;
      to.send(bytes);
      record += bytes;
    }
    to.finish_sending();
  }

  PlainSocket door_ = PlainSocket::listening();
  std::chrono::microseconds delay_;
  Traffic traffic_;
  std::jthread thread_;
};

}  // namespace gpux::test
