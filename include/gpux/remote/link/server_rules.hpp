// Which options a server takes, as far as can be told without a file or the network.
#pragma once

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/remote/link/server_options.hpp>
#include <gpux/remote/link/terms.hpp>

namespace gpux::detail::remote::network {

inline constexpr int most_clients = 4096;

inline Status check(const ServerOptions& options) {
  if (options.max_clients < 1 || options.max_clients > most_clients) {
    return failure(Errc::invalid_argument, "the limit on clients is ", options.max_clients,
                   ", but must lie between 1 and ", most_clients);
  }
  if (options.tls_certificate.empty() && !options.tls_key.empty()) {
    return failure(Errc::invalid_argument, "a TLS key needs its certificate");
  }
  GPUX_TRY(check_time("the time for a handshake", options.handshake_timeout));
  return check(Terms{.frame_limit = options.max_frame, .silence = options.silence});
}

}  // namespace gpux::detail::remote::network
