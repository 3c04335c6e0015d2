// The backends that this build of the command has.
#pragma once

#include <vector>

#include <gpux/host.hpp>

#ifdef GPUX_WITH_CUDA
#include <gpux/cuda.hpp>
#endif

namespace gpux::command {

template <class B>
Expected<Program<B>> load(const Device<B>& device, const std::vector<Source>& sources, const BuildOptions& options) {
  return sources.size() == 1 ? device.load(sources.front(), options) : device.link(sources, options);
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
