// The CUDA backend's memory: the device's, pinned, registered, managed and adopted.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include <cuda.h>

#include <gpux/core/expected.hpp>
#include <gpux/core/handle.hpp>
#include <gpux/core/message.hpp>
#include <gpux/cuda/context.hpp>
#include <gpux/cuda/mapping.hpp>

namespace gpux::detail::cuda {

class Memory {
 public:
  static Expected<Memory> allocate(const Context& context, std::size_t bytes) {
    CUdeviceptr pointer{};
    GPUX_TRY(context.call(&Driver::memory_allocate, &pointer, bytes));
    Memory memory(address_of(pointer));
    memory.device_ = decltype(device_)(pointer, {&context});
    return memory;
  }

  static Expected<Memory> allocate_managed(const Context& context, std::size_t bytes) {
    CUdeviceptr pointer{};
    GPUX_TRY(context.call(&Driver::managed_allocate, &pointer, bytes, unsigned{CU_MEM_ATTACH_GLOBAL}));
    Memory memory(address_of(pointer));
    memory.device_ = decltype(device_)(pointer, {&context});
    return memory;
  }

  /// From the driver's pool, in the order of `stream`, which must outlive the result.
  static Expected<Memory> allocate_on(const Context& context, CUstream stream, std::size_t bytes) {
    CUdeviceptr pointer{};
    GPUX_TRY(context.call(&Driver::pool_allocate, &pointer, bytes, stream));
    Memory memory(address_of(pointer));
    memory.pooled_ = decltype(pooled_)(pointer, {&context, stream});
    return memory;
  }

  static Expected<Memory> allocate_pinned(const Context& context, std::size_t bytes) {
    void* address = nullptr;
    GPUX_TRY(context.call(&Driver::pinned_allocate, &address, bytes, unsigned{CU_MEMHOSTALLOC_DEVICEMAP}));
    Memory memory(static_cast<std::byte*>(address));
    memory.pinned_ = decltype(pinned_)(address, {&context});
    return memory;
  }

  static Expected<Memory> register_range(const Context& context, std::span<std::byte> range, bool read_only) {
    const unsigned flags = CU_MEMHOSTREGISTER_DEVICEMAP | (read_only ? CU_MEMHOSTREGISTER_READ_ONLY : 0U);
    GPUX_TRY(context.call(&Driver::pinned_register, range.data(), range.size(), flags));
    decltype(registered_) registration(range.data(), {&context});
    GPUX_TRY(Memory memory, view(context, range.data(), true));
    memory.registered_ = std::move(registration);
    return memory;
  }

  static Expected<Memory> reserve(const Context& context, std::size_t bytes) {
    GPUX_TRY(Addresses addresses, reserve_addresses(context, bytes));
    Memory memory(address_of(addresses.get()));
    memory.addresses_ = std::move(addresses);
    return memory;
  }

  static Expected<Memory> map(const Context& context, std::span<std::byte> range) {
    Memory memory(range.data());
    GPUX_TRY(memory.mapping_, map_pages(context, range));
    return memory;
  }

  /// Owns nothing.
  static Expected<Memory> view(const Context& context, std::byte* address, bool is_pinned) {
    Memory memory(address);
    if (!is_pinned) return memory;
    CUdeviceptr pointer{};
    GPUX_TRY(context.call(&Driver::pinned_get_device_pointer, &pointer, address, 0U));
    memory.address_ = address_of(pointer);
    return memory;
  }

  [[nodiscard]] std::byte* address() const { return address_; }
  [[nodiscard]] std::byte* copy_address() const { return copy_address_; }

 private:
  struct FreeOn {
    const Context* context;
    CUstream stream;
    void operator()(CUdeviceptr pointer) const {
      context->errors().unobserved(context->call(&Driver::pool_free, pointer, stream));
    }
  };

  explicit Memory(std::byte* address) : address_(address), copy_address_(address) {}

  std::byte* address_;
  std::byte* copy_address_;
  // At most one of these is set.
  Owned<CUdeviceptr, &Driver::memory_free> device_;
  Owned<void*, &Driver::pinned_free> pinned_;
  Owned<void*, &Driver::pinned_unregister> registered_;
  Handle<CUdeviceptr, FreeOn> pooled_;
  Addresses addresses_;
  Mapping mapping_;
};

/// The size is an allocation's only argument, so one that the driver calls invalid is too large.
inline Expected<Memory> as_out_of_memory(Expected<Memory> memory, std::size_t bytes) {
  if (memory) return memory;
  const Error& error = memory.error();
  if (error.code() != Errc::out_of_memory && error.code() != Errc::invalid_argument) return error;
  return Error(Errc::out_of_memory, concat(bytes, " bytes do not fit: ", error.message()), error.native_code());
}

/// Whether the driver allocated or registered the byte at `address`.
inline bool is_known_to_driver(const Context& context, CUdeviceptr address) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0;
  void* result = &type;
  // As a rule it needs no current context.
  const bool is_answered =
      context.driver().pointer_get_attributes.raw(1, &attribute, &result, address) == CUDA_SUCCESS ||
      context.call(&Driver::pointer_get_attributes, 1U, &attribute, &result, address);
  return is_answered && type != 0;
}

}  // namespace gpux::detail::cuda
