// The driver's functions for devices and contexts; see driver.hpp.
#pragma once

#define GPUX_DETAIL_CUDA_CONTEXT_FUNCTIONS(X)          \
  X(init, cuInit, 2000)                                \
  X(device_get_count, cuDeviceGetCount, 2000)          \
  X(device_get, cuDeviceGet, 2000)                     \
  X(device_get_name, cuDeviceGetName, 2000)            \
  X(device_get_attribute, cuDeviceGetAttribute, 2000)  \
  X(context_retain, cuDevicePrimaryCtxRetain, 7000)    \
  X(context_release, cuDevicePrimaryCtxRelease, 11000) \
  X(context_push, cuCtxPushCurrent, 4000)              \
  X(context_pop, cuCtxPopCurrent, 4000)                \
  X(context_synchronize, cuCtxSynchronize, 2000)       \
  X(context_of_stream, cuStreamGetCtx, 9020)           \
  X(priority_of_stream, cuStreamGetPriority, 5050)     \
  X(context_get_priority_range, cuCtxGetStreamPriorityRange, 5050)
