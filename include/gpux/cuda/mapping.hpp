// Device memory whose addresses are reserved first and backed later, so that a heap can grow in one piece.
#pragma once

#include <cstddef>
#include <span>

#include <cuda.h>

#include <gpux/core/backend/memory.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/handle.hpp>
#include <gpux/cuda/context.hpp>

namespace gpux::detail::cuda {

template <auto Function>
struct DestroyRange {
  const Context* context = nullptr;
  std::size_t bytes = 0;
  void operator()(CUdeviceptr begin) const { context->errors().unobserved(context->call(Function, begin, bytes)); }
};

using Addresses = Handle<CUdeviceptr, DestroyRange<&Driver::addresses_free>>;
using Mapping = Handle<CUdeviceptr, DestroyRange<&Driver::pages_unmap>>;

inline bool has_attribute(const Context& context, CUdevice_attribute attribute) {
  int value = 0;
  return context.driver().device_get_attribute(&value, attribute, context.device()) && value != 0;
}

/// A network card can reach them, as it can what `cuMemAlloc` gives.
inline CUmemAllocationProp device_pages(const Context& context) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = context.device();
  if (has_attribute(context, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED)) {
    properties.allocFlags.gpuDirectRDMACapable = 1;
  }
  return properties;
}

/// How many addresses to reserve at a time: twice the GPU's memory, or none if it cannot map pages of a slab's size.
inline std::size_t tract_bytes(const Context& context) {
  const CUmemAllocationProp properties = device_pages(context);
  std::size_t page = 0;
  std::size_t total = 0;
  const bool is_known = has_attribute(context, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) &&
                        context.call(&Driver::pages_get_size, &page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM) &&
                        context.call(&Driver::memory_get_total, &total, context.device());
  return is_known && page != 0 && slab_page % page == 0 ? round_up(2 * total, slab_page) : 0;
}

inline Expected<Addresses> reserve_addresses(const Context& context, std::size_t bytes) {
  CUdeviceptr begin{};
  GPUX_TRY(context.call(&Driver::addresses_reserve, &begin, bytes, slab_page, CUdeviceptr{}, 0ULL));
  return Addresses(begin, {&context, bytes});
}

inline Expected<Mapping> map_pages(const Context& context, std::span<std::byte> range) {
  const CUmemAllocationProp properties = device_pages(context);
  const CUdeviceptr begin = device_pointer(range.data());
  CUmemGenericAllocationHandle pages{};
  GPUX_TRY(context.call(&Driver::pages_create, &pages, range.size(), &properties, 0ULL));
  const Status mapped = context.call(&Driver::pages_map, begin, range.size(), std::size_t{0}, pages, 0ULL);
  context.errors().unobserved(context.call(&Driver::pages_release, pages));  // The mapping keeps them.
  GPUX_TRY(mapped);
  Mapping mapping(begin, {&context, range.size()});
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  GPUX_TRY(context.call(&Driver::pages_set_access, begin, range.size(), &access, std::size_t{1}));
  return mapping;
}

}  // namespace gpux::detail::cuda
