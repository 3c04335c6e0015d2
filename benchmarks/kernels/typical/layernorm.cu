// Normalises each row: a block of 128 threads strides over it, and sums in shared memory.
extern "C" __global__ void layernorm(int columns, const float* in, const float* gain, float* out)
{
    __shared__ float sums[128];
    __shared__ float squares[128];
    int t = threadIdx.x;
    int row = blockIdx.x * columns;
    float sum = 0.0f, square = 0.0f;
    for (int j = t; j < columns; j += blockDim.x) {
        sum += in[row + j];
        square += in[row + j] * in[row + j];
    }
    sums[t] = sum;
    squares[t] = square;
    __syncthreads();
    for (int s = 64; s > 0; s >>= 1) {
        if (t < s) {
            sums[t] += sums[t + s];
            squares[t] += squares[t + s];
        }
        __syncthreads();
    }
    float mean = sums[0] / columns;
    float scale = rsqrtf(squares[0] / columns - mean * mean + 1e-5f);
    for (int j = t; j < columns; j += blockDim.x)
        out[row + j] = (in[row + j] - mean) * scale * gain[j];
}
