// A server's first process. It parses nothing from the network: it forks for each connection, and keeps count.
#pragma once

#include <algorithm>
#include <csignal>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <gpux/remote/link/asio.hpp>
// These need the one above to come first.
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>

#include <gpux/remote/link/child.hpp>
#include <gpux/remote/link/fairness.hpp>
#include <gpux/remote/link/lobby.hpp>
#include <gpux/remote/link/visit.hpp>

namespace gpux::detail::remote::network {

class Listener {
 public:
  Listener(const ServerSettings& settings, const Service& service) : settings_(settings), service_(service) {}

  /// Returns on SIGTERM or SIGINT, once every client's process is gone.
  Status run() {
    GPUX_TRY(const Tcp::endpoint endpoint, lobby_.open());
    stops_.async_wait([this](const AsioError&, int) { context_.stop(); });
    await_exits();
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

  Status start_visit(const Caller& caller) {
    // Never fewer than the clients, who may all come at once.
    const int most_strangers = std::max(64, settings_.options.max_clients);
    if (std::cmp_greater_equal(count(Stage::stranger), most_strangers)) drop_stranger();
    auto visitor = std::make_shared<Visitor>(context_, caller.peer);
    GPUX_TRY(const int line, visitor->process.start([&](int to_parent) {
      lobby_.close_in_child();
      for (const auto& other : visitors_) ::close(other->line.native_handle());
      visit(caller, to_parent, settings_, service_);
    }));
    AsioError error;
    visitor->line.assign(line, error);  // NOLINT(bugprone-unused-return-value): it is `error`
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
    const auto dropped =
        pick(visitors_, first_to_drop, [](const Visitor& each) { return each.stage == Stage::stranger; });
    dropped->stage = Stage::dropped;
    dropped->process.kill();
    settings_.log(concat("refused ", client_name(dropped->peer), ": too many connections have yet to prove the token"));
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
  Lobby lobby_{context_, settings_, [this](const Caller& caller) { return start_visit(caller); }};
  std::vector<std::shared_ptr<Visitor>> visitors_;  // Oldest first.
};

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
