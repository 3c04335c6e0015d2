// Straightens a photograph with textures and a surface, on the default backend. Run it in the source root:
//
//   straighten OUT.ppm [IN.ppm [DEGREES]]
//
// The picture turns anticlockwise. Without one, it takes a test card.
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <limits>
#include <numbers>
#include <span>
#include <string>
#include <vector>

#include <gpux/gpux.hpp>

namespace {

/// Red, green, blue and one unused, since no texture has three channels.
using Pixel = std::array<std::uint8_t, 4>;

struct Picture {
  int width = 0;
  int height = 0;
  std::vector<Pixel> pixels{};
};

Picture test_card() {
  Picture card{320, 200};
  for (int y = 0; y < card.height; ++y) {
    for (int x = 0; x < card.width; ++x) {
      const bool is_line = x % 40 < 2 || y % 40 < 2;
      const Pixel colour{static_cast<std::uint8_t>(x * 255 / card.width), static_cast<std::uint8_t>(y), 160};
      card.pixels.push_back(is_line ? Pixel{255, 255, 255} : colour);
    }
  }
  return card;
}

gpux::Expected<Picture> read_ppm(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return gpux::Error(gpux::Errc::not_found, "cannot open " + path);
  const auto number = [&] {
    while ((file >> std::ws).peek() == '#') file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
    int value = 0;
    file >> value;
    return value;
  };
  const bool is_binary_ppm = file.get() == 'P' && file.get() == '6';
  Picture picture{number(), number()};
  if (!is_binary_ppm || picture.width <= 0 || picture.height <= 0 || number() != 255) {
    return gpux::Error(gpux::Errc::invalid_argument, path + " is no binary PPM with 8 bits a colour");
  }
  file.ignore();
  for (auto left = std::int64_t{picture.width} * picture.height; left > 0 && file; --left) {
    file.read(reinterpret_cast<char*>(picture.pixels.emplace_back().data()), 3);
  }
  if (!file) return gpux::Error(gpux::Errc::io_failed, path + " ends before its last pixel");
  return picture;
}

gpux::Status write_ppm(const Picture& picture, const std::string& path) {
  std::ofstream file(path, std::ios::binary);
  file << "P6\n" << picture.width << ' ' << picture.height << "\n255\n";
  for (const Pixel& pixel : picture.pixels) file.write(reinterpret_cast<const char*>(pixel.data()), 3);
  if (!file.flush()) return gpux::Error(gpux::Errc::io_failed, "cannot write " + path);
  return {};
}

gpux::Status straighten(Picture& picture, double degrees) {
  GPUX_TRY(auto platform, gpux::Platform<>::open());
  GPUX_TRY(auto device, platform.device(0));
  GPUX_TRY(auto stream, device.create_stream());
  GPUX_TRY(auto program, device.load(gpux::Source::file("examples/straighten.ptx")));
  GPUX_TRY(auto turn, program.kernel("turn"));
  GPUX_TRY(auto sharpen, program.kernel("sharpen"));

  const gpux::Extents extents{picture.height, picture.width};
  GPUX_TRY(auto photo, gpux::allocate_texels<Pixel>(device, extents));
  GPUX_TRY(auto turned, gpux::allocate_texels<std::array<float, 4>>(device, extents));
  GPUX_TRY(auto pixels, gpux::allocate<Pixel>(stream, picture.pixels.size()));
  GPUX_TRY(auto from_photo, gpux::create_texture(device, photo,
                                                 {.filter = gpux::Filter::linear,
                                                  .address = gpux::AddressMode::mirror,
                                                  .normalized_coordinates = true,
                                                  .normalized_reads = true}));
  GPUX_TRY(auto to_turned, gpux::create_surface(device, turned));
  GPUX_TRY(auto from_turned, gpux::create_texture(device, turned, {.filter = gpux::Filter::linear}));

  const double angle = degrees * std::numbers::pi / 180;
  const gpux::Launch each_pixel = gpux::cover({picture.width, picture.height}, {16, 16});
  GPUX_TRY(stream.copy(picture.pixels, photo));
  GPUX_TRY(stream.launch(turn, each_pixel, from_photo, to_turned, picture.width, picture.height,
                         static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))));
  GPUX_TRY(stream.launch(sharpen, each_pixel, from_turned, pixels, picture.width, picture.height, 0.6F));
  return stream.copy(pixels, picture.pixels);
}

gpux::Status run(std::span<char*> words) {
  char* rest = nullptr;
  const double degrees = words.size() > 3 ? std::strtod(words[3], &rest) : 7;
  if (words.size() < 2 || words.size() > 4 || (rest != nullptr && (rest == words[3] || *rest != '\0')) ||
      !std::isfinite(degrees)) {
    return gpux::Error(gpux::Errc::invalid_argument, "usage: straighten OUT.ppm [IN.ppm [DEGREES]]");
  }
  GPUX_TRY(Picture picture, words.size() > 2 ? read_ppm(words[2]) : test_card());
  GPUX_TRY(straighten(picture, degrees));
  return write_ppm(picture, words[1]);
}

}  // namespace

int main(int argc, char** argv) {
  const gpux::Status status = run({argv, static_cast<std::size_t>(argc)});
  if (!status) std::cerr << status.error() << '\n';
  return status ? 0 : 1;
}
