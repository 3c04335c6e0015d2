// The backend that runs on NVIDIA GPUs through the driver, with the public templates.
#pragma once

#include <string_view>

#include <gpux/compile/compiler.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/cuda/device.hpp>
#include <gpux/cuda/platform.hpp>
#include <gpux/fwd.hpp>
#include <gpux/platform.hpp>
#include <gpux/profile/make_profiler.hpp>

namespace gpux {

struct [[gnu::abi_tag("cuda")]] Cuda {
  static constexpr std::string_view name = "cuda";
  using Options = CudaOptions;
};

template <>
struct detail::Parts<Cuda> {
  static constexpr bool release_waits = true;
  using Platform = cuda::Platform;
  using Device = cuda::Device;
  using Stream = cuda::Stream;
  using Event = cuda::Event;
  using Memory = cuda::Memory;
  using Array = cuda::Array;
  using Texture = cuda::Texture;
  using Module = cuda::Module;
  using Function = cuda::Function;
  using Graph = cuda::Graph;
};

}  // namespace gpux
