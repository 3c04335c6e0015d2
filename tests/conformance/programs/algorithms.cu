// Whole algorithms, in which the compiler chooses the instructions.
#include <cuda_fp16.h>
#include <mma.h>

namespace wmma = nvcuda::wmma;

__device__ unsigned thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void bitonic_sort(const unsigned* in, unsigned* out) {
  __shared__ unsigned keys[256];
  const unsigned t = threadIdx.x;
  keys[t] = in[thread_number()];
  for (unsigned run = 2; run <= blockDim.x; run *= 2) {
    for (unsigned step = run / 2; step > 0; step /= 2) {
      __syncthreads();
      if ((t & step) == 0 && (keys[t] > keys[t ^ step]) == ((t & run) == 0)) {
        const unsigned mine = keys[t];
        keys[t] = keys[t ^ step];
        keys[t ^ step] = mine;
      }
    }
  }
  __syncthreads();
  out[thread_number()] = keys[t];
}

extern "C" __global__ void escape_times(const float* in, unsigned* out) {
  const float real = threadIdx.x / 40.0F - 1.9F;
  const float imaginary = blockIdx.x * 0.11F + in[thread_number()] * 1e-4F;
  float x = 0;
  float y = 0;
  unsigned steps = 0;
  for (; steps < 200 && x * x + y * y < 4; ++steps) {
    const float next = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next;
  }
  out[thread_number()] = __float_as_uint(x) + steps;
}

// The header writes these as `mul` and `add` without a rounding mode, and leaves the fusing to the assembler.
extern "C" __global__ void half_rotations(const __half2* in, __half2* out) {
  const unsigned t = thread_number();
  const __half2 cosine = __float2half2_rn(0.8F);
  const __half2 sine = __float2half2_rn(0.6F);
  __half2 x = in[t];
  __half2 y = in[t + 1];
#pragma unroll 1
  for (unsigned round = 0; round < t % 5; ++round) {
    const __half2 next = x * cosine - y * sine;
    y = x * sine + y * cosine;
    x = next;
  }
  out[t] = x * y + x;
}

extern "C" __global__ void mathematics(const float* in, double* out) {
  const unsigned t = thread_number();
  out[2 * t] = exp(double(in[t]) / 8) + sqrt(fabs(double(in[t])));
  out[2 * t + 1] = logf(fabsf(in[t])) + sinpif(in[t]);
}

template <class Element, class Sum, class LayoutB, int M, int N>
__device__ void multiply_tiles(const void* in, Sum* out) {
  wmma::fragment<wmma::matrix_a, M, N, 16, Element, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, M, N, 16, Element, LayoutB> b;
  wmma::fragment<wmma::accumulator, M, N, 16, Sum> sum;
  wmma::fill_fragment(sum, Sum(1));
#pragma unroll 1
  for (unsigned tile = 0; tile < 3; ++tile) {
    wmma::load_matrix_sync(a, static_cast<const Element*>(in) + tile * 1024, 32);
    wmma::load_matrix_sync(b, static_cast<const Element*>(in) + tile * 1024 + 4096, 32);
    wmma::mma_sync(sum, a, b, sum);
  }
  wmma::store_matrix_sync(out, sum, 32, M == 16 ? wmma::mem_row_major : wmma::mem_col_major);
}

extern "C" __global__ void matrix_tiles(const unsigned* in, unsigned* out) {
  multiply_tiles<__half, float, wmma::col_major, 16, 16>(in, reinterpret_cast<float*>(out));
  multiply_tiles<__half, __half, wmma::row_major, 32, 8>(in, reinterpret_cast<__half*>(out + 1024));
  multiply_tiles<signed char, int, wmma::col_major, 8, 32>(in, reinterpret_cast<int*>(out + 2048));
}
