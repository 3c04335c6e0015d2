// The backends that this build of the command has.
#pragma once

#include <gpux/host.hpp>

#ifdef GPUX_WITH_CUDA
#include <gpux/cuda.hpp>
#endif

#include "commands.hpp"

namespace gpux::command {

template <class B>
Expected<Program<B>> load(const Device<B>& device, const ProgramRequest& request) {
  const std::vector<Source> sources = request.sources();
  return sources.size() == 1 ? device.load(sources.front(), request.options) : device.link(sources, request.options);
}

/// Gives what `use` makes of the CUDA platform, or says why there is none.
template <class T>
Expected<T> with_cuda([[maybe_unused]] const auto& use) {
#ifdef GPUX_WITH_CUDA
  GPUX_TRY(const Platform<Cuda> platform, Platform<Cuda>::open());
  return use(platform);
#else
  return Error(Errc::unsupported,
               "this gpux was built without cuda.h; build it afresh with CUDA_HOME naming CUDA 12.4 or later");
#endif
}

}  // namespace gpux::command
