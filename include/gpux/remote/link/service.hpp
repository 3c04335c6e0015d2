// What a server does for its clients, with the backend's type erased.
#pragma once

#include <functional>

#include <gpux/core/expected.hpp>
#include <gpux/remote/link/channel.hpp>

namespace gpux::detail::remote {

/// Each call has a new process to itself.
struct Service {
  /// Whether the backend opens. It is asked once, before the server listens.
  std::function<Status()> probe;
  /// Serves a client that has proved the token, until the channel fails.
  std::function<Status(Channel&)> serve;
};

}  // namespace gpux::detail::remote
