// Reaches the servers that a client's options and environment name.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/core/environment.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/remote/link/address.hpp>
#include <gpux/remote/link/connection.hpp>
#include <gpux/remote/link/handshake.hpp>
#include <gpux/remote/link/tcp_channel.hpp>
#include <gpux/remote/link/token.hpp>

namespace gpux::detail::remote::network {

/// A `ConnectionOptions`, checked, once the environment has filled its gaps.
struct ClientSettings {
  std::vector<Address> servers{Address{}};
  std::string token{};
  Terms terms{};
  std::filesystem::path authorities{};
  std::chrono::milliseconds connect_timeout{};
};

inline Expected<Terms> client_terms(const ConnectionOptions& connection) {
  Terms terms;
  const std::string_view tls = environment("GPUX_TLS");
  if (!connection.tls && !tls.empty() && tls != "0" && tls != "1") {
    return failure(Errc::invalid_argument, "GPUX_TLS is '", tls, "', but must be 0 or 1");
  }
  terms.tls = connection.tls.value_or(tls == "1");
  if (connection.silence) {
    terms.silence = *connection.silence;
  } else if (const std::string_view text = environment("GPUX_SILENCE"); !text.empty()) {
    GPUX_TRY(terms.silence, parse_seconds("GPUX_SILENCE", text));
  }
  GPUX_TRY(check(terms));
  return terms;
}

inline Expected<ClientSettings> client_settings(const ConnectionOptions& connection) {
  ClientSettings settings{.authorities = connection.tls_ca.value_or(environment("GPUX_TLS_CA")),
                          .connect_timeout = connection.connect_timeout};
  GPUX_TRY(check_time("connect_timeout", settings.connect_timeout));
  GPUX_TRY(settings.terms, client_terms(connection));
  if (!settings.authorities.empty()) settings.terms.tls = true;
  if (const std::string listed(environment("GPUX_SERVER")); connection.servers || !listed.empty()) {
    GPUX_TRY(settings.servers, parse_addresses(connection.servers.value_or(listed)));
  }
  GPUX_TRY(const std::optional<std::string> token, given_token(connection.token, connection.token_file));
  GPUX_TRY(settings.token, token ? Expected<std::string>(*token) : read_own_token());
  return settings;
}

/// Connects to the first of a name's endpoints that answers, and gives the client's terms for it. Each gets its share
/// of the time.
inline Expected<Terms> reach(Socket& socket, const Endpoints& endpoints, const ClientSettings& settings,
                             Clock::time_point deadline) {
  Status connected = failure(Errc::disconnected, "its name has no address");
  for (auto left = std::ssize(endpoints); const Tcp::endpoint& endpoint : endpoints) {
    Terms terms = settings.terms;
    GPUX_TRY(terms.tls, needs_tls(is_loopback(endpoint), terms.tls, settings.token));
    const Clock::time_point now = Clock::now();
    connected = socket.connect(endpoint, now + ((deadline - now) / left--));
    if (connected) return terms;
  }
  return connected.error();
}

inline Expected<std::unique_ptr<Channel>> connect_to(const Address& server, const ClientSettings& settings) {
  const Clock::time_point deadline = Clock::now() + settings.connect_timeout;
  GPUX_TRY(const Endpoints endpoints, resolve(server, deadline));
  auto transport = std::make_unique<Transport>();
  GPUX_TRY(const Terms own, reach(transport->socket, endpoints, settings, deadline));
  transport->socket.set_deadline(deadline);
  const auto start_tls = [&](Tls& tls) -> Status {
    GPUX_TRY(const TlsContext context, client_tls_context(settings.authorities));
    return tls.start_as_client(context, server.host);
  };
  GPUX_TRY(const Terms agreed, greet_server(*transport, own, settings.token, start_tls));
  return std::unique_ptr<Channel>(
      std::make_unique<TcpChannel>(std::move(transport), "the server at " + to_string(server), agreed, own.silence));
}

inline Expected<std::vector<std::unique_ptr<Channel>>> connect_to_all(const ConnectionOptions& connection) {
  GPUX_TRY(const ClientSettings settings, client_settings(connection));
  start_openssl();
  std::vector<std::unique_ptr<Channel>> channels;
  for (const Address& server : settings.servers) {
    const Status connected = guard(Errc::disconnected, "this process is short of resources", [&]() -> Status {
      GPUX_TRY(channels.emplace_back(), connect_to(server, settings));
      return {};
    });
    if (!connected) return in_context(connected.error(), "cannot connect to the server at ", to_string(server));
  }
  return channels;
}

}  // namespace gpux::detail::remote::network
