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
namespace detail::host {

/// What the public templates are made of.
struct Parts {
  static constexpr bool release_waits = false;
  using Platform = host::Platform;
  using Device = host::Device;
  using Stream = host::Stream;
  using Event = host::Event;
  using Memory = host::Memory;
  using Array = host::Array;
  using Texture = host::Texture;
  using Module = host::Module;
  using Function = host::Function;
  using Graph = host::Graph;
};

}  // namespace detail::host

struct [[gnu::abi_tag("host")]] Host : detail::host::Parts {
  static constexpr std::string_view name = "host";
  using Options = detail::host::Options;
};

}  // namespace gpux
