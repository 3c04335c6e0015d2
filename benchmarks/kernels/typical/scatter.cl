// Global atomics on floats. The weights are quarters, so that the sums are exact in any order.
void atomic_add_float(volatile __global float* to, float value)
{
    int seen = as_int(*to), expected;
    do {
        expected = seen;
        seen = atomic_cmpxchg((volatile __global int*)to, expected, as_int(as_float(expected) + value));
    } while (seen != expected);
}

__kernel void scatter(int n, __global const int* cell, __global const unsigned char* weight, __global float* sums)
{
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= n)
        return;
    atomic_add_float(&sums[cell[i]], 0.25f * weight[i]);
}
