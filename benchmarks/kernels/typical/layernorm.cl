// Normalises each row: a block of 128 threads strides over it, and sums in shared memory.
__kernel void layernorm(int columns, __global const float* in, __global const float* gain, __global float* out)
{
    __local float sums[128];
    __local float squares[128];
    int t = get_local_id(0);
    int row = get_group_id(0) * columns;
    float sum = 0.0f, square = 0.0f;
    for (int j = t; j < columns; j += get_local_size(0)) {
        sum += in[row + j];
        square += in[row + j] * in[row + j];
    }
    sums[t] = sum;
    squares[t] = square;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = 64; s > 0; s >>= 1) {
        if (t < s) {
            sums[t] += sums[t + s];
            squares[t] += squares[t + s];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float mean = sums[0] / columns;
    float scale = rsqrt(squares[0] / columns - mean * mean + 1e-5f);
    for (int j = t; j < columns; j += get_local_size(0))
        out[row + j] = (in[row + j] - mean) * scale * gain[j];
}
