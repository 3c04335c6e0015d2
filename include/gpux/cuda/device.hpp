// One GPU, through its primary context.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include <cuda.h>

#include <gpux/core/commands.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/cuda/context.hpp>
#include <gpux/cuda/event.hpp>
#include <gpux/cuda/memory.hpp>
#include <gpux/cuda/module.hpp>
#include <gpux/cuda/stream.hpp>

namespace gpux::detail::cuda {

class Device {
 public:
  Device(std::unique_ptr<Context> context, DeviceInfo info) : context_(std::move(context)), info_(std::move(info)) {}

  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  [[nodiscard]] Status sync() const { return context_->call(&Driver::context_synchronize); }
  [[nodiscard]] Expected<Stream> create_stream(StreamOptions options) const {
    return Stream::create(*context_, options);
  }
  [[nodiscard]] Expected<Event> create_event(EventOptions options) const { return Event::create(*context_, options); }

  [[nodiscard]] Expected<Module> load(const std::string& text, const std::string& name) const {
    return Module::load(*context_, text, name, info_.limits.shared_bytes_per_block);
  }

  [[nodiscard]] Expected<MemoryInfo> memory() const {
    MemoryInfo memory;
    GPUX_TRY(context_->call(&Driver::memory_get_info, &memory.free, &memory.total));
    return memory;
  }

  [[nodiscard]] Expected<Memory> allocate(MemoryKind kind, std::size_t bytes) const {
    auto memory =
        kind == MemoryKind::device ? Memory::allocate(*context_, bytes) : Memory::allocate_pinned(*context_, bytes);
    if (memory) return memory;
    // The size is the only argument, so one that the driver calls invalid is too large.
    const Error& error = memory.error();
    if (error.code() != Errc::out_of_memory && error.code() != Errc::invalid_argument) return error;
    return Error(Errc::out_of_memory, concat(bytes, " bytes do not fit: ", error.message()), error.native_code());
  }

  [[nodiscard]] Expected<Memory> register_memory(std::span<std::byte> range, bool writable) const {
    return Memory::register_range(*context_, range, !writable && info_.supports(Feature::read_only_registered_memory));
  }

  // The GPU checks no bounds.
  static void range_born(const Memory&, std::span<std::byte>, bool) {}
  static void range_died(const Memory&, std::span<std::byte>) {}

  [[nodiscard]] bool may_reach(const std::byte* address) const {
    const CUdeviceptr pointer = device_pointer(address);
    return is_known_to_driver(context_->driver(), pointer) || is_known_to_driver(context_->driver(), pointer - 1);
  }

  [[nodiscard]] CUcontext native_handle() const { return context_->handle(); }

 private:
  std::unique_ptr<Context> context_;
  DeviceInfo info_;
};

}  // namespace gpux::detail::cuda
