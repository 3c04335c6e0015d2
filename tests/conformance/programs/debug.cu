// Compiled with -G: the text has debug sections, and the assembler fuses nothing.
extern "C" __global__ void unfused(const float* in, float* out) {
  const unsigned t = threadIdx.x;
  out[t] = in[t] * in[t + 1] + in[t + 2];
}
