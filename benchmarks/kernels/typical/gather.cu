// Looks up a table at random places, and interpolates.
extern "C" __global__ void gather(int n, const float* place, const float* table, float* out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    int below = (int)place[i];
    float part = place[i] - below;
    out[i] = table[below] + part * (table[below + 1] - table[below]);
}
