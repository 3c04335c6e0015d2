// The backend that runs on NVIDIA GPUs through the driver, with the public templates.
#pragma once

#include <string_view>

#include <gpux/cuda/device.hpp>
#include <gpux/cuda/platform.hpp>
#include <gpux/fwd.hpp>
#include <gpux/platform.hpp>

namespace gpux {
namespace detail::cuda {

/// What the public templates are made of.
struct Parts {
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

}  // namespace detail::cuda

struct [[gnu::abi_tag("cuda")]] Cuda : detail::cuda::Parts {
  static constexpr std::string_view name = "cuda";
  using Options = detail::cuda::Options;
};

}  // namespace gpux
