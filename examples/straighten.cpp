// Straightens a photograph with textures and a surface, on the default backend. Run it in the source root:
//
//   straighten IN.ppm OUT.ppm [DEGREES]
//
// The picture turns anticlockwise. It is any PPM or PGM file, or `--test-card`.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <numbers>
#include <span>
#include <string>
#include <string_view>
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

/// Skips spaces and comments first.
int read_number(std::istream& file) {
  while ((file >> std::ws).peek() == '#') {
    while (file && file.peek() != '\n' && file.peek() != '\r') file.get();
  }
  int number = 0;
  file >> number;
  return number;
}

int read_binary(std::istream& file, int white) {
  const int first = file.get();
  return white > 255 ? (first * 256) + file.get() : first;
}

/// P2 and P3 are text, and P5 and P6 binary. The first of each pair is grey.
gpux::Expected<Picture> read_ppm(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return gpux::Error(gpux::Errc::not_found, "cannot open " + path);
  const int kind = file.get() == 'P' ? file.get() : 0;
  const bool is_text = kind == '2' || kind == '3';
  const bool is_grey = kind == '2' || kind == '5';
  const bool is_known = is_text || is_grey || kind == '6';
  const bool has_crlf = file.peek() == '\r' && file.ignore().peek() == '\n';
  Picture picture{read_number(file), read_number(file)};
  const int white = read_number(file);
  if (!is_known || std::min({picture.width, picture.height, white}) < 1 || white > 65'535) {
    return gpux::Error(gpux::Errc::invalid_argument,
                       path + " is no PPM or PGM picture; convert it, as with `magick photo.jpg photo.ppm`");
  }
  if (file.get() == '\r' && has_crlf) file.get();

  const auto channel = [&] {
    const int value = std::clamp(is_text ? read_number(file) : read_binary(file, white), 0, white);
    return static_cast<std::uint8_t>(((value * 255) + (white / 2)) / white);
  };
  for (auto left = std::int64_t{picture.width} * picture.height; left > 0 && file; --left) {
    const std::uint8_t first = channel();
    picture.pixels.push_back(is_grey ? Pixel{first, first, first} : Pixel{first, channel(), channel()});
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
  if (words.size() < 3 || words.size() > 4 || (rest != nullptr && (rest == words[3] || *rest != '\0')) ||
      !std::isfinite(degrees)) {
    return gpux::Error(gpux::Errc::invalid_argument, "usage: straighten IN.ppm|--test-card OUT.ppm [DEGREES]");
  }
  GPUX_TRY(Picture picture, std::string_view(words[1]) == "--test-card" ? test_card() : read_ppm(words[1]));
  GPUX_TRY(straighten(picture, degrees));
  return write_ppm(picture, words[2]);
}

}  // namespace

int main(int argc, char** argv) {
  const gpux::Status status = run({argv, static_cast<std::size_t>(argc)});
  if (!status) std::cerr << status.error() << '\n';
  return status ? 0 : 1;
}
