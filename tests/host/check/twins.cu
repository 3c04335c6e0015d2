// Kernels that are correct unless `bug` is set, for 4 blocks of 64 threads. `in` counts from 0, `zeros` holds zeros,
// and nothing has written `out`. Each has 1,024 elements.
#include <cstdio>

#include <cuda_pipeline.h>

#define TWIN(name) extern "C" __global__ void name(const int* in, int* zeros, int* out, int bug)

namespace {

__device__ unsigned thread() { return threadIdx.x; }
__device__ unsigned element() { return blockIdx.x * 64 + threadIdx.x; }

__device__ __noinline__ void fill(int* values, int count) {
#pragma unroll 1
  for (int i = 0; i < count; ++i) values[i] = i;
}

__device__ __noinline__ int sum(const int* values, int count) {
  return count == 0 ? 0 : values[count - 1] ^ 3 * sum(values, count - 1);
}

template <class T>
__device__ __noinline__ void assign(T* to, const T* from) {
  *to = *from;
}

}  // namespace

TWIN(barrier) {
  __shared__ int tile[64];
  tile[thread()] = in[element()];
  if (!bug) __syncthreads();
  out[element()] = tile[thread() ^ 32];
}

TWIN(barrier_before_reuse) {
  __shared__ int shared;
  for (int round = 0; round < 2; ++round) {
    if (thread() == 0) shared = in[round];
    __syncthreads();
    out[element()] = shared;
    if (!bug) __syncthreads();
  }
}

TWIN(syncwarp) {
  __shared__ int tile[64];
  tile[thread()] = in[element()];
  __syncwarp(bug ? 0xFFFFU << (thread() & 16) : ~0U);
  out[element()] = tile[thread() ^ 16];
}

TWIN(named_barrier) {
  __shared__ int tile[32];
  if (thread() < 32) {
    if (!bug) tile[thread()] = in[thread()];
    asm volatile("bar.arrive 1, 64;" ::: "memory");
    if (bug) tile[thread()] = in[thread()];
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[element()] = tile[thread() - 32];
  }
}

TWIN(bytes) { reinterpret_cast<unsigned char*>(out)[bug && element() == 7 ? 6 : element()] = element(); }

TWIN(equal_stores) {
  out[0] = bug ? blockIdx.x : 7;
  zeros[element()] = out[in[0]];
}

TWIN(equal_stores_then_read) {
  __shared__ int shared[2];
  if (thread() < 32 || !bug) shared[in[0]] = in[9];
  out[element()] = shared[in[1] - 1];
}

__device__ void reduce_in_last_block(const int* in, int* zeros, int* out, int fence) {
  __shared__ bool is_last;
  if (thread() == 0) {
    out[blockIdx.x] = in[blockIdx.x];
    if (fence == 1) __threadfence_block();
    if (fence == 2) __threadfence();
    is_last = atomicAdd(zeros, 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && thread() < gridDim.x) atomicAdd(&zeros[1], out[thread()]);
  if (is_last && thread() == 0) zeros[0] = 0;
}

TWIN(fence) { reduce_in_last_block(in, zeros, out, bug ? 0 : 2); }
TWIN(fence_scope) { reduce_in_last_block(in, zeros, out, bug ? 1 : 2); }
TWIN(atomic_scope) { bug ? atomicAdd_block(zeros, 1) : atomicAdd(zeros, 1); }

TWIN(lock) {
  if (thread() % 16 != 0) return;
  while (atomicCAS(zeros, 0, 1) != 0) continue;
  __threadfence();
  zeros[1] += 1;
  if (!bug) __threadfence();
  atomicExch(zeros, 0);
}

TWIN(volatile_flag) {
  volatile int* turn = zeros;
  if (thread() == 0) {
    while (*turn != gridDim.x - 1 - blockIdx.x) continue;
  }
  __syncthreads();
  zeros[1 + thread()] += 1;
  __threadfence();
  if (!bug) __syncthreads();
  if (thread() == 0) *turn = gridDim.x - blockIdx.x;
}

TWIN(volatile_warp_sum) {
  __shared__ int tile[64];
  tile[thread()] = in[element()];
  if (!bug) __syncthreads();
  volatile int* sums = tile;
  for (int step = 32; step > 0 && thread() < 32; step /= 2) sums[thread()] += sums[thread() + step];
  if (thread() == 0) out[blockIdx.x] = tile[0];
}

TWIN(compare_and_swap_loop) {
  if (bug) {
    atomicAdd(zeros, 1);
    out[element()] = *zeros;
    return;
  }
  for (int seen = *zeros, guess = ~seen; seen != guess;) guess = seen, seen = atomicCAS(zeros, guess, guess + 3);
}

TWIN(rare_maximum) {
  const int value = in[thread()] == 20 ? element() : 0;
  if (value > *zeros) bug ? * zeros = value : atomicMax(zeros, value);
}

TWIN(copy_wait) {
  __shared__ int tile[64];
  __pipeline_memcpy_async(&tile[thread()], &in[element()], 4);
  __pipeline_commit();
  if (!bug) __pipeline_wait_prior(0);
  __syncthreads();
  out[element()] = tile[63 - thread()];
}

TWIN(copy_over_readers) {
  __shared__ int tile[64];
  for (int round = 0; round < 2; ++round) {
    __pipeline_memcpy_async(&tile[thread()], &in[element() + round], 4);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    out[element()] = tile[63 - thread()];
    if (!bug) __syncthreads();
  }
}

TWIN(mbarrier_wait) {
  __shared__ int tile[64];
  __shared__ __mbarrier_t arrived;
  if (thread() == 0) __mbarrier_init(&arrived, 64);
  __syncthreads();
  tile[thread()] = in[element()];
  const __mbarrier_token_t token = __mbarrier_arrive(&arrived);
  while (!bug && !__mbarrier_test_wait(&arrived, token)) continue;
  out[element()] = tile[63 - thread()];
}

TWIN(unset_sum) {
  __shared__ float tile[64];
  if (thread() < 60) tile[thread()] = in[element()];
  __syncthreads();
  const float next = static_cast<volatile float*>(tile)[63 - thread()];
  out[element()] = thread() >= 4 || bug ? next + 1 : 0;
}

TWIN(unset_last_copied) {
  __shared__ int tile[64];
  if (thread() < 64 - bug) tile[thread()] = in[element()];
  __syncthreads();
  out[element()] = tile[thread()];
}

TWIN(unset_first_copied) {
  __shared__ int tile[64];
  if (thread() >= bug) tile[thread()] = in[element()];
  __syncthreads();
  out[element()] = tile[thread()];
}

TWIN(unset_result_copied) {
  __shared__ int tile[64];
  if (thread() >= bug) tile[thread()] = in[element()];
  __syncthreads();
  if (element() == 0) zeros[5] = tile[in[0]];
}

TWIN(unset_global_copied) { zeros[element()] = (bug ? out : in)[element()]; }

TWIN(unset_branch) {
  int values[8];
  fill(values, 8 - bug);
  if (values[in[7]] == 12345) zeros[element()] = 1;
}

TWIN(unset_in_recursion) {
  int values[8];
  fill(values, 8 - bug);
  out[element()] = sum(values, 8);
}

TWIN(unset_index) { zeros[element()] = in[(bug ? out : in)[element()] & 255]; }

TWIN(unset_printed) {
  if (element() == 0) printf("%d\n", (bug ? out : in)[5]);
}

TWIN(unset_heap) {
  int* values = static_cast<int*>(malloc(32));
  fill(values, 8 - bug);
  out[element()] = sum(values, 8);
  free(values);
}

TWIN(unset_counter) { atomicAdd(bug ? out : zeros, 1); }
TWIN(unset_bitmap) { atomicOr(&(bug ? out : zeros)[thread() / 8], 1 << thread() % 8); }

TWIN(bitmap_set_and_cleared) {
  const int bit = 1 << thread() % 32;
  in[element()] % 3 == 0 ? atomicOr(&out[element() / 32], bit) : atomicAnd(&out[element() / 32], ~bit);
  if (bug) atomicAdd(&out[100], 1);
}

TWIN(padding) {
  struct Padded {
    char tag;
    double value;
    short count;
  };
  __shared__ Padded tile[32];
  if (thread() < 32 - bug) tile[thread()].tag = 1, tile[thread()].value = in[thread()], tile[thread()].count = 2;
  __syncthreads();
  if (blockIdx.x == 0 && thread() < 32) assign(reinterpret_cast<Padded*>(out) + thread(), &tile[31 - thread()]);
  for (int i = thread(); blockIdx.x == 1 && i < sizeof tile / 4; i += 64) zeros[i] = reinterpret_cast<int*>(tile)[i];
}

TWIN(wide_padding) {
  struct alignas(32) Point {
    int x, y, z;
  };
  __shared__ Point tile[32];
  if (thread() < 32 - bug) tile[thread()].x = tile[thread()].y = tile[thread()].z = in[thread()];
  __syncthreads();
  if (thread() < 32) reinterpret_cast<Point*>(out)[blockIdx.x * 32 + thread()] = tile[31 - thread()];
}

TWIN(bit_fields) {
  struct Fields {
    unsigned low : 7, middle : 20, high : 5;
  };
  __shared__ Fields tile[64];
  tile[thread()].high = in[thread()];
  if (!bug) tile[thread()].low = in[thread()];
  __syncthreads();
  const Fields other = tile[63 - thread()];
  if (other.high > 9) atomicAdd(zeros, 1);
  if (other.low == 3) atomicAdd(zeros, 1);
}

TWIN(shared_overrun) {
  __shared__ int first[64], second[64];
  first[thread()] = second[thread()] = in[element()];
  __syncthreads();
  out[element()] = first[thread() + 64 * bug] + second[63 - thread()];
}

TWIN(shared_far_overrun) {
  __shared__ int first[64], second[1024];
  for (int i = thread(); i < 1024; i += 64) second[i] = i;
  first[thread()] = in[element()];
  __syncthreads();
  out[element()] = first[in[bug ? 700 : 7]] + second[in[thread()]];
}

__constant__ int primes[4] = {2, 3, 5, 7};
__constant__ int squares[4] = {0, 1, 4, 9};
TWIN(constant_overrun) { out[element()] = sum(primes, 4 + bug) + squares[thread() % 4]; }

TWIN(local_overrun_in_callee) {
  int values[8];
  fill(values, 8 + bug);
  out[element()] = values[in[3]];
}

TWIN(heap_overrun) {
  int* values = static_cast<int*>(malloc(20));
  fill(values, 5 + bug);
  free(values);
}

TWIN(use_after_free) {
  int* values = static_cast<int*>(malloc(32));
  fill(values, 8);
  if (bug) free(values);
  out[element()] = sum(values, 8);
}

TWIN(double_free) {
  int* values = static_cast<int*>(malloc(32));
  fill(values, 8);
  for (int i = 0; i <= bug; ++i) free(values);
}

TWIN(divergent_barrier) {
  for (int round = 0; round < 1 + bug * thread() / 32; ++round) __syncthreads();
  out[element()] = __syncthreads_count(in[element()]);
}

TWIN(mask_without_caller) { out[element()] = __ballot_sync(bug ? 0xFFFF : ~0U, in[element()] & 1); }

TWIN(mask_without_source) {
  int value = in[element()];
  if (thread() % 32 < 16) value += __shfl_xor_sync(0xFFFF, value, bug ? 16 : 8);
  out[element()] = value;
}

TWIN(mask_too_wide) {
  int value = in[element()];
  if (thread() % 32 < 16) value += __shfl_xor_sync(bug ? ~0U : 0xFFFF, value, 8);
  __syncthreads();
  out[element()] = value;
}
