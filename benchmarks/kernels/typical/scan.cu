// The exclusive prefix sums of each 512 elements, by a sweep up and a sweep down in shared memory.
extern "C" __global__ void scan(const int* in, int* out)
{
    __shared__ int tree[512];
    int t = threadIdx.x;
    int base = blockIdx.x * 512;
    tree[t] = in[base + t];
    tree[t + 256] = in[base + t + 256];
    for (int s = 1; s < 512; s *= 2) {
        __syncthreads();
        int i = (t + 1) * 2 * s - 1;
        if (i < 512)
            tree[i] += tree[i - s];
    }
    if (t == 0)
        tree[511] = 0;
    for (int s = 256; s > 0; s /= 2) {
        __syncthreads();
        int i = (t + 1) * 2 * s - 1;
        if (i < 512) {
            int left = tree[i - s];
            tree[i - s] = tree[i];
            tree[i] += left;
        }
    }
    __syncthreads();
    out[base + t] = tree[t];
    out[base + t + 256] = tree[t + 256];
}
