// With link_library.cu, what separate compilation makes: ./dev ptx FILE -rdc=true -lineinfo
#include "link_shared.cuh"

__device__ int* second = &table[1];
static __device__ int own = 100;

extern "C" __global__ void gather(int* out) {
  extern __shared__ int scratch[];
  scratch[0] = 5;
  Square square;
  square.side = 3;
  out[0] = area_of(square);
  out[1] = *second;
  out[2] = twice(scale);
  out[3] = own + library_own();
  out[4] = first_of_scratch();
  count<int> += 1;
  out[5] = bump_count();
}

extern "C" __global__ void overrun(int* out) { store(out, 1 << 10); }
