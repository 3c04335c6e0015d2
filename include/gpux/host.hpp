// The backend that runs PTX on CPU threads, with the public templates.
#pragma once

#include <string_view>

#include <gpux/compile/compiler.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/fwd.hpp>
#include <gpux/host/device.hpp>
#include <gpux/host/options.hpp>
#include <gpux/host/platform.hpp>
#include <gpux/platform.hpp>
#include <gpux/profile/make_profiler.hpp>
#include <gpux/runtime/instances.hpp>

namespace gpux {

struct [[gnu::abi_tag("host")]] Host {
  static constexpr std::string_view name = "host";
  using Options = HostOptions;
};

template <>
struct detail::Parts<Host> {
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

#ifdef GPUX_PRECOMPILED
namespace detail {
GPUX_DETAIL_RUNTIME_INSTANCES(extern template, Host);
}
#endif

}  // namespace gpux
