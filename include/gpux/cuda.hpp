// The backend that runs on NVIDIA GPUs through the driver, with the public templates.
#pragma once

#include <string_view>

#include <gpux/cuda/device.hpp>
#include <gpux/cuda/platform.hpp>
#include <gpux/fwd.hpp>
#include <gpux/platform.hpp>

namespace gpux {

struct [[gnu::abi_tag("cuda")]] Cuda {
  static constexpr std::string_view name = "cuda";
  using Options = detail::cuda::Options;

  // The rest is for the public templates.
  static constexpr bool release_waits = true;
  using Platform = detail::cuda::Platform;
  using Device = detail::cuda::Device;
  using Stream = detail::cuda::Stream;
  using Event = detail::cuda::Event;
  using Memory = detail::cuda::Memory;
  using Array = detail::cuda::Array;
  using Texture = detail::cuda::Texture;
  using Module = detail::cuda::Module;
  using Function = detail::cuda::Function;
  using Graph = detail::cuda::Graph;
};

}  // namespace gpux
