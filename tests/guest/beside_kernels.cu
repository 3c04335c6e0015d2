// gpux in a file that nvcc compiles, beside a kernel of the runtime API.
#include <gpux/cuda.hpp>

#include "every_template.hpp"

GUEST_INSTANTIATE(gpux::Cuda);

__global__ void count(int* out) { out[threadIdx.x] = static_cast<int>(threadIdx.x); }

gpux::Status count_on(gpux::Stream<gpux::Cuda>& stream, gpux::Span<int, gpux::Cuda> out) {
  return stream.external([&](CUstream native) { count<<<1, 32, 0, native>>>(out.address()); });
}
