// Runs one PTX kernel on CPU threads and on the GPU, if there is one, and compares the bits. Run it in the source root.
#include <array>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <string_view>
#include <vector>

#include <gpux/host.hpp>

#ifdef GPUX_WITH_CUDA
#include <gpux/cuda.hpp>
#endif

namespace {

constexpr std::size_t width = 780;
constexpr std::size_t height = 600;
constexpr int limit = 200;

/// As in mandelbrot.cu.
struct Escape {
  int steps;
  float x, y;

  friend bool operator==(const Escape& a, const Escape& b) {
    using Bits = std::array<std::uint32_t, 3>;
    return std::bit_cast<Bits>(a) == std::bit_cast<Bits>(b);
  }
};

using Image = std::vector<Escape>;

template <gpux::Backend B>
gpux::Expected<Image> render() {
  GPUX_TRY(auto platform, gpux::Platform<B>::open());
  GPUX_TRY(auto device, platform.device(0));
  GPUX_TRY(auto stream, device.create_stream());
  GPUX_TRY(auto program, device.load(gpux::Source::file("examples/mandelbrot.ptx")));
  GPUX_TRY(auto kernel, gpux::kernel<void(Escape*, int, int, int)>(program, "mandelbrot"));
  GPUX_TRY(auto pixels, gpux::allocate<Escape>(stream, width * height));
  GPUX_TRY(auto start, device.create_event());
  GPUX_TRY(auto stop, device.create_event());

  GPUX_TRY(stream.record(start));
  GPUX_TRY(stream.launch(kernel, gpux::cover({width, height}, {32, 8}), pixels, width, height, limit));
  GPUX_TRY(stream.record(stop));
  GPUX_TRY(Image image, stream.download(pixels));

  using Milliseconds = std::chrono::duration<double, std::milli>;
  GPUX_TRY(const Milliseconds elapsed, stop.elapsed_since(start));
  std::cout << B::name << ": " << image.size() << " points in " << std::fixed << std::setprecision(2) << elapsed.count()
            << " ms on " << device.name() << '\n';
  return image;
}

void draw(const Image& image) {
  constexpr std::string_view shades = "   .:-=+*";
  for (std::size_t row = 12; row < height; row += 25) {
    for (std::size_t column = 5; column < width; column += 10) {
      const int steps = image[row * width + column].steps;
      std::cout << (steps == limit ? '#'
                                   : shades[static_cast<std::size_t>(std::bit_width(static_cast<unsigned>(steps)))]);
    }
    std::cout << '\n';
  }
}

gpux::Expected<Image> render_on_gpu() {
#ifdef GPUX_WITH_CUDA
  return render<gpux::Cuda>();
#else
  return gpux::Error(gpux::Errc::no_driver, "built without cuda.h; to use a GPU, set CUDA_HOME and delete build/");
#endif
}

gpux::Expected<bool> results_agree() {
  GPUX_TRY(const Image host, render<gpux::Host>());
  draw(host);

  const gpux::Expected<Image> gpu = render_on_gpu();
  if (!gpu && gpu.error().code() == gpux::Errc::no_driver) {
    std::cout << "cuda: skipped, so nothing was compared (" << gpu.error() << ")\n";
    return true;
  }
  GPUX_TRY(gpu);
  std::cout << (host == *gpu ? "The host and the GPU agree in every bit.\n" : "The host and the GPU DIFFER.\n");
  return host == *gpu;
}

}  // namespace

int main() {
  const gpux::Expected<bool> agree = results_agree();
  if (agree.has_error()) std::cerr << "demo: " << agree.error() << '\n';
  return agree.has_value() && *agree ? 0 : 1;
}
