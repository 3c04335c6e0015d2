// Integrates an oscillator by the midpoint rule, through functions that are not inlined.
__device__ __noinline__ float spring(float x)
{
    return x + 0.3f * x * x * x;
}

__device__ __noinline__ float force(float x, float v)
{
    return -spring(x) - 0.1f * v;
}

extern "C" __global__ void calls(int n, int steps, float dt, const float* start, float* out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float x = start[i], v = 0.0f;
    for (int s = 0; s < steps; ++s) {
        float half_x = x + 0.5f * dt * v;
        float half_v = v + 0.5f * dt * force(x, v);
        x += dt * half_v;
        v += dt * force(half_x, half_v);
    }
    out[i] = x;
}
