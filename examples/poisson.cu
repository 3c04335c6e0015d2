// The steps of the conjugate gradient method for Poisson's equation on a square, with zero on its edge.
// Regenerate poisson.ptx with: ./dev ptx examples/poisson.cu

// What the kernels tell one another.
struct Progress {
  double residual;       // r·r
  double curvature;      // p·Ap
  double next_residual;  // r·r after the step
  double goal;
  int steps;
  int most_steps;
};

namespace {

__device__ int point() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Every thread of the warp must call it.
__device__ void add_to(double* sum, double term) {
  for (int distance = 16; distance > 0; distance /= 2) term += __shfl_down_sync(~0U, term, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(sum, term);
}

}  // namespace

extern "C" {

// q = A p
__global__ void apply(const double* p, double* q, int side, Progress* progress) {
  const int i = point();
  double term = 0;
  if (i < side * side) {
    const int x = i % side;
    const int y = i / side;
    q[i] = 4 * p[i] - (x > 0 ? p[i - 1] : 0) - (x + 1 < side ? p[i + 1] : 0) - (y > 0 ? p[i - side] : 0) -
           (y + 1 < side ? p[i + side] : 0);
    term = p[i] * q[i];
  }
  add_to(&progress->curvature, term);
}

// Moves the solution u along p, and the residual r with it.
__global__ void step(const double* p, const double* q, double* u, double* r, int count, Progress* progress) {
  const int i = point();
  double term = 0;
  if (i < count) {
    const double length = progress->residual / progress->curvature;
    u[i] += length * p[i];
    r[i] -= length * q[i];
    term = r[i] * r[i];
  }
  add_to(&progress->next_residual, term);
}

// Turns p to the next direction.
__global__ void turn(const double* r, double* p, int count, const Progress* progress) {
  const int i = point();
  if (i < count) p[i] = r[i] + progress->next_residual / progress->residual * p[i];
}

// For one thread.
__global__ void decide(Progress* progress, int* goes_on) {
  progress->residual = progress->next_residual;
  progress->curvature = progress->next_residual = 0;
  *goes_on = ++progress->steps < progress->most_steps && progress->residual > progress->goal;
}
}
