// A matrix times a vector, a thread for each row, so neighbours read a whole row apart.
extern "C" __global__ void matvec(int n, int columns, const float* a, const float* x, float* y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float sum = 0.0f;
    for (int j = 0; j < columns; ++j)
        sum += a[i * columns + j] * x[j];
    y[i] = sum;
}
