// The functions of runtime/ behind which most of its code lies, for a library to hold. None may be inline: a compiler
// instantiates an inline function, and all that it calls, even where it is told of an instance elsewhere.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include <gpux/core/stream_options.hpp>
#include <gpux/runtime/allocation.hpp>
#include <gpux/runtime/launcher.hpp>
#include <gpux/runtime/platform_state.hpp>
#include <gpux/runtime/program_state.hpp>
#include <gpux/runtime/stream_state.hpp>
#include <gpux/runtime/transfer.hpp>

/// In namespace `gpux::detail`. `INSTANCE` is `template` in the library, and `extern template` in its users.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are keywords and a type
#define GPUX_DETAIL_RUNTIME_INSTANCES(INSTANCE, B)                                                             \
  INSTANCE Expected<std::shared_ptr<PlatformState<B>>> PlatformState<B>::open(const B::Options&);              \
  INSTANCE Expected<DeviceOwner<B>> PlatformState<B>::device(int);                                             \
  INSTANCE Status DeviceState<B>::finish_work();                                                               \
  INSTANCE Expected<std::shared_ptr<StreamState<B>>> make_stream(const DeviceOwner<B>&, StreamOptions);        \
  INSTANCE Expected<std::shared_ptr<EventState<B>>> make_event(const DeviceOwner<B>&, EventOptions);           \
  INSTANCE Status StreamState<B>::sync(std::string_view);                                                      \
  INSTANCE Expected<std::shared_ptr<ProgramState<B>>> ProgramState<B>::load(                                   \
      const DeviceOwner<B>&, std::string_view, std::span<const Source>, const BuildOptions&);                  \
  INSTANCE Expected<const KernelState<B>*> ProgramState<B>::kernel(std::string_view);                          \
  INSTANCE Expected<Allocator<B>::Shared> Allocator<B>::allocate(Elements, Placement) const;                   \
  INSTANCE Status enqueue_copy(StreamState<B>&, const Endpoint&, const Endpoint&, std::size_t);                \
  INSTANCE Status enqueue_fill(StreamState<B>&, const ExtentUse&, std::span<const std::byte>);                 \
  INSTANCE Status enqueue_launch(StreamState<B>*, const std::shared_ptr<const KernelState<B>>&, const Launch&, \
                                 std::span<const ArgumentView>)
// NOLINTEND(bugprone-macro-parentheses)
