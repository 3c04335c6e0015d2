// The kernel of docs/tutorial.md. Regenerate tutorial.ptx with: ./dev ptx examples/tutorial.cu -lineinfo
extern "C" __global__ void smooth(const float* in, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = (in[max(i - 1, 0)] + 2 * in[i] + in[min(i + 1, n - 1)]) / 4;
}
