// One GPU, through its primary context.
#pragma once

#include <cstddef>
#include <memory>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <cuda.h>

#include <gpux/core/backend/memory.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/stream_options.hpp>
#include <gpux/cuda/addresses.hpp>
#include <gpux/cuda/context.hpp>
#include <gpux/cuda/driver_pool.hpp>
#include <gpux/cuda/event.hpp>
#include <gpux/cuda/graph.hpp>
#include <gpux/cuda/memory.hpp>
#include <gpux/cuda/module.hpp>
#include <gpux/cuda/nvtx.hpp>
#include <gpux/cuda/steering.hpp>
#include <gpux/cuda/stream.hpp>
#include <gpux/cuda/texture.hpp>

namespace gpux::detail::cuda {

class Device {
 public:
  Device(std::unique_ptr<Context> context, DeviceInfo info) : context_(std::move(context)), info_(std::move(info)) {}

  [[nodiscard]] const DeviceInfo& info() const { return info_; }

  [[nodiscard]] Status sync() const {
    const std::shared_lock lock(capture_mutex());
    return context_->call(&Driver::context_synchronize);
  }

  [[nodiscard]] Expected<Stream> create_stream(StreamOptions options) const {
    return Stream::create(*context_, options);
  }
  [[nodiscard]] Expected<Event> create_event(EventOptions options) const { return Event::create(*context_, options); }

  [[nodiscard]] static Range open_range(std::string_view name) { return start_range(name); }

  [[nodiscard]] Status ignore_captures() const {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    return context_->call(&Driver::exchange_capture_mode, &mode);
  }

  [[nodiscard]] Expected<AdoptedStream<Stream>> adopt_stream(CUstream stream, AdoptOptions options) const {
    if (stream == CU_STREAM_PER_THREAD) {
      return failure(Errc::invalid_argument, "the per-thread default stream is another on each thread; create one");
    }
    if (stream == nullptr) stream = CU_STREAM_LEGACY;
    CUcontext its_context{};
    GPUX_TRY(context_->call(&Driver::context_of_stream, stream, &its_context));
    if (its_context != context_->handle()) {
      return failure(Errc::invalid_argument, "the stream is not of this device's primary context");
    }
    int priority = 0;
    GPUX_TRY(context_->call(&Driver::priority_of_stream, stream, &priority));
    const bool owns = options.take_ownership && stream != CU_STREAM_LEGACY;
    return AdoptedStream<Stream>{Stream::adopt(*context_, stream, owns), priority};
  }

  [[nodiscard]] Expected<Event> adopt_event(CUevent event, AdoptOptions options) const {
    if (event == nullptr) return failure(Errc::invalid_argument, "the event is null");
    return Event(*context_, event, options.take_ownership);
  }

  [[nodiscard]] Expected<Module> load(const ModuleCode& code) const {
    return Module::load(*context_, code, info_.limits.shared_bytes_per_block);
  }

  [[nodiscard]] Expected<Graph> instantiate(const Plan& plan) const {
    return Graph::instantiate(*context_, *steering_, plan);
  }

  [[nodiscard]] Expected<Array> create_array(const TexelLayout& layout) const {
    return Array::create(*context_, layout);
  }
  [[nodiscard]] Expected<Texture> create_texture(const TextureDescription& description) const {
    return Texture::create(*context_, description);
  }

  [[nodiscard]] Expected<MemoryInfo> memory() const {
    MemoryInfo memory;
    GPUX_TRY(context_->call(&Driver::memory_get_info, &memory.free, &memory.total));
    return memory;
  }

  [[nodiscard]] Expected<Memory> allocate(MemoryKind kind, std::size_t bytes) const {
    switch (kind) {
      case MemoryKind::pinned: return as_out_of_memory(Memory::allocate_pinned(*context_, bytes), bytes);
      case MemoryKind::managed: return as_out_of_memory(Memory::allocate_managed(*context_, bytes), bytes);
      default: return as_out_of_memory(Memory::allocate(*context_, bytes), bytes);
    }
  }

  [[nodiscard]] Expected<Memory> reserve_addresses(std::size_t bytes) const {
    return Memory::reserve(*context_, bytes);
  }

  [[nodiscard]] Expected<Memory> back_addresses(const Memory&, std::span<std::byte> range) const {
    return Memory::map(*context_, range);
  }

  [[nodiscard]] Pooling pooling() const { return {.tract_bytes = tract_bytes(*context_)}; }
  [[nodiscard]] const DriverPool& driver_pool() const { return *driver_pool_; }

  [[nodiscard]] Expected<Memory> register_memory(std::span<std::byte> range, bool writable) const {
    return Memory::register_range(*context_, range, !writable && info_.supports(Feature::read_only_registered_memory));
  }

  [[nodiscard]] Expected<Memory> adopt_memory(std::span<std::byte> range) const {
    GPUX_TRY(const AddressInfo first, locate(range.data()));
    if (first.kind == AddressKind::unknown) {
      return failure(Errc::invalid_argument,
                     "the pointer is not into this device's, pinned or managed memory; upload or register the data");
    }
    GPUX_TRY(const AddressInfo last, locate(&range.back()));
    if (last != first) {
      return failure(Errc::invalid_argument, counted(range.size(), "byte"), " there reach past the end of a ",
                     first.bytes, "-byte allocation");
    }
    return Memory::view(*context_, range.data(), first.kind == AddressKind::pinned);
  }

  [[nodiscard]] Expected<AddressInfo> locate(const std::byte* address) const {
    return cuda::locate(*context_, address);
  }

  [[nodiscard]] Status advise(std::span<std::byte> range, Advice advice) const {
    return cuda::advise(*context_, range, advice);
  }

  // The GPU checks no bounds.
  static void range_born(const Memory&, std::span<std::byte>, bool) {}
  static void range_died(const Memory&, std::span<std::byte>) {}

  [[nodiscard]] bool may_reach(const std::byte* address) const {
    const CUdeviceptr pointer = device_pointer(address);
    return is_known_to_driver(*context_, pointer) || is_known_to_driver(*context_, pointer - 1);
  }

  [[nodiscard]] CUcontext native_handle() const { return context_->handle(); }

 private:
  std::unique_ptr<Context> context_;
  DeviceInfo info_;
  std::unique_ptr<DriverPool> driver_pool_ = std::make_unique<DriverPool>(*context_);
  std::unique_ptr<Steering> steering_ = std::make_unique<Steering>(*context_);
};

}  // namespace gpux::detail::cuda
