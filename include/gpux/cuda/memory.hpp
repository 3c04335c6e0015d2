// The CUDA backend's memory: the device's, pinned, and registered.
#pragma once

#include <cstddef>
#include <span>

#include <cuda.h>

#include <gpux/core/expected.hpp>
#include <gpux/cuda/context.hpp>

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
    Memory memory(range.data());
    memory.registered_ = decltype(registered_)(range.data(), {&context});
    CUdeviceptr pointer{};
    GPUX_TRY(context.call(&Driver::pinned_get_device_pointer, &pointer, range.data(), 0U));
    memory.address_ = address_of(pointer);
    return memory;
  }

  [[nodiscard]] std::byte* address() const { return address_; }
  [[nodiscard]] std::byte* copy_address() const { return copy_address_; }

 private:
  explicit Memory(std::byte* address) : address_(address), copy_address_(address) {}

  std::byte* address_;
  std::byte* copy_address_;
  // One of these is set.
  Owned<CUdeviceptr, &Driver::memory_free> device_;
  Owned<void*, &Driver::pinned_free> pinned_;
  Owned<void*, &Driver::pinned_unregister> registered_;
};

/// Whether the driver allocated or registered the byte at `address`.
inline bool is_known_to_driver(const Driver& driver, CUdeviceptr address) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0;
  void* result = &type;
  return driver.pointer_get_attributes.raw(1, &attribute, &result, address) == CUDA_SUCCESS && type != 0;
}

}  // namespace gpux::detail::cuda
