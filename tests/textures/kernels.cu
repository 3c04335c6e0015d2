// Kernels that use textures and surfaces as CUDA programs do.
struct Job {
  cudaTextureObject_t source;
  float* values;
};

extern "C" {

__global__ void fetch(cudaTextureObject_t source, float* values) {
  values[threadIdx.x] = tex1Dfetch<float>(source, threadIdx.x);
}

__global__ void sample(cudaTextureObject_t source, float x, float y, float* value) {
  *value = tex2D<float>(source, x, y);
}

__global__ void sample_line(cudaTextureObject_t source, float* values) {
  values[threadIdx.x] = tex1D<float>(source, threadIdx.x);
}

__global__ void sample_row(Job job) {
  job.values[threadIdx.x] = 2 * tex2D<float>(job.source, threadIdx.x + 0.5f, 0.5f);
}

// Each thread has a texture of its own.
__global__ void sample_each(const cudaTextureObject_t* sources, float* values) {
  values[threadIdx.x] = tex2D<float>(sources[threadIdx.x], 0.5f, 0.5f);
}

__global__ void sample_red(cudaTextureObject_t source, float* value) {
  *value = 2 * tex2D<float2>(source, 0.5f, 0.5f).x;
}

// `step` counts bytes.
__global__ void store(cudaSurfaceObject_t target, int step, float first) {
  surf2Dwrite(first + threadIdx.x, target, threadIdx.x * step, 0);
}

__global__ void shift(cudaSurfaceObject_t image, int waits) {
  const float next = surf2Dread<float>(image, (threadIdx.x + 1) * sizeof(float), 0, cudaBoundaryModeZero);
  if (waits) __syncthreads();
  surf2Dwrite(2 * next, image, threadIdx.x * sizeof(float), 0);
}
}
