// The kernels of the allocation trace. Regenerate trace.ptx with: ./dev ptx tests/memory/trace.cu
//
// Buffers are aligned to 256 bytes, so two that overlap share a word at some multiple of that.
constexpr unsigned stride = 256 / sizeof(unsigned);

__device__ unsigned long long place(unsigned long long words) {
  const unsigned long long word = (blockIdx.x * blockDim.x + threadIdx.x) * 1ULL * stride;
  return word < words ? word : words - 1;
}

extern "C" {

// The grid has a thread for each 256 bytes, and one more for the last word.
__global__ void stamp(volatile unsigned* buffer, unsigned long long words, unsigned tag) { buffer[place(words)] = tag; }

__global__ void verify(const unsigned* buffer, unsigned long long words, unsigned tag, unsigned* spoilt) {
  if (buffer[place(words)] != tag) atomicAdd(spoilt, 1);
}

__global__ void linger(unsigned long long nanoseconds) {
  unsigned long long start = 0;
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < nanoseconds);
}
}
