// How a client finds, trusts and watches its servers.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>

namespace gpux {

struct ConnectionOptions {
  /// `HOST[:PORT]`, or several with commas between. Unset: `GPUX_SERVER`, or else this machine's default port.
  std::optional<std::string> servers{};
  /// Unset: what `token_file` holds.
  std::optional<std::string> token{};
  /// Unset: `GPUX_TOKEN`, or else the file `GPUX_TOKEN_FILE`, or else the one that this user's `gpux serve` made.
  std::optional<std::filesystem::path> token_file{};
  /// Asks for TLS on loopback too; beyond it TLS is always used. Unset: `GPUX_TLS`, or else off.
  std::optional<bool> tls{};
  /// Implies `tls`: a server must also show a certificate for its name that one in this PEM file vouches for. Unset:
  /// `GPUX_TLS_CA`. Empty: the token alone proves a server.
  std::optional<std::filesystem::path> tls_ca{};
  /// For finding, reaching and proving each server.
  std::chrono::milliseconds connect_timeout = std::chrono::seconds(10);
  /// A server from which nothing is heard for so long is lost. A long kernel is no silence. Unset: `GPUX_SILENCE`, in
  /// seconds, or else 10 seconds.
  std::optional<std::chrono::milliseconds> silence{};
};

}  // namespace gpux
