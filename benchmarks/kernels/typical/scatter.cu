// Global atomics on floats. The weights are quarters, so that the sums are exact in any order.
extern "C" __global__ void scatter(int n, const int* cell, const unsigned char* weight, float* sums)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    atomicAdd(&sums[cell[i]], 0.25f * weight[i]);
}
