// Sums the even elements and counts them: votes and shuffles, then an atomic for each warp.
extern "C" __global__ void warpsum(int n, const unsigned int* in, unsigned int* totals)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned int value = i < n ? in[i] : 1;
    unsigned int even = __ballot_sync(~0u, value % 2 == 0);
    unsigned int sum = value % 2 == 0 ? value : 0;
    for (int s = 16; s > 0; s >>= 1)
        sum += __shfl_down_sync(~0u, sum, s);
    if (threadIdx.x % 32 == 0) {
        atomicAdd(&totals[2 * (blockIdx.x / 64)], sum);
        atomicAdd(&totals[2 * (blockIdx.x / 64) + 1], __popc(even));
    }
}
