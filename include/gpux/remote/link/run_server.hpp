// Runs a server: compiled here, or in the library under GPUX_PRECOMPILED.
#pragma once

#include <gpux/core/expected.hpp>
#include <gpux/core/precompiled.hpp>
#include <gpux/remote/link/server_options.hpp>
#include <gpux/remote/link/service.hpp>

namespace gpux::detail::remote {

GPUX_DETAIL_ENTRY Status run_server(const ServerOptions& options, const Service& service);

}  // namespace gpux::detail::remote

#ifdef GPUX_DETAIL_DEFINES_ENTRIES

#include <gpux/remote/link/listener.hpp>

namespace gpux::detail::remote {

inline Status run_server(const ServerOptions& options, const Service& service) {
  return network::listen_and_serve(options, service);
}

}  // namespace gpux::detail::remote

#endif
