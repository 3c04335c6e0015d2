// The kernels of the tests under load. Regenerate kernels.ptx with: ./dev ptx tests/load/kernels.cu
__device__ unsigned table[200];

struct Job {
  const unsigned* from;
  unsigned* to;
};

static __device__ unsigned place() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" {

// Two of these give another result in the other order.
__global__ void stir(unsigned* words, unsigned count, unsigned amount) {
  if (place() < count) words[place()] = 3 * words[place()] + amount;
}

__global__ void copy_hidden(Job job, unsigned count) {
  if (place() < count) job.to[place()] = job.from[place()];
}

__global__ void copy_row(cudaTextureObject_t from, unsigned* to, unsigned count) {
  if (place() < count) to[place()] = tex1Dfetch<unsigned>(from, place());
}

__global__ void copy_array(cudaTextureObject_t from, unsigned* to, unsigned count) {
  if (place() < count) to[place()] = tex2D<unsigned>(from, place() + 0.5F, 0.5F);
}
}
