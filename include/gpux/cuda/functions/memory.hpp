// The driver's functions for memory; see driver.hpp.
#pragma once

#define GPUX_DETAIL_CUDA_MEMORY_FUNCTIONS(X)                    \
  X(memory_get_info, cuMemGetInfo, 3020)                        \
  X(memory_allocate, cuMemAlloc, 3020)                          \
  X(memory_free, cuMemFree, 3020)                               \
  X(pinned_allocate, cuMemHostAlloc, 2020)                      \
  X(pinned_free, cuMemFreeHost, 2000)                           \
  X(pinned_register, cuMemHostRegister, 6050)                   \
  X(pinned_unregister, cuMemHostUnregister, 4000)               \
  X(pinned_get_device_pointer, cuMemHostGetDevicePointer, 3020) \
  X(memory_get_total, cuDeviceTotalMem, 3020)                   \
  X(addresses_reserve, cuMemAddressReserve, 10020)              \
  X(addresses_free, cuMemAddressFree, 10020)                    \
  X(pages_get_size, cuMemGetAllocationGranularity, 10020)       \
  X(pages_create, cuMemCreate, 10020)                           \
  X(pages_release, cuMemRelease, 10020)                         \
  X(pages_map, cuMemMap, 10020)                                 \
  X(pages_unmap, cuMemUnmap, 10020)                             \
  X(pages_set_access, cuMemSetAccess, 10020)                    \
  X(managed_allocate, cuMemAllocManaged, 6000)                  \
  X(managed_advise, cuMemAdvise, 12020)                         \
  X(pool_allocate, cuMemAllocAsync, 11020)                      \
  X(pool_free, cuMemFreeAsync, 11020)                           \
  X(pool_get_current, cuDeviceGetMemPool, 11020)                \
  X(pool_get_attribute, cuMemPoolGetAttribute, 11020)           \
  X(pool_set_attribute, cuMemPoolSetAttribute, 11020)           \
  X(pool_trim, cuMemPoolTrimTo, 11020)                          \
  X(pointer_get_attributes, cuPointerGetAttributes, 7000)
