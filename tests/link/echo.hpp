// A real server whose sessions do as a frame's first byte says, and a client's calls to it.
#pragma once

#include <chrono>
#include <csignal>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <thread>

#include <doctest/doctest.h>

#include <gpux/remote/link/connect.hpp>
#include <gpux/remote/link/run_server.hpp>

#include "support/fails.hpp"
#include "support/loopback.hpp"
#include "support/server_process.hpp"

namespace gpux::test {

using detail::remote::Channel;

inline const std::string echo_token = "correct-horse-battery-staple";

/// Short enough to wait out, and long enough for a heartbeat on a machine that is overloaded.
inline constexpr std::chrono::milliseconds brief_silence{1500};

inline Status say(Channel& channel, std::string_view text) { return channel.send(std::as_bytes(std::span(text))); }

inline Expected<std::string> hear(Channel& channel) {
  GPUX_TRY(const std::size_t size, channel.next_frame());
  std::string text(size, '\0');
  GPUX_TRY(channel.receive(std::as_writable_bytes(std::span(text))));
  return text;
}

inline bool echoes(Channel& channel, std::string_view text = "hello") {
  return say(channel, text) && hear(channel).value() == text;
}

/// Sends each frame back. After "!hang" it is like a kernel that never ends, and "!rest" outlasts a brief silence.
inline Status echo(Channel& channel) {
  while (true) {
    GPUX_TRY(const std::string text, hear(channel));
    if (text == "!crash") static_cast<void>(std::raise(SIGKILL));
    if (text == "!rest") std::this_thread::sleep_for(brief_silence * 3 / 2);
    GPUX_TRY(say(channel, text == "!who" ? std::to_string(getpid()) : text));
    while (text == "!hang") pause();
  }
}

inline pid_t process_serving(Channel& channel) {
  say(channel, "!who").value();
  return std::stoi(hear(channel).value());
}

class EchoServer : public ServerProcess {
 public:
  explicit EchoServer(const ServerOptions& options = {}, const std::function<Status()>& probe = opens)
      : ServerProcess([&] { return run(options, probe); }) {}

  [[nodiscard]] Expected<std::unique_ptr<Channel>> connect(ConnectionOptions connection = {}) const {
    if (!connection.servers) connection.servers = address();
    if (!connection.token) connection.token = echo_token;
    connection.connect_timeout = std::chrono::minutes(2);
    GPUX_TRY(auto channels, detail::remote::open_channels(connection));
    return std::move(channels.front());
  }

 private:
  static Status opens() { return {}; }

  static int run(ServerOptions options, const std::function<Status()>& probe) {
    if (options.listen == ServerOptions{}.listen) options.listen = "127.0.0.1:0";
    if (!options.token) options.token = echo_token;
    options.on_listening = [](std::string_view address) {
      dprintf(STDOUT_FILENO, "listening on %s\n", std::string(address).c_str());
    };
    options.on_log = [](std::string_view line) { dprintf(STDERR_FILENO, "%s\n", std::string(line).c_str()); };
    const Status served = detail::remote::run_server(options, {probe, echo});
    if (!served) detail::print_error(served.error());
    return served ? 0 : 1;
  }
};

}  // namespace gpux::test
