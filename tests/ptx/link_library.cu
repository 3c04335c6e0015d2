// See link_main.cu.
#include "link_shared.cuh"

__device__ int table[3] = {10, 20, 30};
__constant__ int scale = 4;
static __device__ int own = 7;

__device__ int area_of(const Shape& shape) { return shape.area(); }
__device__ int library_own() { return twice(own++); }
__device__ int bump_count() { return count<int> += 1; }
__device__ void store(int* out, int index) { out[index] = 1; }

__device__ int first_of_scratch() {
  extern __shared__ int scratch[];
  return scratch[0];
}
