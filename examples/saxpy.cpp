// y = a * x + y on the default backend. Run it in the source root.
#include <iostream>
#include <vector>

#include <gpux/gpux.hpp>

namespace {

using Floats = std::vector<float>;

gpux::Expected<Floats> saxpy(float a, const Floats& x, const Floats& y) {
  GPUX_TRY(auto platform, gpux::Platform<>::open());
  GPUX_TRY(auto device, platform.device(0));
  GPUX_TRY(auto stream, device.create_stream());
  GPUX_TRY(auto program, device.load(gpux::Source::file("examples/saxpy.ptx")));
  GPUX_TRY(auto kernel, gpux::kernel<void(float, const float*, float*, int)>(program, "saxpy"));
  GPUX_TRY(auto device_x, stream.upload(x));
  GPUX_TRY(auto device_y, stream.upload(y));
  GPUX_TRY(stream.launch(kernel, gpux::cover(y.size(), 256), a, device_x, device_y, y.size()));
  return stream.download(device_y);
}

}  // namespace

int main() {
  const gpux::Expected<Floats> y = saxpy(2, {1, 2, 3}, {10, 20, 30});
  if (!y) {
    std::cerr << y.error() << '\n';
    return 1;
  }
  for (const float value : *y) std::cout << value << '\n';
  return *y == Floats{12, 24, 36} ? 0 : 1;
}
