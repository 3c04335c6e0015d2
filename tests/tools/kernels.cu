#include <cstdio>

__device__ int launches;
__constant__ float weights[4];

extern "C" __global__ void add(const int* from, int* to, int amount) { to[threadIdx.x] += from[threadIdx.x] + amount; }

extern "C" __global__ void count(int* total) { *total += ++launches; }

extern "C" __global__ void pair(int* first, int* second) { *first = *second = 1; }

struct Pair {
  short a, b;
};

extern "C" __global__ void echo(signed char a, unsigned short b, long long c, float d, double e, Pair f) {
  printf("%d %x %lld %g %g %d %d\n", a, b, c, d, e, f.a, f.b);
}

// Named like a subcommand.
extern "C" __global__ void info(unsigned* shape) {
  extern __shared__ unsigned staged[];
  staged[0] = gridDim.x * 100 + gridDim.y * 10 + gridDim.z;
  staged[1] = blockDim.x * 100 + blockDim.y * 10 + blockDim.z;
  __syncthreads();
  shape[0] = staged[0];
  shape[1] = staged[1];
}
