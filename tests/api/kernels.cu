// The kernels of the API's tests. Regenerate kernels.ptx with: ./dev ptx tests/api/kernels.cu -lineinfo
#include <cassert>
#include <cstdio>

#include <cooperative_groups.h>

__constant__ int weights[4] = {1, 1, 1, 1};
__device__ unsigned launches;

struct Job {
  const int* from;
  int* to;
  short count;
};

struct alignas(16) Quad {
  int values[4];
};

struct Table {
  int values[900];
};

extern "C" {

__global__ void nothing() {}

__global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = fmaf(a, x[i], y[i]);
}

__global__ void add(int* values, int amount) { values[blockIdx.x * blockDim.x + threadIdx.x] += amount; }

__global__ void run_job(Job job) {
  if (threadIdx.x < job.count) job.to[threadIdx.x] = job.from[threadIdx.x];
}

__global__ void weigh(int* values) {
  values[threadIdx.x] *= weights[threadIdx.x % 4];
  if (threadIdx.x == 0) ++launches;
}

__global__ void store_short(int* out, short value) { *out = value; }

__global__ void store_quad(int* out, Quad quad, char last) {
  for (int i = 0; i < 4; ++i) out[i] = quad.values[i];
  out[4] = last;
}

__global__ void store_ends(int* out, Table table) {
  out[0] = table.values[0];
  out[1] = table.values[899];
}

__global__ void distance(const int* begin, const int* end, int* out) { *out = end - begin; }

// Each point of the grid gets its own coordinates, as decimal digits.
__global__ void coordinates(int* out, int width, int height, int depth) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x < width && y < height && z < depth) out[(z * height + y) * width + x] = 100 * z + 10 * y + x;
}

__global__ void reverse(int* values, int n) {
  extern __shared__ int staged[];
  for (int i = threadIdx.x; i < n; i += blockDim.x) staged[i] = values[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) values[i] = staged[n - 1 - i];
}

__global__ void __launch_bounds__(64) bounded() {}

// Each block counts itself, and then sees the count of all.
__global__ void roll_call(int* count, int* seen) {
  if (threadIdx.x == 0) atomicAdd(count, 1);
  cooperative_groups::this_grid().sync();
  if (threadIdx.x == 0) seen[blockIdx.x] = *count;
}

__global__ void greet(int number) { printf("hello %d\n", number); }

__global__ void insist(int truth) { assert(truth); }

__global__ void give_up() { __trap(); }
}
