// The edges of an image of bytes, with clamped neighbours.
__kernel void sobel(int w, int h, __global const unsigned char* in, __global unsigned char* out)
{
    int x = get_group_id(0) * get_local_size(0) + get_local_id(0);
    int y = get_group_id(1) * get_local_size(1) + get_local_id(1);
    if (x >= w || y >= h)
        return;
    int left = max(x - 1, 0), right = min(x + 1, w - 1);
    int up = max(y - 1, 0) * w, row = y * w, down = min(y + 1, h - 1) * w;
    int gx = in[up + right] + 2 * in[row + right] + in[down + right] - in[up + left] - 2 * in[row + left] - in[down + left];
    int gy = in[down + left] + 2 * in[down + x] + in[down + right] - in[up + left] - 2 * in[up + x] - in[up + right];
    out[row + x] = min((int)(abs(gx) + abs(gy)) / 4, 255);
}
