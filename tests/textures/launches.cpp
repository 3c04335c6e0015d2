// Textures and surfaces as the arguments of launches and of graphs, on every backend.
#include <array>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "support/gate.hpp"
#include "support/own_process.hpp"
#include "textures/texture_fixture.hpp"

namespace gpux::test {
namespace {

TEST_CASE_FIXTURE(TextureFixture, "a linear filter has weights in 256ths") {
  const auto texture = create_texture(device, filled({0, 256}), {.filter = Filter::linear}).value();
  const auto sample = gpux::kernel<void(unsigned long long, float, float, float*)>(kernels, "sample").value();
  for (const auto& [x, expected] : {std::pair(0.5, 0), {0.6, 26}, {1.0, 128}, {1.499, 256}, {9.0, 256}}) {
    stream.launch(sample, one_thread, texture, x, 0.5, values).value();
    CHECK(stream.download(values.first(1)).value()[0] == static_cast<float>(expected));
  }
}

TEST_CASE_FIXTURE(TextureFixture, "the border of an integer texture is the nearest integer that it holds") {
  const auto bytes = allocate_texels<std::int8_t>(device, Extents{1, 1}).value();
  for (const auto& [colour, expected] :
       {std::pair(-7.0, -7), {1e9, 127}, {-1e30, -128}, {std::numeric_limits<double>::quiet_NaN(), 0}}) {
    const auto texture = create_texture(device, bytes, {.address = AddressMode::border, .border = {colour}}).value();
    stream.launch(named("sample"), one_thread, texture, -1.0F, 0.5F, values).value();
    CHECK(stream.download(reinterpret<int>(values.first(1))).value()[0] == expected);
  }
}

TEST_CASE_FIXTURE(TextureFixture, "a 1-D texture has a border only at its ends") {
  const auto line = allocate_texels<float>(device, Extents{3}).value();
  stream.copy(Values{2, 4, 6}, line).value();
  const TextureOptions options{.filter = Filter::linear, .address = AddressMode::border, .border = {100}};
  stream.launch(named("sample_line"), one_row, create_texture(device, line, options).value(), values).value();
  CHECK(stream.download(values).value() == Values{51, 3, 5, 53});
}

TEST_CASE_FIXTURE(TextureFixture, "a kernel reads through a texture what another stored through a surface") {
  const auto image = allocate_texels<float>(device, Extents{1, 4}).value();
  stream.launch(named("store"), one_row, create_surface(device, image).value(), 4, 1.0F).value();
  sample_row(create_texture(device, image).value().native_handle()).value();
  CHECK(stream.download(values).value() == Values{2, 4, 6, 8});
  CHECK(stream.download(image).value() == Values{1, 2, 3, 4});
}

TEST_CASE_FIXTURE(TextureFixture, "the threads of a warp may each name another texture") {
  std::vector<Texture<>> textures;
  std::vector<unsigned long long> handles;
  for (const float value : {5.0F, 6.0F, 7.0F, 8.0F}) {
    handles.push_back(textures.emplace_back(create_texture(device, filled({value})).value()).native_handle());
  }
  stream.launch(named("sample_each"), one_row, stream.upload(handles).value(), values).value();
  CHECK(stream.download(values).value() == Values{5, 6, 7, 8});
}

TEST_CASE_FIXTURE(TextureFixture, "a texture and its array may be dropped while work waits to use them") {
  auto texture = create_texture(device, filled({1, 2, 3, 4})).value();
  const Kernel<> doubling = named("sample_row");
  {
    Gate gate(stream);
    stream.launch(doubling, one_row, Job{texture.native_handle(), values.address()}).value();
    texture = {};
  }
  CHECK(stream.download(values).value() == Values{2, 4, 6, 8});
}

TEST_CASE_FIXTURE(TextureFixture, "a launch refuses a texture that is empty or whose buffer is gone") {
  auto source = stream.upload(Values{1, 2, 3}).value();
  auto texture = create_texture(device, source).value();
  const std::vector<Argument> arguments{texture, values};
  stream.launch(named("fetch"), one_row, arguments).value();
  CHECK(stream.download(values).value() == Values{1, 2, 3, 0});
  CHECK(fails(stream.launch(named("sample"), one_thread, texture, texture, 0.0F, values), Errc::argument_mismatch));
  source = {};
  CHECK(fails(stream.launch(named("fetch"), one_row, texture, values), Errc::expired, "argument 1"));
  CHECK(fails(stream.launch(named("fetch"), one_row, arguments), Errc::expired));
  CHECK(fails(stream.launch(named("fetch"), one_row, Texture<>(), values), Errc::expired, "texture"));
}

TEST_CASE_FIXTURE(TextureFixture, "a graph copies texels and samples them at each launch") {
  const auto input = allocate_pinned<float>(device, 4).value();
  const auto image = allocate_texels<float>(device, Extents{1, 4}).value();
  auto other = allocate_texels<float>(device, Extents{2, 4}).value();
  const auto surface = create_surface(device, image).value();
  const auto work = [&]() -> Status {
    GPUX_TRY(stream.copy(input, image));
    GPUX_TRY(stream.launch(named("shift"), one_row, surface, 1));
    GPUX_TRY(stream.copy(image[0], other[1]));
    return stream.copy(other[1], values);
  };
  const Graph<> graph = stream.capture(work).value();
  CHECK(graph.nodes()[0].bytes == 16);
  const RunnableGraph<> runnable = graph.instantiate().value();
  for (const float first : {1.0F, 10.0F}) {
    std::ranges::copy(Values{0, first, 2, 3}, input.begin());
    stream.launch(runnable).value();
    CHECK(stream.download(values).value() == Values{2 * first, 4, 6, 0});
  }
  other = {};
  CHECK(fails(stream.launch(runnable), Errc::expired));
  CHECK(fails(stream.capture([&] { return stream.copy(Values(4), image); }), Errc::not_permitted, "ordinary"));
}

TEST_CASE_FIXTURE(TextureFixture, "a graph refuses to run once its texture or that texture's buffer is gone") {
  for (const bool drops_buffer : {false, true}) {
    auto source = stream.upload(Values{1, 2, 3, 4}).value();
    auto texture = create_texture(device, source).value();
    const auto work = [&] { return stream.launch(named("fetch"), one_row, texture, values); };
    const RunnableGraph<> runnable = stream.capture(work).value().instantiate().value();
    stream.launch(runnable).value();
    CHECK(stream.download(values).value() == Values{1, 2, 3, 4});
    if (drops_buffer) source = {};
    if (!drops_buffer) texture = {};
    CHECK(fails(stream.launch(runnable), Errc::expired));
  }
}

FaultKind fault_of_store(int step) {
  TextureFixture fixture;
  const auto surface = create_surface(fixture.device, fixture.filled({1, 2, 3, 4})).value();
  fixture.stream.launch(fixture.named("store"), TextureFixture::one_row, surface, step, 0.0F).value();
  return fixture.stream.sync().error().fault_kind().value();
}

TEST_CASE("a store beyond a surface is a fault") {
  if (ran_in_own_process()) return;
  CHECK(fault_of_store(8) == FaultKind::out_of_bounds);
}

TEST_CASE("a store to a surface at a misaligned byte is a fault") {
  if (ran_in_own_process()) return;
  CHECK(fault_of_store(1) == FaultKind::misaligned);
}

}  // namespace
}  // namespace gpux::test
