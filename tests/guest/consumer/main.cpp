// A user's program. It prints how gpux was configured for it, and then a kernel's results or the kind of error.
#include <cstdio>
#include <string>
#include <vector>

#include <gpux/gpux.hpp>

namespace {

#ifdef GPUX_PRECOMPILED
constexpr const char* form = "precompiled";
#else
constexpr const char* form = "header-only";
#endif

gpux::Expected<std::vector<float>> saxpy() {
  GPUX_TRY(auto platform, gpux::Platform<>::open());
  GPUX_TRY(auto device, platform.device(0));
  GPUX_TRY(auto stream, device.create_stream());
  GPUX_TRY(auto program, device.load(gpux::Source::file("saxpy.ptx")));
  GPUX_TRY(auto kernel, program.kernel("saxpy"));
  GPUX_TRY(auto x, stream.upload(std::vector<float>{1, 2, 3}));
  GPUX_TRY(auto y, stream.upload(std::vector<float>{10, 20, 30}));
  GPUX_TRY(stream.launch(kernel, {.block = 3}, 2.0F, x, y, 3));
  return stream.download(y);
}

}  // namespace

int main() {
  std::string line = std::string(gpux::DefaultBackend::name).append(" ").append(form);
  if (const auto y = saxpy()) {
    for (const float value : *y) line.append(" ").append(std::to_string(static_cast<int>(value)));
  } else {
    line.append(" ").append(to_string(y.error().code()));
    std::fprintf(stderr, "%s\n", y.error().message().c_str());
  }
  std::puts(line.c_str());
}
