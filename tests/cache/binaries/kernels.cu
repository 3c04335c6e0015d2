// What the binaries in this folder were built from; build.sh says how.
struct alignas(16) Wide {
  float values[12];
};

__device__ int counter = 7;
__device__ double zeroed[5];
__constant__ float weights[3] = {1, 2, 3};
__managed__ short managed;

extern "C" __global__ void nothing() {}

extern "C" __global__ void __launch_bounds__(128) mixed(char a, short b, float c, double* out, Wide wide, int d) {
  __shared__ float tile[128];
  tile[threadIdx.x] = wide.values[d] * weights[b];
  __syncthreads();
  *out = tile[a] + c + zeroed[counter++] + managed;
}

struct Large {
  int values[2000];
};

__device__ __noinline__ int twice(int value) { return 2 * value; }

__global__ void large(int* out, Large in) { *out = twice(in.values[*out]); }
