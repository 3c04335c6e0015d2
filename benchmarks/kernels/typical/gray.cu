// Interleaved RGB bytes to gray, by blocks of 100 threads.
extern "C" __global__ void gray(int n, const unsigned char* rgb, unsigned char* out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    out[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}
