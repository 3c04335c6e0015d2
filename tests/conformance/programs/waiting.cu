// Threads, warps and blocks that wait for one another. No result depends on who comes first.
#include <cooperative_groups.h>
#include <cuda_awbarrier_primitives.h>
#include <cuda_pipeline_primitives.h>

namespace groups = cooperative_groups;

__device__ unsigned thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void contended_atomics(const unsigned* in, unsigned* out) {
  __shared__ unsigned bins[16];
  if (threadIdx.x < 16) bins[threadIdx.x] = 0;
  __syncthreads();
  const unsigned x = in[thread_number()];
  atomicAdd(bins + x % 16, x);
  atomicInc(out + 16, 99);
  atomicAdd(reinterpret_cast<float*>(out + 17), float(x % 64));
  for (unsigned seen = 0, old; (old = atomicCAS(out + 18, seen, seen + x)) != seen;) seen = old;
  __syncthreads();
  if (threadIdx.x < 16) atomicXor(out + threadIdx.x, bins[threadIdx.x]);
}

extern "C" __global__ void spin_lock(const unsigned* in, unsigned* out) {
  while (atomicCAS(out, 0, 1) != 0) {
  }
  __threadfence();
  volatile unsigned* total = out + 1;
  *total = *total + in[thread_number()];
  __threadfence();
  atomicExch(out, 0);
}

// The last thread goes first, so lanes and warps must each give way.
extern "C" __global__ void take_turns(const unsigned* in, unsigned* out) {
  __shared__ volatile unsigned turn, hash;
  if (threadIdx.x == 0) turn = blockDim.x - 1, hash = 0;
  __syncthreads();
  while (turn != threadIdx.x) __nanosleep(20);
  __threadfence_block();
  out[thread_number()] = hash = hash * 31 + in[thread_number()];
  __threadfence_block();
  turn = threadIdx.x - 1;
}

// Two warps fill a tile that two others drain.
extern "C" __global__ void named_barriers(const unsigned* in, unsigned* out) {
  __shared__ unsigned tile[64];
  unsigned sum = 0;
#pragma unroll 1
  for (unsigned round = 0; round < 4; ++round) {
    if (threadIdx.x < 64) {
      tile[threadIdx.x] = in[thread_number() + round * 64];
      asm volatile("bar.arrive 1, 128; bar.sync 2, 128;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 128;" ::: "memory");
      sum = sum * 3 + tile[127 - threadIdx.x];
      asm volatile("bar.arrive 2, 128;" ::: "memory");
    }
  }
  out[thread_number()] = sum + __syncthreads_count(sum % 2);
}

extern "C" __global__ void barrier_objects(const unsigned* in, unsigned* out) {
  __shared__ __mbarrier_t barrier;
  __shared__ unsigned tiles[2][96];
  if (threadIdx.x == 0) __mbarrier_init(&barrier, blockDim.x);
  __syncthreads();
  unsigned value = in[thread_number()];
#pragma unroll 1
  for (unsigned round = 0; round < 5; ++round) {
    tiles[round % 2][threadIdx.x] = value;
    const __mbarrier_token_t token = __mbarrier_arrive(&barrier);
    while (!__mbarrier_test_wait(&barrier, token)) {
    }
    value = value * 5 + tiles[round % 2][(threadIdx.x + 37) % blockDim.x];
  }
  out[thread_number()] = value;
}

extern "C" __global__ void copy_pipeline(const uint4* in, unsigned* out) {
  __shared__ uint4 stages[2][64];
  const auto fetch = [&](unsigned round) {
    __pipeline_memcpy_async(&stages[round % 2][threadIdx.x], in + thread_number() + round * 64, 16, 4);
    __pipeline_commit();
  };
  unsigned sum = 0;
  fetch(0);
#pragma unroll 1
  for (unsigned round = 0; round < 4; ++round) {
    fetch(round + 1);
    __pipeline_wait_prior(1);
    __syncthreads();
    const uint4 other = stages[round % 2][63 - threadIdx.x];
    sum = sum * 7 + other.x + (other.y ^ other.z) + other.w;
    __syncthreads();
  }
  __pipeline_wait_prior(0);
  out[thread_number()] = sum;
}

// A scan in one pass: each warp-sized block waits for the total of those that drew a ticket before it.
extern "C" __global__ void look_back(const unsigned* in, unsigned* out) {
  auto* totals = reinterpret_cast<volatile unsigned long long*>(out + 2);
  const unsigned tile = __shfl_sync(~0U, threadIdx.x == 0 ? atomicAdd(out, 1) : 0, 0);
  unsigned sum = in[tile * 32 + threadIdx.x];
  for (unsigned step = 1; step < 32; step *= 2) {
    const unsigned below = __shfl_up_sync(~0U, sum, step);
    if (threadIdx.x >= step) sum += below;
  }
  unsigned long long before = 0;
  if (threadIdx.x == 31) {
    while (tile > 0 && (before = totals[tile - 1]) == 0) {
    }
    totals[tile] = 1ULL << 32 | unsigned(before + sum);
  }
  out[256 + tile * 32 + threadIdx.x] = sum + __shfl_sync(~0U, unsigned(before), 31);
}

extern "C" __global__ void grid_sync(const unsigned* in, unsigned* out) {
  const groups::grid_group grid = groups::this_grid();
  const unsigned t = thread_number();
  const unsigned count = gridDim.x * blockDim.x;
  unsigned value = in[t];
#pragma unroll 1
  for (unsigned round = 0; round < 4; ++round) {
    out[round * count + t] = value;
    grid.sync();
    value = value * 3 + out[round * count + (t + 77) % count];
  }
}
