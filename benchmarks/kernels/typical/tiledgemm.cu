// A matrix product with tiles of 64 x 64 in shared memory, and 4 x 4 sums in each thread's registers.
extern "C" __global__ void tiledgemm(int n, const float* a, const float* b, float* c)
{
    __shared__ float as[8][64];
    __shared__ float bs[8][64];
    int t = threadIdx.x;
    int tx = t % 16, ty = t / 16;
    int row = blockIdx.y * 64, column = blockIdx.x * 64;
    float sum[4][4] = {{0.0f}};
    for (int base = 0; base < n; base += 8) {
        for (int e = t; e < 512; e += 256) {
            as[e % 8][e / 8] = a[(row + e / 8) * n + base + e % 8];
            bs[e / 64][e % 64] = b[(base + e / 64) * n + column + e % 64];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 8; ++k)
#pragma unroll
            for (int i = 0; i < 4; ++i)
#pragma unroll
                for (int j = 0; j < 4; ++j)
                    sum[i][j] += as[k][ty * 4 + i] * bs[k][tx * 4 + j];
        __syncthreads();
    }
    for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j)
            c[(row + ty * 4 + i) * n + column + tx * 4 + j] = sum[i][j];
}
