// Global atomics on integers: the count and the largest value of each key.
extern "C" __global__ void tally(int n, const int* key, const int* value, int* counts, int* largest)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    atomicAdd(&counts[key[i]], 1);
    atomicMax(&largest[key[i]], value[i]);
}
