// One step of the heat equation on some rows of a plate, with zero beyond its sides.
// Regenerate heat.ptx with: ./dev ptx examples/heat.cu

// `from` has the same rows as `to`, and one more above and below them.
extern "C" __global__ void diffuse(const float* from, float* to, int width, int rows) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= rows) return;
  const float* here = from + (y + 1) * width + x;
  const float around = here[-width] + here[width] + (x > 0 ? here[-1] : 0) + (x + 1 < width ? here[1] : 0);
  to[y * width + x] = 0.2f * (*here + around);
}
