// A device with the kernels of kernels.cu, and a small image.
#pragma once

#include <vector>

#include "support/fixture.hpp"

namespace gpux::test {

struct TextureFixture : Fixture {
  using Values = std::vector<float>;
  using Fixture::Fixture;

  static constexpr Launch one_row{.grid = 1, .block = 4};

  /// As `sample_row` takes it.
  struct Job {
    unsigned long long source;
    float* values;
  };

  [[nodiscard]] Kernel<> named(const char* name) const { return kernels.kernel(name).value(); }

  [[nodiscard]] TexelArray<float, 2> filled(const Values& row) {
    auto array = allocate_texels<float>(device, Extents{1, row.size()}).value();
    stream.copy(row, array).value();
    return array;
  }

  /// Doubles the first row of the texture into `values`.
  [[nodiscard]] Status sample_row(unsigned long long handle) {
    GPUX_TRY(stream.launch(named("sample_row"), one_row, Job{handle, values.address()}));
    return stream.sync();
  }

  Program<> kernels = device.load(Source::file("tests/textures/kernels.ptx")).value();
  Buffer<float> values = allocate<float>(device, 4).value();
};

}  // namespace gpux::test
