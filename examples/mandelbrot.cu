// Counts each point's steps to escape, and keeps where it ended, so that a comparison sees every rounding.
struct Escape {
  int steps;
  float x, y;
};

extern "C" __global__ void mandelbrot(Escape* image, int width, int height, int limit) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= width || row >= height) return;

  const float x0 = fmaf(column + 0.5f, 3.0f / width, -2.2f);
  const float y0 = fmaf(row + 0.5f, 2.4f / height, -1.2f);
  Escape point{};
  while (point.steps < limit && fmaf(point.x, point.x, point.y * point.y) < 4) {
    point = {point.steps + 1, fmaf(point.x, point.x, fmaf(-point.y, point.y, x0)), fmaf(2 * point.x, point.y, y0)};
  }
  image[row * width + column] = point;
}
