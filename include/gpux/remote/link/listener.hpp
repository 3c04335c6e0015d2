// A server's first process. It reads nothing from the network: it forks for each connection, and keeps count.
#pragma once

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <gpux/remote/link/asio.hpp>
// These need the one above to come first.
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

#include <gpux/remote/link/child.hpp>
#include <gpux/remote/link/visit.hpp>

namespace gpux::detail::remote::network {

/// Of connections that have yet to prove the token. A further one takes the place of one of them.
inline constexpr std::size_t most_strangers = 64;

/// Which of these origins, oldest first, gives way: the oldest of the most frequent. So a flood pushes out only itself.
inline std::size_t stranger_to_drop(std::span<const asio::ip::address> origins) {
  std::map<asio::ip::address, int> counts;
  for (const asio::ip::address& origin : origins) ++counts[origin];
  const auto found = std::ranges::max_element(origins, {}, [&](const auto& origin) { return counts[origin]; });
  return static_cast<std::size_t>(found - origins.begin());
}

// NOLINTBEGIN(bugprone-unused-return-value): an older Asio also returns the error that it sets
class Listener {
 public:
  Listener(const ServerSettings& settings, const Service& service) : settings_(settings), service_(service) {}

  /// Returns on SIGTERM or SIGINT, once every client's process is gone.
  Status run() {
    GPUX_TRY(const Tcp::endpoint endpoint, listen());
    stops_.async_wait([this](const AsioError&, int) { context_.stop(); });
    await_exits();
    accept();
    if (settings_.options.on_listening) settings_.options.on_listening(to_string(address_of(endpoint)));
    context_.run();

    for (const auto& visitor : visitors_) visitor->process.kill();  // Together, since each takes a while to go.
    visitors_.clear();
    return {};
  }

 private:
  enum class Stage { stranger, queued, served, dropped };

  struct Visitor {
    Visitor(asio::io_context& context, Tcp::endpoint from) : peer(std::move(from)), line(context) {}

    Tcp::endpoint peer;
    Stage stage = Stage::stranger;
    Child process;
    asio::posix::stream_descriptor line;
    char request = 0;
  };

  Expected<Tcp::endpoint> listen() {
    const Tcp::endpoint& wanted = settings_.endpoint;
    AsioError error;
    acceptor_.open(wanted.protocol(), error);
    if (!error) acceptor_.set_option(Tcp::acceptor::reuse_address(true), error);
    if (!error) acceptor_.bind(wanted, error);
    if (!error) acceptor_.listen(Tcp::acceptor::max_listen_connections, error);
    if (!error) {
      fcntl(acceptor_.native_handle(), F_SETFD, FD_CLOEXEC);
      const Tcp::endpoint bound = acceptor_.local_endpoint(error);
      if (!error) return bound;
    }
    return failure(Errc::io_failed, "cannot listen on ", to_string(address_of(wanted)), ": ", error.message());
  }

  void accept() {
    acceptor_.async_accept(next_peer_, [this](AsioError error, Tcp::socket socket) {
      // Released, or this process would be woken by all that the client sends.
      const int descriptor = error ? -1 : socket.release(error);
      const Status started = error ? Error(Errc::backend_failed, error.message()) : start_visit(descriptor);
      if (!error) ::close(descriptor);
      if (started) {
        accept();
        return;
      }
      settings_.log(concat("cannot take a connection: ", started.error().message()));
      drop_stranger();  // What has run out is descriptors, processes or memory.
      pause_.expires_after(std::chrono::milliseconds(100));
      pause_.async_wait([this](const AsioError&) { accept(); });
    });
  }

  Status start_visit(int descriptor) {
    if (count(Stage::stranger) >= most_strangers) drop_stranger();
    auto visitor = std::make_shared<Visitor>(context_, next_peer_);
    GPUX_TRY(const int line, visitor->process.start([&](int to_parent) {
      // Closed behind Asio's back, which would otherwise change the epoll set that the parent shares.
      ::close(acceptor_.native_handle());
      for (const auto& other : visitors_) ::close(other->line.native_handle());
      visit(descriptor, next_peer_, to_parent, settings_, service_);
    }));
    AsioError error;
    visitor->line.assign(line, error);
    if (error) {
      ::close(line);
      return Error(Errc::backend_failed, error.message());
    }
    await_request(visitor);
    visitors_.push_back(std::move(visitor));
    return {};
  }

  void await_request(const std::shared_ptr<Visitor>& visitor) {
    const auto enqueue = [this, weak = std::weak_ptr(visitor)](const AsioError& error, std::size_t) {
      const std::shared_ptr<Visitor> asker = weak.lock();
      if (error || !asker || asker->stage != Stage::stranger) return;
      asker->stage = Stage::queued;
      grant_places();
    };
    visitor->line.async_read_some(asio::buffer(&visitor->request, 1), enqueue);
  }

  void grant_places() {
    std::size_t served = count(Stage::served);
    for (const auto& visitor : visitors_) {
      if (visitor->stage != Stage::queued || std::cmp_greater_equal(served, settings_.options.max_clients)) continue;
      visitor->stage = Stage::served;
      ++served;
      send(visitor->line.native_handle(), &visitor->request, 1, MSG_NOSIGNAL);  // If it has left, it is soon reaped.
    }
  }

  void drop_stranger() {
    std::vector<Visitor*> strangers;
    std::vector<asio::ip::address> origins;
    for (const auto& visitor : visitors_) {
      if (visitor->stage != Stage::stranger) continue;
      strangers.push_back(visitor.get());
      origins.push_back(origin_of(visitor->peer));
    }
    if (strangers.empty()) return;
    Visitor& dropped = *strangers[stranger_to_drop(origins)];
    dropped.stage = Stage::dropped;
    dropped.process.kill();
    settings_.log(concat("refused ", client_name(dropped.peer), ": too many connections have yet to prove the token"));
  }

  void await_exits() {
    exits_.async_wait([this](const AsioError&, int) {
      std::erase_if(visitors_, [this](const auto& visitor) { return has_left(*visitor); });
      grant_places();
      await_exits();
    });
  }

  bool has_left(Visitor& visitor) const {
    const std::optional<int> status = visitor.process.reap();
    if (status && WIFSIGNALED(*status) && visitor.stage != Stage::dropped) {
      settings_.log(concat("lost ", client_name(visitor.peer), ": its process ended on signal ", WTERMSIG(*status)));
    }
    return status.has_value();
  }

  [[nodiscard]] std::size_t count(Stage stage) const {
    return static_cast<std::size_t>(std::ranges::count(visitors_, stage, &Visitor::stage));
  }

  const ServerSettings& settings_;
  const Service& service_;
  asio::io_context context_{1};
  asio::signal_set stops_{context_, SIGTERM, SIGINT};
  asio::signal_set exits_{context_, SIGCHLD};
  asio::steady_timer pause_{context_};
  Tcp::acceptor acceptor_{context_};
  Tcp::endpoint next_peer_;
  std::vector<std::shared_ptr<Visitor>> visitors_;  // Oldest first.
};
// NOLINTEND(bugprone-unused-return-value)

inline Status listen_and_serve(const ServerOptions& options, const Service& service) {
  GPUX_TRY(check_single_threaded());
  open_standard_streams();
  return guard(Errc::backend_failed, "the server is short of resources", [&]() -> Status {
    if (const Status opened = try_in_child(service.probe); !opened) {
      return in_context(opened.error(), "cannot serve this backend");
    }
    GPUX_TRY(const ServerSettings settings, server_settings(options));
    return Listener(settings, service).run();
  });
}

}  // namespace gpux::detail::remote::network
