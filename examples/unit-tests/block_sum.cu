// The kernels under test. Regenerate block_sum.ptx with: ./dev ptx examples/unit-tests/block_sum.cu -lineinfo

// Each block of 64 threads adds up its part of `values`.
template <bool synchronize>
__device__ void sum_parts(const int* values, int n, int* sums) {
  __shared__ int partial[64];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  partial[threadIdx.x] = i < n ? values[i] : 0;
  for (int step = 32; step > 0; step /= 2) {
    if (synchronize) __syncthreads();
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

extern "C" __global__ void block_sum(const int* values, int n, int* sums) { sum_parts<true>(values, n, sums); }

// A mistake that often gives the right answer on a GPU.
extern "C" __global__ void block_sum_without_barrier(const int* values, int n, int* sums) {
  sum_parts<false>(values, n, sums);
}
