// A bias and a GELU on half-precision data, computed in single precision.
#include <cuda_fp16.h>

extern "C" __global__ void halfgelu(int n, int columns, const half* in, const half* bias, half* out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float x = __half2float(in[i]) + __half2float(bias[i % columns]);
    out[i] = __float2half(x / (1.0f + expf(-1.702f * x)));
}
