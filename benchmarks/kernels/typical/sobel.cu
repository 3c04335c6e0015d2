// The edges of an image of bytes, with clamped neighbours.
extern "C" __global__ void sobel(int w, int h, const unsigned char* in, unsigned char* out)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= w || y >= h)
        return;
    int left = max(x - 1, 0), right = min(x + 1, w - 1);
    int up = max(y - 1, 0) * w, row = y * w, down = min(y + 1, h - 1) * w;
    int gx = in[up + right] + 2 * in[row + right] + in[down + right] - in[up + left] - 2 * in[row + left] - in[down + left];
    int gy = in[down + left] + 2 * in[down + x] + in[down + right] - in[up + left] - 2 * in[up + x] - in[up + right];
    out[row + x] = min((int)(abs(gx) + abs(gy)) / 4, 255);
}
