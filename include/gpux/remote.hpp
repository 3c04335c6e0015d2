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

struct [[gnu::abi_tag("remote")]] Remote {
  static constexpr std::string_view name = "remote";
  using Options = detail::remote::Options;

  // The rest is for the public templates.
  static constexpr bool release_waits = false;
  static constexpr bool is_distant = true;
  using Platform = detail::remote::client::Platform;
  using Device = detail::remote::client::Device;
  using Stream = detail::remote::client::Stream;
  using Event = detail::remote::client::Event;
  using Memory = detail::remote::client::Memory;
  using Module = detail::remote::client::Module;
  using Function = detail::remote::client::Function;
  using Array = detail::remote::client::Array;
  using Texture = detail::remote::client::Texture;
  using Graph = detail::remote::client::Graph;
};

}  // namespace gpux
