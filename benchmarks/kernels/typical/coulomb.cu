// The potential of point charges along a line, in double precision.
extern "C" __global__ void coulomb(int n, int charges, const double* charge, double* out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    double x = (double)i / n, sum = 0.0;
    for (int j = 0; j < charges; ++j) {
        double dx = x - charge[3 * j], dy = charge[3 * j + 1];
        sum += charge[3 * j + 2] / sqrt(dx * dx + dy * dy + 0.01);
    }
    out[i] = sum;
}
