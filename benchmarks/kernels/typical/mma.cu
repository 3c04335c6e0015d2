// A product of half-precision matrices on tensor cores, a warp for each tile of 16 x 8. b is transposed.
extern "C" __global__ void mma(int n, const unsigned int* a, const unsigned int* b, float* c)
{
    int group = threadIdx.x / 4, pair = threadIdx.x % 4;
    int row = (blockIdx.y * blockDim.y + threadIdx.y) * 16 + group, column = blockIdx.x * 8;
    int pairs = n / 2;
    float d[4] = {};
    for (int k = pair; k < pairs; k += 8) {
        const unsigned int* top = a + row * pairs + k;
        const unsigned int* right = b + (column + group) * pairs + k;
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
            : "r"(top[0]), "r"(top[8 * pairs]), "r"(top[4]), "r"(top[8 * pairs + 4]), "r"(right[0]), "r"(right[4]));
    }
    for (int j = 0; j < 4; ++j)
        c[(row + j / 2 * 8) * n + column + 2 * pair + j % 2] = d[j];
}
