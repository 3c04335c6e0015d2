// Multiplies two matrices with cuBLAS, on gpux's tensors and in the order of a gpux stream, and then in a graph.
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include <cublas_v2.h>

#include <gpux/cuda.hpp>

namespace {

using gpux::Cuda;
using Floats = std::vector<float>;
using Matrix = gpux::TensorView<float, 2, Cuda>;

gpux::Status checked(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return {};
  return gpux::Error(gpux::Errc::backend_failed, std::string("cuBLAS: ") + cublasGetStatusString(status));
}

/// c = a b. cuBLAS is column-major, so it is asked for the transposed product, with the factors exchanged.
gpux::Status multiply(cublasHandle_t blas, const Matrix& a, const Matrix& b, const Matrix& c) {
  const float one = 1;
  const float zero = 0;
  const auto narrow = [](auto number) { return static_cast<int>(number); };
  return checked(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, narrow(c.extent(1)), narrow(c.extent(0)),
                             narrow(a.extent(1)), &one, b.address(), narrow(b.stride(0)), a.address(),
                             narrow(a.stride(0)), &zero, c.address(), narrow(c.stride(0))));
}

gpux::Expected<Floats> product(const gpux::Device<Cuda>& device, const gpux::ArrayView<const float, 2>& a,
                               const gpux::ArrayView<const float, 2>& b) {
  GPUX_TRY(auto stream, device.create_stream());
  GPUX_TRY(const auto device_a, stream.upload(a, {.pitched = true}));
  GPUX_TRY(const auto device_b, stream.upload(b, {.pitched = true}));
  GPUX_TRY(const auto device_c, gpux::allocate_tensor<float>(stream, gpux::Extents{a.extent(0), b.extent(1)}));

  // Inside `external` the device's context is current, and what is enqueued counts as the stream's own work.
  std::unique_ptr<cublasContext, decltype(&cublasDestroy)> blas(nullptr, cublasDestroy);
  GPUX_TRY(stream.external([&](CUstream native) -> gpux::Status {
    cublasHandle_t handle = nullptr;
    GPUX_TRY(checked(cublasCreate(&handle)));
    blas.reset(handle);
    GPUX_TRY(checked(cublasSetStream(handle, native)));
    return multiply(handle, device_a, device_b, device_c);
  }));
  GPUX_TRY(Floats direct, stream.download(device_c));

  // Captured, the same call becomes a node of a graph.
  const auto work = [&]() -> gpux::Status {
    GPUX_TRY(stream.fill(device_c, 0));
    return stream.external([&] { return multiply(blas.get(), device_a, device_b, device_c); });
  };
  GPUX_TRY(const auto graph, stream.capture(work));
  GPUX_TRY(const auto runnable, graph.instantiate());
  GPUX_TRY(stream.launch(runnable));
  GPUX_TRY(const Floats replayed, stream.download(device_c));
  if (replayed != direct) return gpux::Error(gpux::Errc::backend_failed, "the graph gave another product");
  return direct;
}

}  // namespace

int main() {
  const auto platform = gpux::Platform<Cuda>::open();
  if (!platform) {
    constexpr int skipped = 77;
    std::cerr << platform.error() << '\n';
    return skipped;
  }
  const Floats a{1, 2, 3, 4, 5, 6};
  const Floats b{7, 8, 9, 10, 11, 12};
  const auto c = product(platform->device(0).value(), gpux::as_tensor<2>(a, {2, 3}), gpux::as_tensor<2>(b, {3, 2}));
  if (!c) {
    std::cerr << c.error() << '\n';
    return 1;
  }
  for (const float value : *c) std::cout << value << '\n';
  return *c == Floats{58, 64, 139, 154} ? 0 : 1;
}
