// The driver's functions for streams, events and copies; see driver.hpp.
#pragma once

#include <cuda.h>

#if CUDA_VERSION >= 12080
#define GPUX_DETAIL_CUDA_COPY_BATCH(X) X(copy_batch, cuMemcpyBatchAsync, 12080)
#else
#define GPUX_DETAIL_CUDA_COPY_BATCH(X)
#endif

#define GPUX_DETAIL_CUDA_STREAM_FUNCTIONS(X)                         \
  GPUX_DETAIL_CUDA_COPY_BATCH(X)                                     \
  X(copy, cuMemcpyAsync, 4000)                                       \
  X(copy_peer, cuMemcpyPeerAsync, 4000)                              \
  X(copy_rows, cuMemcpy3DAsync, 3020)                                \
  X(prefetch, cuMemPrefetchAsync, 8000)                              \
  X(set_rows_8, cuMemsetD2D8Async, 3020)                             \
  X(set_rows_16, cuMemsetD2D16Async, 3020)                           \
  X(set_rows_32, cuMemsetD2D32Async, 3020)                           \
  X(set_8, cuMemsetD8Async, 3020)                                    \
  X(set_16, cuMemsetD16Async, 3020)                                  \
  X(set_32, cuMemsetD32Async, 3020)                                  \
  X(stream_create, cuStreamCreateWithPriority, 5050)                 \
  X(stream_destroy, cuStreamDestroy, 4000)                           \
  X(stream_synchronize, cuStreamSynchronize, 2000)                   \
  X(stream_query, cuStreamQuery, 2000)                               \
  X(stream_wait_event, cuStreamWaitEvent, 3020)                      \
  X(stream_add_callback, cuStreamAddCallback, 5000)                  \
  X(stream_is_capturing, cuStreamIsCapturing, 10000)                 \
  X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, 10010) \
  X(event_create, cuEventCreate, 2000)                               \
  X(event_destroy, cuEventDestroy, 4000)                             \
  X(event_record, cuEventRecord, 2000)                               \
  X(event_query, cuEventQuery, 2000)                                 \
  X(event_synchronize, cuEventSynchronize, 2000)                     \
  X(event_elapsed_time, cuEventElapsedTime, 2000)                    \
  X(launch, cuLaunchKernel, 4000)                                    \
  X(launch_cooperative, cuLaunchCooperativeKernel, 9000)
