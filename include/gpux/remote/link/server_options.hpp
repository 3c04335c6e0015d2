// Where a server listens, whom it lets in, and its limits.
#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace gpux {

struct ServerOptions {
  /// `HOST:PORT`. Port 0 picks a free one. Beyond loopback, all connections use TLS.
  std::string listen = "127.0.0.1";
  /// Unset: what `token_file` holds.
  std::optional<std::string> token{};
  /// Unset: `GPUX_TOKEN`, or else the file `GPUX_TOKEN_FILE`, or else `~/.config/gpux/token`, which is made if need be.
  std::optional<std::filesystem::path> token_file{};
  /// Uses TLS on loopback too.
  bool tls = false;
  /// A chain in PEM; implies `tls`. Empty: a certificate is made at the start.
  std::filesystem::path tls_certificate{};
  /// Empty: the certificate's file holds its key.
  std::filesystem::path tls_key{};

  int max_clients = 64;
  /// The bytes that each client may allocate. Unset: as many as there are.
  std::optional<std::size_t> max_memory{};
  /// In bytes, from 64 KiB to 1 GiB. Larger copies and programs travel in parts.
  std::size_t max_frame = std::size_t{16} << 20U;
  /// The time that a connection has to prove the token.
  std::chrono::milliseconds handshake_timeout = std::chrono::seconds(10);
  /// A client from which nothing is heard for so long is dropped. One that is idle still sends heartbeats.
  std::chrono::milliseconds silence = std::chrono::seconds(60);

  /// Is told the `HOST:PORT` in use, once clients can connect.
  std::function<void(std::string_view)> on_listening{};
  /// Takes a line on each client that comes, goes or is refused. It runs in the server's process or in the client's,
  /// and must not block. In the client's, standard output leads to the client, and with CUDA so does standard error.
  std::function<void(std::string_view)> on_log{};
};

}  // namespace gpux
