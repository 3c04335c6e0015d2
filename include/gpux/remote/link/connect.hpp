// Connects a client to its servers: compiled here, or in the library under GPUX_PRECOMPILED.
#pragma once

#include <memory>
#include <vector>

#include <gpux/core/precompiled.hpp>
#include <gpux/remote/link/channel.hpp>
#include <gpux/remote/link/connection.hpp>

namespace gpux::detail::remote {

/// A channel for each server, in the order of the list, once it and this client have proved the token to each other.
GPUX_DETAIL_ENTRY Expected<std::vector<std::unique_ptr<Channel>>> open_channels(const ConnectionOptions& connection);

}  // namespace gpux::detail::remote

#ifdef GPUX_DETAIL_DEFINES_ENTRIES

#include <gpux/remote/link/client.hpp>

namespace gpux::detail::remote {

inline Expected<std::vector<std::unique_ptr<Channel>>> open_channels(const ConnectionOptions& connection) {
  return network::connect_to_all(connection);
}

}  // namespace gpux::detail::remote

#endif
