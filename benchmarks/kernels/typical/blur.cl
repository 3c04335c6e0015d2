// A box blur with clamped edges, by blocks of 30 x 7 threads.
__kernel void blur(int w, int h, int radius, __global const float* in, __global float* out)
{
    int x = get_group_id(0) * get_local_size(0) + get_local_id(0);
    int y = get_group_id(1) * get_local_size(1) + get_local_id(1);
    if (x >= w || y >= h)
        return;
    float sum = 0.0f;
    for (int dy = -radius; dy <= radius; ++dy)
        for (int dx = -radius; dx <= radius; ++dx)
            sum += in[min(max(y + dy, 0), h - 1) * w + min(max(x + dx, 0), w - 1)];
    out[y * w + x] = sum / ((2 * radius + 1) * (2 * radius + 1));
}
