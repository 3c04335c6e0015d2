// A 3 x 3 convolution over channels, whose threads find their place by division.
__kernel void conv(int n, int channels, int side, __global const float* in, __global const float* weight, __global float* out)
{
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= n)
        return;
    int x = i % side, y = i / side % side, filter = i / (side * side);
    float sum = 0.0f;
    for (int c = 0; c < channels; ++c)
        for (int dy = -1; dy <= 1; ++dy)
            for (int dx = -1; dx <= 1; ++dx)
                if (x + dx >= 0 && x + dx < side && y + dy >= 0 && y + dy < side)
                    sum += in[(c * side + y + dy) * side + x + dx] * weight[(filter * channels + c) * 9 + dy * 3 + dx + 4];
    out[i] = fmax(sum, 0.0f);
}
