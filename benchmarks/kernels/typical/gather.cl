// Looks up a table at random places, and interpolates.
__kernel void gather(int n, __global const float* place, __global const float* table, __global float* out)
{
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= n)
        return;
    int below = (int)place[i];
    float part = place[i] - below;
    out[i] = table[below] + part * (table[below + 1] - table[below]);
}
