// A matrix times a vector, a thread for each row, so neighbours read a whole row apart.
__kernel void matvec(int n, int columns, __global const float* a, __global const float* x, __global float* y)
{
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= n)
        return;
    float sum = 0.0f;
    for (int j = 0; j < columns; ++j)
        sum += a[i * columns + j] * x[j];
    y[i] = sum;
}
