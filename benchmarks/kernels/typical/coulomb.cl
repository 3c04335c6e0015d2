// The potential of point charges along a line, in double precision.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void coulomb(int n, int charges, __global const double* charge, __global double* out)
{
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= n)
        return;
    double x = (double)i / n, sum = 0.0;
    for (int j = 0; j < charges; ++j) {
        double dx = x - charge[3 * j], dy = charge[3 * j + 1];
        sum += charge[3 * j + 2] / sqrt(dx * dx + dy * dy + 0.01);
    }
    out[i] = sum;
}
