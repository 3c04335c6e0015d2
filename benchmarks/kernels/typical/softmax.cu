// The softmax of each row: a warp strides over it, and reduces by shuffles.
extern "C" __global__ void softmax(int columns, const float* in, float* out)
{
    int lane = threadIdx.x % 32;
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * columns;
    float top = -3.0e38f;
    for (int j = lane; j < columns; j += 32)
        top = fmaxf(top, in[row + j]);
    for (int s = 16; s > 0; s >>= 1)
        top = fmaxf(top, __shfl_xor_sync(~0u, top, s));
    float sum = 0.0f;
    for (int j = lane; j < columns; j += 32)
        sum += expf(in[row + j] - top);
    for (int s = 16; s > 0; s >>= 1)
        sum += __shfl_xor_sync(~0u, sum, s);
    for (int j = lane; j < columns; j += 32)
        out[row + j] = expf(in[row + j] - top) / sum;
}
