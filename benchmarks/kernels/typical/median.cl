// A running median, by insertion into an array of each thread's own.
__kernel void median(int n, int window, __global const float* in, __global float* out)
{
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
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
