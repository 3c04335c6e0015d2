// Global atomics on integers: the count and the largest value of each key.
__kernel void tally(int n, __global const int* key, __global const int* value, __global int* counts, __global int* largest)
{
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= n)
        return;
    atomic_add(&counts[key[i]], 1);
    atomic_max(&largest[key[i]], value[i]);
}
