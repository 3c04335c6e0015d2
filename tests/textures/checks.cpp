// What the host backend finds that a GPU lets pass: bad handles, texels without values, and races.
#include <array>
#include <cstddef>

#include "textures/texture_fixture.hpp"

namespace gpux::test {
namespace {

struct CheckedTextures : TextureFixture {
  CheckedTextures() : TextureFixture({.check = true}) {}
};

constexpr Errc fault = Errc::kernel_fault;

TEST_CASE("a bad handle is a fault that says what it is") {
  for (const bool check : {false, true}) {
    CHECK(fails(TextureFixture({.check = check}).sample_row(0), fault,
                "[out-of-bounds] the handle 0x0 names no texture"));

    TextureFixture stale({.check = check});
    auto texture = create_texture(stale.device, stale.filled({1, 2, 3, 4})).value();
    const auto handle = texture.native_handle();
    stale.sample_row(handle).value();
    texture = {};
    CHECK(fails(stale.sample_row(handle), fault, "use after free"));

    TextureFixture mixed({.check = check});
    const auto surface = create_surface(mixed.device, mixed.filled({1})).value();
    CHECK(fails(mixed.sample_row(surface.native_handle()), fault, "but a surface"));
  }
}

TEST_CASE_FIXTURE(CheckedTextures, "a texture in a struct does not reach a buffer that is gone") {
  auto rows = allocate_tensor<float>(stream, Extents{1, 4}).value();
  stream.fill(rows, 1).value();
  const auto texture = create_texture(device, rows).value();
  rows = {};
  CHECK(fails(sample_row(texture.native_handle()), fault, "use after free"));
}

TEST_CASE_FIXTURE(CheckedTextures, "an instruction for another geometry is found") {
  stream.launch(named("fetch"), one_row, create_texture(device, filled({1, 2})).value(), values).value();
  CHECK(fails(stream.sync(), fault, "another geometry than that of a texture of a 2-D array"));
}

TEST_CASE_FIXTURE(CheckedTextures, "using a texel that nothing wrote is found") {
  const auto image = allocate_texels<float>(device, Extents{2, 4}).value();
  const auto texture = create_texture(device, image, {.filter = Filter::linear}).value();
  stream.copy(Values{1, 2, 3, 4}, image[0]).value();
  sample_row(texture.native_handle()).value();
  stream.launch(named("sample"), one_thread, texture, 0.5F, 0.6F, values).value();
  CHECK(fails(stream.sync(), fault, "[uninitialized] read of 4 bytes at offset 16 of a 32-byte array"));
}

TEST_CASE_FIXTURE(CheckedTextures, "a channel that is not used needs no value") {
  const auto pair = allocate<float>(stream, 2).value();
  stream.fill(pair.first(1), 3).value();
  const auto image = allocate_texels<std::array<float, 2>>(device, Extents{1, 1}).value();
  stream.copy(reinterpret<std::array<float, 2>>(pair), image).value();
  stream.launch(named("sample_red"), one_thread, create_texture(device, image).value(), values).value();
  CHECK(stream.download(values.first(1)).value()[0] == 6);
}

TEST_CASE_FIXTURE(CheckedTextures, "a surface's texels have no values until they are stored") {
  const auto surface = create_surface(device, allocate_texels<float>(device, Extents{1, 4}).value()).value();
  stream.launch(named("shift"), one_row, surface, 1).value();
  CHECK(fails(stream.sync(), fault, "[uninitialized]"));
}

TEST_CASE_FIXTURE(CheckedTextures, "threads that race on a surface are found") {
  const auto surface = create_surface(device, filled(Values(64, 1))).value();
  stream.launch(named("shift"), {.grid = 1, .block = 64}, surface, 1).value();
  stream.sync().value();
  stream.launch(named("shift"), {.grid = 1, .block = 64}, surface, 0).value();
  CHECK(fails(stream.sync(), fault, "[race]"));
}

TEST_CASE("streams that race on an array are found") {
  for (const bool waits : {true, false}) {
    CheckedTextures fixture;
    const auto image = fixture.filled({1, 2, 3, 4});
    const auto texture = create_texture(fixture.device, image).value();
    fixture.stream.sync().value();
    auto other = fixture.device.create_stream().value();
    other.copy(TextureFixture::Values(4), image).value();
    if (waits) other.sync().value();
    static_cast<void>(fixture.sample_row(texture.native_handle()));
    const Status status = fixture.device.sync();
    CHECK((waits ? status.has_value() : fails(status, fault, "[stream-race]")));
  }
}

TEST_CASE_FIXTURE(TextureFixture, "a texture or an array of another device is refused") {
  TextureFixture far;
  const auto image = far.filled({1, 2, 3, 4});
  CHECK(fails(create_texture(device, image), Errc::invalid_argument, "another device"));
  CHECK(fails(stream.copy(image, values), Errc::invalid_argument, "another device"));
  CHECK(fails(stream.launch(named("fetch"), one_row, create_texture(far.device, image).value(), values),
              Errc::invalid_argument, "another device"));
}

TEST_CASE("a dropped array makes room for the next") {
  constexpr std::size_t side = 1024;
  Fixture fixture({.memory_limit = 5 * side * side});
  for (int i = 0; i < 4; ++i) {
    const auto image = allocate_texels<float>(fixture.device, Extents{side, side}).value();
    CHECK(fails(allocate_texels<float>(fixture.device, Extents{side, side}), Errc::out_of_memory));
    fixture.stream.copy(image[0], image[1]).value();
  }
}

}  // namespace
}  // namespace gpux::test
