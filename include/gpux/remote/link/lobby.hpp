// Accepts connections, and holds them until they speak and their turn comes.
#pragma once

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <system_error>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <gpux/remote/link/asio.hpp>
// These need the one above to come first.
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include <gpux/remote/link/fairness.hpp>
#include <gpux/remote/link/server_settings.hpp>
#include <gpux/remote/link/visit.hpp>

namespace gpux::detail::remote::network {

// NOLINTBEGIN(bugprone-unused-return-value): an older Asio also returns the error that it sets

/// A fork costs far more than an accept. If each connection got one as it came, a flood would fill the kernel's
/// queue, where a real client waits behind all of it. Here that queue is kept empty, and the lobby chooses who is next.
class Lobby {
 public:
  /// `start` gives a connection its process. The lobby then closes its own copy of the descriptor.
  Lobby(asio::io_context& context, const ServerSettings& settings, std::function<Status(const Caller&)> start)
      : context_(context), settings_(settings), start_(std::move(start)) {}

  Expected<Tcp::endpoint> open() {
    const Tcp::endpoint& wanted = settings_.endpoint;
    AsioError error;
    acceptor_.open(wanted.protocol(), error);
    if (!error) acceptor_.set_option(Tcp::acceptor::reuse_address(true), error);
    if (!error) acceptor_.non_blocking(true, error);
    if (!error) acceptor_.bind(wanted, error);
    if (!error) acceptor_.listen(Tcp::acceptor::max_listen_connections, error);
    const Tcp::endpoint bound = error ? wanted : acceptor_.local_endpoint(error);
    if (error)
      return failure(Errc::io_failed, "cannot listen on ", to_string(address_of(wanted)), ": ", error.message());
    fcntl(acceptor_.native_handle(), F_SETFD, FD_CLOEXEC);
    await_arrivals();
    return bound;
  }

  /// For a forked process. It goes behind Asio's back, which would otherwise change the epoll set that the parent
  /// shares.
  void close_in_child() {
    ::close(acceptor_.native_handle());
    for (const auto& arrival : arrivals_) ::close(arrival->socket.native_handle());
  }

 private:
  /// Enough for all the clients to come at once, but most of the process's descriptors are left for those that are
  /// served.
  static std::size_t room_for(long clients) {
    return static_cast<std::size_t>(std::clamp(sysconf(_SC_OPEN_MAX) / 4, 4L, std::max(256L, clients)));
  }

  struct Arrival {
    explicit Arrival(asio::io_context& context) : socket(context), expiry(context) {}

    Tcp::socket socket;
    Tcp::endpoint peer;
    asio::steady_timer expiry;
    char first_byte = 0;
    bool has_spoken = false;
  };

  void await_arrivals() {
    acceptor_.async_wait(Tcp::acceptor::wait_read, [this](const AsioError&) {
      // Few enough at a time that each is looked at before it could be pushed out.
      int number = 0;
      for (std::size_t count = 0; count < room_ / 4 && number == 0; ++count) number = accept();
      if (number != EMFILE && number != ENFILE && number != ENOBUFS && number != ENOMEM) {
        await_arrivals();
        return;
      }
      settings_.log(concat("cannot take a connection: ", std::generic_category().message(number)));
      pause_.expires_after(std::chrono::milliseconds(100));
      pause_.async_wait([this](const AsioError&) { await_arrivals(); });
    });
  }

  /// Gives `errno`, or 0.
  int accept() {
    const auto arrival = std::make_shared<Arrival>(context_);
    auto size = static_cast<socklen_t>(arrival->peer.capacity());
    const int descriptor = accept4(acceptor_.native_handle(), arrival->peer.data(), &size, SOCK_CLOEXEC);
    if (descriptor < 0) return errno;
    AsioError error;
    arrival->socket.assign(arrival->peer.protocol(), descriptor, error);
    if (error) {
      ::close(descriptor);
      return error.value();
    }
    if (arrivals_.size() >= room_) {
      std::erase(arrivals_, pick(arrivals_, first_to_drop, [](const Arrival&) { return true; }));
    }
    arrivals_.push_back(arrival);
    watch(arrival);
    return 0;
  }

  void watch(const std::shared_ptr<Arrival>& arrival) {
    const std::weak_ptr<Arrival> weak = arrival;
    arrival->expiry.expires_after(settings_.options.handshake_timeout);
    arrival->expiry.async_wait([this, weak](const AsioError&) {
      const std::shared_ptr<Arrival> late = weak.lock();
      if (!late) return;
      settings_.log(concat("refused ", client_name(late->peer), ": it did not answer in time"));
      std::erase(arrivals_, late);
    });
    const auto heard = [this, weak](const AsioError& error, std::size_t) {
      const std::shared_ptr<Arrival> speaker = weak.lock();
      if (!speaker) return;
      speaker->has_spoken = true;
      if (error) std::erase(arrivals_, speaker);
      plan_turn();
    };
    arrival->socket.async_receive(asio::buffer(&arrival->first_byte, 1), Tcp::socket::message_peek, heard);
  }

  /// One fork at a time, with a look at the door between.
  void plan_turn() {
    if (std::exchange(is_turn_planned_, true)) return;
    asio::post(context_, [this] {
      is_turn_planned_ = false;
      const auto next = pick(arrivals_, first_to_serve, [](const Arrival& arrival) { return arrival.has_spoken; });
      if (!next) return;
      std::erase(arrivals_, next);
      const Status started = start_({next->socket.native_handle(), next->peer, next->expiry.expiry()});
      if (!started) settings_.log(concat("refused ", client_name(next->peer), ": ", started.error().message()));
      plan_turn();
    });
  }

  asio::io_context& context_;
  const ServerSettings& settings_;
  std::function<Status(const Caller&)> start_;
  std::size_t room_ = room_for(settings_.options.max_clients);
  Tcp::acceptor acceptor_{context_};
  asio::steady_timer pause_{context_};
  std::vector<std::shared_ptr<Arrival>> arrivals_;  // Oldest first.
  bool is_turn_planned_ = false;
};

// NOLINTEND(bugprone-unused-return-value)

}  // namespace gpux::detail::remote::network
