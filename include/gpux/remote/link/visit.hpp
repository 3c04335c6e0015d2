// The life of the process that a server forks for one connection.
#pragma once

#include <chrono>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <gpux/remote/link/handshake.hpp>
#include <gpux/remote/link/server_settings.hpp>
#include <gpux/remote/link/service.hpp>
#include <gpux/remote/link/tcp_channel.hpp>

namespace gpux::detail::remote::network {

/// How long a session has to end by itself once its connection has. A kernel that never ends would keep it for ever.
inline constexpr std::chrono::seconds time_to_leave{1};

/// How long a client waits for a place on a full server: enough for one that has just left to give up its own.
inline constexpr std::chrono::seconds time_to_queue = 3 * time_to_leave;

struct Caller {
  int descriptor;
  Tcp::endpoint peer;
  Clock::time_point deadline;  ///< For its handshake.
};

inline std::string client_name(const Tcp::endpoint& peer) { return "the client at " + to_string(address_of(peer)); }

/// A byte on `line` asks the parent for a place, and a byte back grants it.
inline bool ask_for_place(int line) {
  char byte = 0;
  return send(line, &byte, 1, MSG_NOSIGNAL) == 1 && wait_for_event(line, POLLIN, Clock::now() + time_to_queue) &&
         recv(line, &byte, 1, 0) == 1;
}

/// Closes the channel, and gives a line for the log. A client that has finished leaves just as one that was killed
/// does.
inline std::string part_from(Channel& channel, std::string_view reason) {
  channel.close(reason);
  return concat("done with ", channel.peer(), ": ", channel.reason());
}

/// Returns only if the client is refused.
inline Status admit_and_serve(const Caller& caller, int line, const ServerSettings& settings, const Service& service) {
  const std::string name = client_name(caller.peer);
  auto transport = std::make_unique<Transport>();
  GPUX_TRY(transport->socket.adopt(caller.descriptor, caller.peer.protocol()));
  transport->socket.set_deadline(caller.deadline);
  GPUX_TRY(const Terms agreed, greet_client(*transport, settings.terms, settings.token, settings.tls_context,
                                            [line] { return ask_for_place(line); }));
  settings.log(concat("serving ", name, " in process ", getpid(), agreed.tls ? ", with TLS" : ""));

  const auto end_process = [&settings](Channel& channel) {
    std::this_thread::sleep_for(time_to_leave);
    settings.log(part_from(channel, "it closed the connection") + "; its work is cut short");
    std::_Exit(EXIT_SUCCESS);
  };
  TcpChannel channel(std::move(transport), name, agreed, settings.terms.silence, end_process);
  const Status served = service.serve(channel);
  settings.log(part_from(channel, served ? "it is served" : served.error().message()));
  std::_Exit(EXIT_SUCCESS);
}

inline void visit(const Caller& caller, int line, const ServerSettings& settings, const Service& service) {
  const Status refusal = admit_and_serve(caller, line, settings, service);
  settings.log(concat("refused ", client_name(caller.peer), ": ", refusal.error().message()));
}

}  // namespace gpux::detail::remote::network
