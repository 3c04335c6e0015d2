// A running median, by insertion into an array of each thread's own.
extern "C" __global__ void median(int n, int window, const float* in, float* out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float sorted[32];
    for (int j = 0; j < window; ++j) {
        float value = in[i + j];
        int k = j;
        for (; k > 0 && sorted[k - 1] > value; --k)
            sorted[k] = sorted[k - 1];
        sorted[k] = value;
    }
    out[i] = sorted[window / 2];
}
