// The backend that runs PTX on CPU threads, with the public templates.
#pragma once

#include <string_view>

#include <gpux/compile/compiler.hpp>
#include <gpux/fwd.hpp>
#include <gpux/host/device.hpp>
#include <gpux/host/options.hpp>
#include <gpux/host/platform.hpp>
#include <gpux/platform.hpp>

namespace gpux {

struct [[gnu::abi_tag("host")]] Host {
  static constexpr std::string_view name = "host";
  using Options = detail::host::Options;

  // The rest is for the public templates.
  static constexpr bool release_waits = false;
  using Platform = detail::host::Platform;
  using Device = detail::host::Device;
  using Stream = detail::host::Stream;
  using Event = detail::host::Event;
  using Memory = detail::host::Memory;
  using Array = detail::host::Array;
  using Texture = detail::host::Texture;
  using Module = detail::host::Module;
  using Function = detail::host::Function;
  using Graph = detail::host::Graph;
};

}  // namespace gpux
