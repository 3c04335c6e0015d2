// A matrix product with tiles of 64 x 64 in shared memory, and 4 x 4 sums in each thread's registers.
__kernel void tiledgemm(int n, __global const float* a, __global const float* b, __global float* c)
{
    __local float as[8][64];
    __local float bs[8][64];
    int t = get_local_id(0);
    int tx = t % 16, ty = t / 16;
    int row = get_group_id(1) * 64, column = get_group_id(0) * 64;
    float sum[4][4] = {{0.0f}};
    for (int base = 0; base < n; base += 8) {
        for (int e = t; e < 512; e += 256) {
            as[e % 8][e / 8] = a[(row + e / 8) * n + base + e % 8];
            bs[e / 64][e % 64] = b[(base + e / 64) * n + column + e % 64];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int k = 0; k < 8; ++k)
#pragma unroll
            for (int i = 0; i < 4; ++i)
#pragma unroll
                for (int j = 0; j < 4; ++j)
                    sum[i][j] += as[k][ty * 4 + i] * bs[k][tx * 4 + j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j)
            c[(row + ty * 4 + i) * n + column + tx * 4 + j] = sum[i][j];
}
