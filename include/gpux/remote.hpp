// The backend that runs on the devices of `gpux serve` across a network, with the public templates.
#pragma once

#include <string_view>

#include <gpux/compile/compiler.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/fwd.hpp>
#include <gpux/platform.hpp>
#include <gpux/profile/make_profiler.hpp>
#include <gpux/remote/client/device.hpp>
#include <gpux/remote/client/platform.hpp>
#include <gpux/remote/options.hpp>

namespace gpux {

struct [[gnu::abi_tag("remote")]] Remote {
  static constexpr std::string_view name = "remote";
  using Options = RemoteOptions;
};

template <>
struct detail::Parts<Remote> {
  static constexpr bool release_waits = false;
  static constexpr bool is_distant = true;
  using Platform = remote::client::Platform;
  using Device = remote::client::Device;
  using Stream = remote::client::Stream;
  using Event = remote::client::Event;
  using Memory = remote::client::Memory;
  using Module = remote::client::Module;
  using Function = remote::client::Function;
  using Array = remote::client::Array;
  using Texture = remote::client::Texture;
  using Graph = remote::client::Graph;
};

}  // namespace gpux
