// Checks a launch and gives it to a stream, without allocating.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <gpux/core/backend/parts.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/launch.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/scratch.hpp>
#include <gpux/runtime/arguments.hpp>
#include <gpux/runtime/launch_shape.hpp>
#include <gpux/runtime/program_state.hpp>
#include <gpux/runtime/recorder.hpp>
#include <gpux/runtime/stream_state.hpp>

namespace gpux::detail {

inline constexpr std::string_view launch_of = "launch of ";

template <class B>
[[gnu::noinline]] Status check_pointer(DeviceState<B>& device, const ArgumentView& argument) {
  const std::byte* pointer = nullptr;
  std::memcpy(static_cast<void*>(&pointer), argument.value, sizeof pointer);
  if (pointer == nullptr || device.backend.may_reach(pointer)) return {};
  return failure(Errc::argument_mismatch, "it is a host pointer, or points into no live buffer of this device; upload ",
                 Distant<B> ? "the data" : "or register the data");
}

/// The argument is an address, and any span has been checked.
template <class B>
Status check_distant(DeviceState<B>& device, const ArgumentView& argument) {
  if (argument.range) {
    if (argument.range.origin().kind == MemoryKind::device) return {};
  } else {
    const std::byte* pointer = nullptr;
    std::memcpy(static_cast<void*>(&pointer), argument.value, sizeof pointer);
    GPUX_TRY(const AddressInfo found, device.backend.locate(pointer));
    if (found.kind != AddressKind::pinned) return check_pointer(device, argument);
  }
  return failure(Errc::unsupported, "a kernel on a server cannot reach this process's memory; copy it to a buffer");
}

template <class B>
Status check_address(DeviceState<B>& device, const ArgumentView& argument) {
  if constexpr (Distant<B>) {
    if (argument.range) GPUX_TRY(argument.range.check(&device));
    return check_distant(device, argument);
  } else {
    return argument.range ? argument.range.check(&device) : check_pointer(device, argument);
  }
}

/// `argument` counts from 1; 0 is for the launch as a whole.
[[gnu::cold, gnu::noinline]] inline Error refused_launch(const Error& error, const KernelInfo& kernel,
                                                         std::size_t argument = 0) {
  return in_context(error, launch_of, to_string(kernel), argument == 0 ? "" : concat(": argument ", argument));
}

template <class B>
Status check_arguments(DeviceState<B>& device, const KernelInfo& kernel, std::span<const ArgumentView> arguments) {
  if (arguments.size() != kernel.parameters.size()) return count_mismatch(launch_of, kernel, arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ArgumentView& argument = arguments[i];
    if (!fits(argument.type, kernel.parameters[i])) return argument_mismatch(launch_of, kernel, i, argument.type);
    if (!argument.type.is_address) continue;
    const Status usable = check_address(device, argument);
    if (!usable) return refused_launch(usable.error(), kernel, i + 1);
  }
  return {};
}

template <class B>
Status check_launch(DeviceState<B>& device, const KernelState<B>* kernel, const Launch& shape,
                    std::span<const ArgumentView> arguments) {
  if (kernel == nullptr) return empty_object("launch", "kernel");
  GPUX_TRY(device.admit("launch"));
  if (kernel->device != &device) return foreign_object("launch", "kernel");
  GPUX_TRY(check_arguments(device, *kernel->info, arguments));
  if (const Status valid = check_shape(*kernel, shape); !valid) return refused_launch(valid.error(), *kernel->info);
  return {};
}

template <class B>
command::Launch<raw::Function<B>> launch_command(const KernelState<B>& kernel, const Launch& shape,
                                                 std::span<const void* const> arguments) {
  return {.function = &kernel.function,
          .kernel = kernel.info,
          .grid = narrow(shape.grid),
          .block = narrow(shape.block),
          .shared_bytes = static_cast<std::uint32_t>(shape.shared_bytes),
          .cooperative = shape.cooperative,
          .arguments = arguments};
}

/// Nothing if the capture has ended.
template <class B>
[[gnu::cold, gnu::noinline]] std::optional<Status> capture_launch(StreamState<B>& stream,
                                                                  const LaunchRequest<B>& request) {
  const auto recorder = stream.recorder();
  return recorder ? std::optional(recorder->launch(request)) : std::nullopt;
}

/// Flattened, because the driver's own code leaves little of ours in the processor's caches: a call costs more here.
template <class B>
[[gnu::flatten]] Status enqueue_launch(StreamState<B>* stream, const std::shared_ptr<const KernelState<B>>& kernel,
                                       const Launch& shape, std::span<const ArgumentView> arguments) {
  if (stream == nullptr) return empty_object("launch", "stream");
  if (stream->capture.is_set()) [[unlikely]] {
    if (auto captured = capture_launch(*stream, {kernel, shape, arguments})) return *std::move(captured);
  }
  GPUX_TRY(check_launch(*stream->device, kernel.get(), shape, arguments));
  if (volume(shape.grid) == 0) return {};
  GPUX_TRY(stream->device->tripwires.launch.pass());

  constexpr std::size_t usual_count = 256;
  Scratch<const void*, usual_count> addresses(arguments.size());
  std::ranges::transform(arguments, addresses.span().begin(), &ArgumentView::value);
  return stream->submit("launch", launch_command(*kernel, shape, addresses.span()));
}

}  // namespace gpux::detail
