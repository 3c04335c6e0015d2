// gpux serve: lets programs on other machines use this one's devices.
#include <csignal>
#include <cstdio>
#include <string>
#include <string_view>
#include <tuple>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "backends.hpp"
#include "commands.hpp"

#ifdef GPUX_WITH_REMOTE
#include <gpux/server.hpp>
#endif

namespace gpux::command {

#ifdef GPUX_WITH_REMOTE

namespace {

void announce(std::string_view address) {
  static_cast<void>(std::fputs(detail::concat("listening on ", address, '\n').c_str(), stdout));
  static_cast<void>(std::fflush(stdout));
}

/// Drops the line if no one reads them: anyone can cause one, and must not be able to stop the server by that.
void log_line(int log, std::string_view line) {
  const std::string text = detail::concat("gpux: ", line, '\n');
  pollfd room{log, POLLOUT, 0};
  if (poll(&room, 1, 0) == 1) std::ignore = write(log, text.data(), text.size());
}

}  // namespace

Status serve(const ServeRequest& request) {
  ServerOptions options = request.server;
  options.on_listening = announce;
  // A copy, since the standard error of a client's process may lead to the client.
  const int log = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  options.on_log = [log](std::string_view line) { log_line(log, line); };
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));  // Whoever reads the log may leave.
  if (request.backend == "host") return gpux::serve<Host>(options, host_options(request.host));
#ifdef GPUX_WITH_CUDA
  return gpux::serve<Cuda>(options);
#else
  return built_without_cuda();
#endif
}

#else

Status serve(const ServeRequest&) { return built_without_openssl(); }

#endif

}  // namespace gpux::command
