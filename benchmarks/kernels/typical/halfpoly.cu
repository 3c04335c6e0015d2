// A polynomial, computed on pairs of halves.
#include <cuda_fp16.h>

extern "C" __global__ void halfpoly(int n, const half2* coefficients, const half2* in, half2* out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    half2 sum = coefficients[0];
    for (int j = 1; j < 8; ++j)
        sum = __hfma2(sum, in[i], coefficients[j]);
    out[i] = __hmul2(sum, __hadd2(sum, in[i]));
}
