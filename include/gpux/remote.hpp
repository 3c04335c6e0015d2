// The backend that runs on the devices of `gpux serve` across a network, with the public templates.
#pragma once

#include <string_view>

#include <gpux/compile/compiler.hpp>
#include <gpux/fwd.hpp>
#include <gpux/platform.hpp>
#include <gpux/remote/client/device.hpp>
#include <gpux/remote/client/platform.hpp>
#include <gpux/remote/options.hpp>

namespace gpux {
namespace detail::remote {

/// What the public templates are made of.
struct Parts {
  static constexpr bool release_waits = false;
  static constexpr bool is_distant = true;
  using Platform = client::Platform;
  using Device = client::Device;
  using Stream = client::Stream;
  using Event = client::Event;
  using Memory = client::Memory;
  using Module = client::Module;
  using Function = client::Function;
  using Array = client::Array;
  using Texture = client::Texture;
  using Graph = client::Graph;
};

}  // namespace detail::remote

struct [[gnu::abi_tag("remote")]] Remote : detail::remote::Parts {
  static constexpr std::string_view name = "remote";
  using Options = detail::remote::Options;
};

}  // namespace gpux
