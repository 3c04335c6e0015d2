// Kernels with the signatures that the manual's excerpts launch. Regenerate kernels.ptx with:
// ./dev ptx tests/manual/kernels.cu
namespace {
__device__ unsigned point() { return blockIdx.x * blockDim.x + threadIdx.x; }
}  // namespace

extern "C" {

__global__ void increment(float* values) { values[point()] += 1; }

__global__ void twice(const float* from, float* to) { to[point()] = 2 * from[point()]; }

// Only the first row of threads does anything.
__global__ void scale(const float* from, float* to, float factor) {
  if (blockIdx.y == 0 && threadIdx.y == 0) to[point()] = factor * from[point()];
}

__global__ void sum(const int* values, int count, int* total) {
  if (point() < count) atomicAdd(total, values[point()]);
}

__global__ void reduce(const int* values, int* total) { atomicAdd(total, values[point()]); }

__global__ void count_work(const float* items, unsigned* blocks) {
  if (point() == 0) *blocks = items[0];
}

__global__ void mark_rows(float* matrix, long long stride) { matrix[(point() * stride) + 8] = point(); }
}
