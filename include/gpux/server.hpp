// Serves any backend to programs that use `gpux::Remote`.
#pragma once

#include <gpux/core/expected.hpp>
#include <gpux/platform.hpp>
#include <gpux/remote/link/run_server.hpp>
#include <gpux/remote/link/server_options.hpp>
#include <gpux/remote/server/session.hpp>

namespace gpux {

/// Serves until the process gets SIGTERM or SIGINT. Each client has a forked process, which opens a platform of its own
/// with `backend`. So call this before opening any platform, and while the program has one thread.
/// Unobserved errors go to the client, whatever `backend` says; so does what kernels print, unless it sets `on_print`.
template <class B>
Status serve(const ServerOptions& options, const typename B::Options& backend = {}) {
  const auto probe = [&]() -> Status {
    GPUX_TRY(Platform<B>::open(backend));
    return {};
  };
  const auto serve_client = [&](detail::remote::Channel& channel) {
    return detail::remote::serve_session<B>(channel, backend, {.memory = options.max_memory});
  };
  return detail::remote::run_server(options, {probe, serve_client});
}

}  // namespace gpux
