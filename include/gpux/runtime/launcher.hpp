// Checks a launch, packs its arguments and gives it to a stream, all without allocating.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/launch.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/scratch.hpp>
#include <gpux/runtime/arguments.hpp>
#include <gpux/runtime/launch_shape.hpp>
#include <gpux/runtime/program_state.hpp>
#include <gpux/runtime/stream_state.hpp>

namespace gpux::detail {

inline constexpr std::string_view launch_of = "launch of ";

/// All that a kernel could take before CUDA 12.1.
inline constexpr std::size_t usual_parameter_bytes = 4096;

/// The size of a kernel's parameters, which ends with the last one's bytes and not with padding.
inline std::size_t packed_size(const KernelInfo& kernel) {
  return kernel.parameters.empty() ? 0 : kernel.parameters.back().offset + kernel.parameters.back().size;
}

template <class B>
Status check_address(DeviceState<B>& device, const ArgumentView& argument) {
  if (argument.range) return argument.range.check(&device);
  if (argument.value == nullptr || device.backend.may_reach(static_cast<const std::byte*>(argument.value))) return {};
  return failure(Errc::argument_mismatch,
                 "it is a host pointer, or points into no live buffer of this device; upload or register the data");
}

template <class B>
Status check_arguments(DeviceState<B>& device, const KernelInfo& kernel, std::span<const ArgumentView> arguments) {
  GPUX_TRY(check_argument_count(launch_of, kernel, arguments.size()));
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ArgumentView& argument = arguments[i];
    if (!fits(argument.type, kernel.parameters[i])) return argument_mismatch(launch_of, kernel, i, argument.type);
    if (!argument.type.is_address) continue;
    if (const Status usable = check_address(device, argument); !usable) {
      return in_context(usable.error(), launch_of, to_string(kernel), ": argument ", i + 1);
    }
  }
  return {};
}

inline void pack(const KernelInfo& kernel, std::span<const ArgumentView> arguments, std::span<std::byte> packed) {
  std::ranges::fill(packed, std::byte{});
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ArgumentView& argument = arguments[i];
    const void* bytes = argument.type.is_address ? static_cast<const void*>(&argument.value) : argument.value;
    std::copy_n(static_cast<const std::byte*>(bytes), argument.type.size, packed.data() + kernel.parameters[i].offset);
  }
}

template <class B>
Status enqueue_launch(StreamState<B>* stream, const KernelState<B>* kernel, const Launch& shape,
                      std::span<const ArgumentView> arguments) {
  if (stream == nullptr) return empty_object("launch", "stream");
  if (kernel == nullptr) return empty_object("launch", "kernel");
  DeviceState<B>& device = *stream->device;
  GPUX_TRY(device.admit("launch"));
  if (kernel->device != &device) return foreign_object("launch", "kernel");
  const KernelInfo& info = *kernel->info;
  GPUX_TRY(check_arguments(device, info, arguments));
  if (const Status valid = check_shape(*kernel, shape); !valid) {
    return in_context(valid.error(), launch_of, to_string(info));
  }
  if (volume(shape.grid) == 0) return {};

  Scratch<std::byte, usual_parameter_bytes> packed(packed_size(info));
  pack(info, arguments, packed.span());
  return stream->submit("launch", command::Launch<typename B::Function>{
                                      .function = &kernel->function,
                                      .kernel = &info,
                                      .grid = narrow(shape.grid),
                                      .block = narrow(shape.block),
                                      .shared_bytes = static_cast<std::uint32_t>(shape.shared_bytes),
                                      .cooperative = shape.cooperative,
                                      .parameters = packed.span(),
                                  });
}

}  // namespace gpux::detail
