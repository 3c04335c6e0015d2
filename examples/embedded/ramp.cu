template <class T>
__global__ void ramp(T* out, T step) {
  out[threadIdx.x] = step * threadIdx.x;
}
