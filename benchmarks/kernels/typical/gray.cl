// Interleaved RGB bytes to gray, by blocks of 100 threads.
__kernel void gray(int n, __global const unsigned char* rgb, __global unsigned char* out)
{
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= n)
        return;
    out[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}
