// Arrays of texels, their views and their copies, and which textures can be made, on every backend.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <random>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/fixture.hpp"

namespace gpux::test {
namespace {

struct Pair {
  short x, y;
};
struct Half {
  std::uint16_t bits;
};

static_assert(detail::format_of<Pair>() == TexelFormat{ChannelType::s16, 2});
static_assert(detail::format_of<std::array<std::uint8_t, 4>>() == TexelFormat{ChannelType::u8, 4});
static_assert(detail::format_of<unsigned>() == TexelFormat{ChannelType::u32, 1});
static_assert(!detail::format_of<double>() && !detail::format_of<Half>());
static_assert(!std::is_copy_constructible_v<TexelArray<int, 2>> && std::is_copy_constructible_v<TexelView<int, 2>>);
static_assert(!std::is_copy_constructible_v<Texture<>> && std::is_nothrow_move_assignable_v<Surface<>>);

/// Copies random windows in and out, by way of each kind of memory, and keeps a model of the array.
template <std::size_t Rank>
void check_windows(Fixture& fixture, const Extents<Rank>& extents, TexelArrayKind kind) {
  Stream<>& stream = fixture.stream;
  const auto array = allocate_texels<int>(fixture.device, extents, {.kind = kind}).value();
  const auto twin = allocate_texels<int>(fixture.device, extents, {.kind = kind}).value();
  Ints model = counting(array.size());
  stream.copy(model, array).value();
  const auto pitched = allocate_tensor<int>(stream, extents, {.pitched = true}).value();
  const auto pinned = allocate_pinned<int>(fixture.device, array.size()).value();
  std::mt19937 random(Rank);
  for (int round = 0; round < 12; ++round) {
    Extents<Rank> from;
    Extents<Rank> to;
    Extents<Rank> counts;
    for (std::size_t axis = 0; axis < Rank; ++axis) {
      counts[axis] = 1 + (random() % extents[axis]);
      from[axis] = random() % (extents[axis] - counts[axis] + 1);
      to[axis] = random() % (extents[axis] - counts[axis] + 1);
    }
    const auto by_way_of = [&](const auto& way) {
      stream.copy(array.window(from, counts), way.window(to, counts)).value();
      stream.copy(way.window(to, counts), array.window(to, counts)).value();
    };
    Ints ordinary(model.size());
    if (round % 4 == 0) by_way_of(twin);
    if (round % 4 == 1) by_way_of(pitched);
    if (round % 4 == 2) by_way_of(as_tensor(pinned, extents));
    if (round % 4 == 3) by_way_of(as_tensor(ordinary, extents));

    const auto moved = stream.upload(as_tensor(model, extents).window(from, counts)).value();
    stream.copy(moved, as_tensor(model, extents).window(to, counts)).value();
    REQUIRE(stream.download(array).value() == model);
  }
}

TEST_CASE_FIXTURE(Fixture, "windows of every kind of array are copied to and from every kind of memory") {
  check_windows(*this, Extents{37}, TexelArrayKind::plain);
  check_windows(*this, Extents{5, 9}, TexelArrayKind::plain);
  check_windows(*this, Extents{5, 9}, TexelArrayKind::layered);
  check_windows(*this, Extents{3, 4, 5}, TexelArrayKind::plain);
  check_windows(*this, Extents{3, 4, 5}, TexelArrayKind::layered);
  check_windows(*this, Extents{6, 3, 3}, TexelArrayKind::cubemap);
  check_windows(*this, Extents{12, 2, 2}, TexelArrayKind::layered_cubemap);
}

TEST_CASE_FIXTURE(Fixture, "an array is copied with any range, and a layer at a time") {
  const auto array = allocate_texels<int>(device, Extents{2, 1, 3}, {.kind = TexelArrayKind::layered}).value();
  CHECK(array.extents() == Extents{2, 1, 3});
  stream.copy(std::list{1, 2, 3}, array[0]).value();
  stream.copy(stream.upload(Ints{4, 5, 6}).value(), array[1][0]).value();
  std::list<int> all(6);
  stream.copy(array, all).value();
  CHECK(all == std::list{1, 2, 3, 4, 5, 6});
  const auto line = allocate_texels<int>(device, Extents{3}).value();
  stream.copy(array[1][0], line).value();
  stream.copy(array[0].slice(1, 0, 1), array[0].slice(1, 2, 1)).value();
  CHECK(fails(stream.copy(array[0], array[1]), Errc::unsupported, "same array"));
  CHECK(stream.download(line).value() == Ints{4, 5, 6});
  CHECK(stream.download(array).value() == Ints{1, 2, 1, 4, 5, 6});
  CHECK(stream.copy(Ints{}, line.slice(0, 3, 0)).has_value());
}

TEST_CASE_FIXTURE(Fixture, "an array that no GPU can hold is refused, with its limit") {
  constexpr Errc invalid = Errc::invalid_argument;
  CHECK(fails(allocate_texels<int>(device, Extents{131'073}), invalid, "from 1 to 131072"));
  CHECK(fails(allocate_texels<int>(device, Extents{-2, 4}), invalid, "not -2"));
  CHECK(fails(allocate_texels<int>(device, Extents{4, 0}), invalid, "width"));
  CHECK(fails(allocate_texels<int>(device, Extents{(1LL << 32) + 1, 1, 1}), invalid, "depth"));
  CHECK(fails(allocate_texels<int>(device, Extents{2049, 4}, {.kind = TexelArrayKind::layered}), invalid, "2048"));
  CHECK(fails(allocate_texels<int>(device, Extents{4}, {.kind = TexelArrayKind::layered}), invalid, "2 or 3 axes"));
  CHECK(fails(allocate_texels<int>(device, Extents{6, 4, 5}, {.kind = TexelArrayKind::cubemap}), invalid, "square"));
  CHECK(
      fails(allocate_texels<int>(device, Extents{7, 4, 4}, {.kind = TexelArrayKind::layered_cubemap}), invalid, "six"));
  CHECK(fails(allocate_texels<std::array<char, 3>>(device, Extents{4}), invalid, "1, 2 or 4 channels"));
  CHECK(fails(allocate_texels<Half>(device, Extents{4}), invalid, "`format`"));
  CHECK(fails(allocate_texels<Half>(device, Extents{4}, {.format = TexelFormat{}}), Errc::size_mismatch, "4 bytes"));
  CHECK(fails(allocate_texels<int>(device, Extents{16'384, 16'384, 16'384}), Errc::out_of_memory));
  CHECK(fails(allocate_texels<int>(Device<>(), Extents{4}), Errc::expired));
}

TEST_CASE_FIXTURE(Fixture, "arrays at each limit can be made") {
  CHECK(create_texture(device, allocate_texels<char>(device, Extents{131'072}).value()).has_value());
  CHECK(create_surface(device, allocate_texels<char>(device, Extents{32'768}).value()).has_value());
  CHECK(create_surface(device, allocate_texels<char>(device, Extents{1, 131'072}).value()).has_value());
  CHECK(allocate_texels<char>(device, Extents{65'536, 1}).has_value());
  CHECK(allocate_texels<char>(device, Extents{16'384, 1, 1}).has_value());
  CHECK(allocate_texels<char>(device, Extents{1, 1, 16'384}).has_value());
  CHECK(allocate_texels<char>(device, Extents{1, 32'768}, {.kind = TexelArrayKind::layered}).has_value());
  CHECK(allocate_texels<char>(device, Extents{2048, 1, 1}, {.kind = TexelArrayKind::layered}).has_value());
  CHECK(allocate_texels<char>(device, Extents{2046, 1, 1}, {.kind = TexelArrayKind::layered_cubemap}).has_value());
}

TEST_CASE_FIXTURE(Fixture, "a wrong copy of texels is an error, and harms nothing") {
  auto array = allocate_texels<int>(device, Extents{3, 4}).value();
  const auto layers = allocate_texels<int>(device, Extents{3, 4}, {.kind = TexelArrayKind::layered}).value();
  const auto tensor = allocate_tensor<int>(stream, Extents{4, 3}).value();
  stream.copy(counting(12), array).value();
  CHECK(fails(stream.copy(counting(11), array), Errc::size_mismatch));
  CHECK(fails(stream.copy(tensor, array), Errc::size_mismatch, "(4, 3)"));
  CHECK(fails(stream.copy(tensor.transpose(), array), Errc::unsupported, "contiguous"));
  CHECK(fails(stream.copy(tensor.reshape(Extents{3, 4}).reverse(0), array), Errc::unsupported));
  CHECK(fails(stream.copy(layers, array), Errc::unsupported, "layers"));
  CHECK(fails(stream.copy(counting(4), array[3]), Errc::out_of_range, "(3, 4)"));
  CHECK(fails(stream.copy(array.window({0, 0}, {2, 2}), array.window({1, 1}, {2, 2})), Errc::invalid_argument,
              "overlap"));
  CHECK(fails(stream.copy(Span<int>(), array), Errc::expired));
  CHECK(stream.download(array).value() == counting(12));

  const TexelView view = array[1];
  const auto moved = std::move(array);
  CHECK(stream.download(view).value() == Ints{4, 5, 6, 7});
  CHECK(fails(stream.download(TexelArray<int, 2>()), Errc::expired, "array"));
  const TexelView gone = allocate_texels<int>(device, Extents{3, 4}).value();
  CHECK(gone.native_handle() == 0);
  CHECK(fails(stream.copy(counting(4), gone[7]), Errc::expired));
}

TEST_CASE_FIXTURE(Fixture, "options that the driver would ignore or refuse are errors") {
  constexpr Errc invalid = Errc::invalid_argument;
  const auto ints = allocate_texels<int>(device, Extents{4, 4}).value();
  CHECK(fails(create_texture(device, ints, {.filter = Filter::linear}), invalid, "normalized_reads"));
  CHECK(fails(create_texture(device, ints, {.normalized_reads = true}), invalid, "8 or 16 bits"));
  CHECK(fails(create_texture(device, ints, {.address = AddressMode::wrap}), invalid, "normalized_coordinates"));
  CHECK(fails(create_texture(device, ints, {.filter = Filter{7}}), invalid, "enumerators"));
  CHECK(fails(create_texture(device, ints, {.format = TexelFormat{ChannelType::u8, 2}}), Errc::size_mismatch));
  CHECK(fails(create_texture(device, ints[0]), invalid, "leaves out"));
  CHECK(fails(create_texture(device, TexelView<int, 1>()), Errc::expired));

  const auto cubes = allocate_texels<int>(device, Extents{12, 2, 2}, {.kind = TexelArrayKind::layered_cubemap}).value();
  CHECK(fails(create_texture(device, cubes.slice(0, 3, 6)), invalid, "whole layers"));
  CHECK(fails(create_texture(device, cubes.slice(0, 6, 0)), invalid, "whole layers"));
  CHECK(fails(create_surface(device, cubes.slice(0, 6, 6)), invalid, "whole array"));
  CHECK(fails(create_surface(device, allocate_texels<char>(device, Extents{32'769}).value()), invalid, "32768"));

  const auto buffer = allocate<float>(device, 1000).value();
  CHECK(fails(create_texture(device, buffer.subspan(1)), invalid, "512 bytes"));
  CHECK(fails(create_texture(device, buffer.first(0)), invalid, "from 1"));
  CHECK(fails(create_texture(device, buffer.first(1001)), Errc::out_of_range));
  CHECK(fails(create_texture(device, buffer, {.filter = Filter::linear}), invalid, "by index"));
  CHECK(fails(create_texture(device, as_tensor(buffer, Extents{10, 100})), invalid, ".pitched"));
  CHECK(fails(create_texture(device, as_tensor(buffer, Extents{125, 8}).transpose()), invalid, "side by side"));
  CHECK(create_texture(device, buffer.subspan(128)).has_value());
}

TEST_CASE_FIXTURE(Fixture, "any whole buffer can be a texture") {
  std::vector<Buffer<char>> buffers;
  for (const Placement placement : {Placement::pooled, Placement::exact, Placement::driver}) {
    for (const std::size_t size : {1U, 200U, 300U, 700U}) {
      buffers.push_back(allocate<char>(device, size, {.placement = placement}).value());
      CHECK(create_texture(device, buffers.back()).has_value());
    }
  }
}

}  // namespace
}  // namespace gpux::test
