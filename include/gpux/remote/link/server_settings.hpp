// A server's options, checked, with the token and the certificate that they come to.
#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include <gpux/remote/link/resolve.hpp>
#include <gpux/remote/link/server_options.hpp>
#include <gpux/remote/link/server_rules.hpp>
#include <gpux/remote/link/terms.hpp>
#include <gpux/remote/link/tls_context.hpp>
#include <gpux/remote/link/token.hpp>

namespace gpux::detail::remote::network {

struct ServerSettings {
  /// A reason may quote a client, whose text must not pass for more lines or steer a terminal.
  void log(std::string line) const {
    std::ranges::replace_if(line, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
    if (options.on_log) options.on_log(line);
  }

  ServerOptions options;
  Tcp::endpoint endpoint{};
  Terms terms{};
  std::string token{};
  TlsContext tls_context{};
};

/// Of a name's addresses, the first of IPv4, which works on more machines; or else the first.
inline Expected<Tcp::endpoint> endpoint_to_listen_on(std::string_view text) {
  GPUX_TRY(const Address address, parse_address(text));
  const Expected<Endpoints> endpoints = resolve(address);
  if (!endpoints) return Error(Errc::invalid_argument, endpoints.error().message());
  const auto found = std::ranges::find(*endpoints, Tcp::v4(), &Tcp::endpoint::protocol);
  return found != endpoints->end() ? *found : endpoints->front();
}

inline Expected<std::string> server_token(const ServerSettings& settings) {
  GPUX_TRY(const std::optional<std::string> given, given_token(settings.options.token, settings.options.token_file));
  if (given) return *given;
  GPUX_TRY(const std::filesystem::path file, own_token_file());
  GPUX_TRY(std::string token, read_or_make_token(file));
  settings.log(concat("the token is in ", file.native(), "; this user's clients find it there"));
  return token;
}

inline Expected<ServerSettings> server_settings(const ServerOptions& options) {
  GPUX_TRY(check(options));
  ServerSettings settings{.options = options, .terms = {.frame_limit = options.max_frame, .silence = options.silence}};
  GPUX_TRY(settings.endpoint, endpoint_to_listen_on(options.listen));
  start_openssl();
  GPUX_TRY(settings.tls_context, server_tls_context(options.tls_certificate, options.tls_key));
  GPUX_TRY(settings.token, server_token(settings));
  const bool is_asked_for = options.tls || !options.tls_certificate.empty();
  GPUX_TRY(settings.terms.tls, needs_tls(is_loopback(settings.endpoint), is_asked_for, settings.token));
  return settings;
}

}  // namespace gpux::detail::remote::network
