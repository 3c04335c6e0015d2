// A sparse matrix in CSR form times a vector, a thread for each row of 0 to 31 entries.
__kernel void spmv(int n, __global const int* starts, __global const int* column, __global const float* value, __global const float* x, __global float* y)
{
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= n)
        return;
    float sum = 0.0f;
    for (int j = starts[i]; j < starts[i + 1]; ++j)
        sum += value[j] * x[column[j]];
    y[i] = sum;
}
