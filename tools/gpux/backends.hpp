// The backends that this build of the command has.
#pragma once

#include <vector>

#include <gpux/host.hpp>

#ifdef GPUX_WITH_CUDA
#include <gpux/cuda.hpp>
#endif
#ifdef GPUX_WITH_REMOTE
#include <gpux/remote.hpp>
#endif

#include "commands.hpp"

namespace gpux::command {

template <class B>
Expected<Program<B>> load(const Device<B>& device, const std::vector<Source>& sources, const BuildOptions& options) {
  return sources.size() == 1 ? device.load(sources.front(), options) : device.link(sources, options);
}

inline Host::Options host_options(const HostRequest& request) {
  Host::Options options{.threads = request.threads, .engine = request.engine, .time_limit = request.time_limit};
  if (request.check) options.check = true;
  return options;
}

inline Error built_without_cuda() {
  return {Errc::unsupported,
          "this gpux was built without cuda.h; build it afresh with CUDA_HOME naming CUDA 12.4 or later"};
}

inline Error built_without_openssl() {
  return {Errc::unsupported,
          "this gpux was built without OpenSSL; install libssl-dev and build it with -Dremote=enabled"};
}

/// Gives what `use` makes of the CUDA platform, or says why there is none.
template <class T>
Expected<T> with_cuda([[maybe_unused]] const auto& use) {
#ifdef GPUX_WITH_CUDA
  GPUX_TRY(const Platform<Cuda> platform, Platform<Cuda>::open());
  return use(platform);
#else
  return built_without_cuda();
#endif
}

/// Likewise, for the servers' platform.
template <class T>
Expected<T> with_remote([[maybe_unused]] const ConnectionOptions& connection, [[maybe_unused]] const auto& use) {
#ifdef GPUX_WITH_REMOTE
  GPUX_TRY(const Platform<Remote> platform, Platform<Remote>::open({.connection = connection}));
  return use(platform);
#else
  return built_without_openssl();
#endif
}

}  // namespace gpux::command
