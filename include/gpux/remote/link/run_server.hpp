// Runs a server: compiled here, or in the library under GPUX_PRECOMPILED.
#pragma once

#include <gpux/core/expected.hpp>
#include <gpux/remote/link/server_options.hpp>
#include <gpux/remote/link/service.hpp>

#if defined(GPUX_PRECOMPILED) && !defined(GPUX_BUILDING_LIBRARY)

namespace gpux::detail::remote {
Status run_server(const ServerOptions& options, const Service& service);
}

#else

#include <gpux/remote/link/listener.hpp>

namespace gpux::detail::remote {

#ifdef GPUX_BUILDING_LIBRARY
[[gnu::used, gnu::visibility("default")]]
#endif
inline Status run_server(const ServerOptions& options, const Service& service) {
  return network::listen_and_serve(options, service);
}

}  // namespace gpux::detail::remote

#endif
