// The exclusive prefix sums of each 512 elements, by a sweep up and a sweep down in shared memory.
__kernel void scan(__global const int* in, __global int* out)
{
    __local int tree[512];
    int t = get_local_id(0);
    int base = get_group_id(0) * 512;
    tree[t] = in[base + t];
    tree[t + 256] = in[base + t + 256];
    for (int s = 1; s < 512; s *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int i = (t + 1) * 2 * s - 1;
        if (i < 512)
            tree[i] += tree[i - s];
    }
    if (t == 0)
        tree[511] = 0;
    for (int s = 256; s > 0; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int i = (t + 1) * 2 * s - 1;
        if (i < 512) {
            int left = tree[i - s];
            tree[i - s] = tree[i];
            tree[i] += left;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + t] = tree[t];
    out[base + t + 256] = tree[t + 256];
}
