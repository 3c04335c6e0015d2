// Asks the driver what an address is, and advises it on managed memory.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include <cuda.h>

#include <gpux/core/expected.hpp>
#include <gpux/core/memory_options.hpp>
#include <gpux/core/message.hpp>
#include <gpux/cuda/context.hpp>

namespace gpux::detail::cuda {

inline Expected<AddressInfo> locate(const Context& context, const std::byte* address) {
  unsigned type = 0;
  unsigned is_managed = 0;
  int ordinal = -1;
  CUdeviceptr begin = 0;
  std::size_t bytes = 0;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                        CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, attributes.size()> results{&type, &is_managed, &ordinal, &begin, &bytes};
  GPUX_TRY(context.call(&Driver::pointer_get_attributes, static_cast<unsigned>(attributes.size()), attributes.data(),
                        results.data(), device_pointer(address)));
  if (is_managed != 0) return AddressInfo{AddressKind::managed, address_of(begin), bytes};
  if (type == CU_MEMORYTYPE_HOST) return AddressInfo{AddressKind::pinned, address_of(begin), bytes};
  if (type != CU_MEMORYTYPE_DEVICE || ordinal != context.device()) return AddressInfo{};
  return AddressInfo{AddressKind::device, address_of(begin), bytes};
}

/// Where the host finds the pinned memory that kernels find at `address`. The two may differ if it was registered.
inline Expected<std::byte*> host_address(const Context& context, const std::byte* address) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_HOST_POINTER;
  std::byte* found = nullptr;
  auto* result = static_cast<void*>(&found);
  GPUX_TRY(context.call(&Driver::pointer_get_attributes, 1U, &attribute, &result, device_pointer(address)));
  if (found == nullptr) return failure(Errc::invalid_argument, "the memory is no longer pinned");
  return found;
}

inline Status advise(const Context& context, std::span<std::byte> range, Advice advice) {
  CUmemLocation device{};
  device.type = CU_MEM_LOCATION_TYPE_DEVICE;
  device.id = context.device();
  CUmemLocation host{};
  host.type = CU_MEM_LOCATION_TYPE_HOST;
  const auto give = [&](CUmem_advise native, CUmemLocation location) {
    return context.call(&Driver::managed_advise, device_pointer(range.data()), range.size(), native, location);
  };
  switch (advice) {
    case Advice::read_mostly: return give(CU_MEM_ADVISE_SET_READ_MOSTLY, device);
    case Advice::prefer_device: return give(CU_MEM_ADVISE_SET_PREFERRED_LOCATION, device);
    case Advice::prefer_host: return give(CU_MEM_ADVISE_SET_PREFERRED_LOCATION, host);
    case Advice::accessed_by_device: return give(CU_MEM_ADVISE_SET_ACCESSED_BY, device);
    case Advice::accessed_by_host: return give(CU_MEM_ADVISE_SET_ACCESSED_BY, host);
    case Advice::none: break;
  }
  GPUX_TRY(give(CU_MEM_ADVISE_UNSET_READ_MOSTLY, device));
  GPUX_TRY(give(CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION, device));
  GPUX_TRY(give(CU_MEM_ADVISE_UNSET_ACCESSED_BY, device));
  return give(CU_MEM_ADVISE_UNSET_ACCESSED_BY, host);
}

}  // namespace gpux::detail::cuda
