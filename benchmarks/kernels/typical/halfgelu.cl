// A bias and a GELU on half-precision data, computed in single precision.
__kernel void halfgelu(int n, int columns, __global const half* in, __global const half* bias, __global half* out)
{
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= n)
        return;
    float x = vload_half(i, in) + vload_half(i % columns, bias);
    vstore_half(x / (1.0f + exp(-1.702f * x)), i, out);
}
