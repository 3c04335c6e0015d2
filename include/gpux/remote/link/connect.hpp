// Connects a client to its servers: compiled here, or in the library under GPUX_PRECOMPILED.
#pragma once

#include <memory>
#include <vector>

#include <gpux/remote/link/channel.hpp>
#include <gpux/remote/link/connection.hpp>

#if defined(GPUX_PRECOMPILED) && !defined(GPUX_BUILDING_LIBRARY)

namespace gpux::detail::remote {
Expected<std::vector<std::unique_ptr<Channel>>> open_channels(const Connection& connection);
}

#else

#include <gpux/remote/link/client.hpp>

namespace gpux::detail::remote {

/// A channel for each server, in the order of the list, once it and this client have proved the token to each other.
#ifdef GPUX_BUILDING_LIBRARY
[[gnu::used, gnu::visibility("default")]]
#endif
inline Expected<std::vector<std::unique_ptr<Channel>>> open_channels(const Connection& connection) {
  return network::connect_to_all(connection);
}

}  // namespace gpux::detail::remote

#endif
