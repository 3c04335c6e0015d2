// A sparse matrix in CSR form times a vector, a thread for each row of 0 to 31 entries.
extern "C" __global__ void spmv(int n, const int* starts, const int* column, const float* value, const float* x, float* y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float sum = 0.0f;
    for (int j = starts[i]; j < starts[i + 1]; ++j)
        sum += value[j] * x[column[j]];
    y[i] = sum;
}
