// Tensors, their views, and strided copies and fills.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "support/fixture.hpp"
#include "support/gate.hpp"

namespace gpux::test {
namespace {

static_assert(std::is_convertible_v<const Tensor<int, 2>&, TensorView<const int, 2>>);
static_assert(!std::is_convertible_v<TensorView<const int, 2>, TensorView<int, 2>>);
static_assert(!std::is_copy_constructible_v<Tensor<int, 2>>);
static_assert(!std::is_invocable_v<TensorView<int, 1>, int>, "the host cannot index a device's memory");

/// A way to pick a box of rank 4 from a flat array, which applies alike to any kind of memory.
struct Selection {
  static constexpr std::size_t rank = 4;

  Selection(std::mt19937& random, const Extents<rank>& its_extents) : extents(its_extents) {
    std::iota(order.begin(), order.end(), 0);
    if (random() % 3 == 0) std::ranges::shuffle(order, random);
    for (std::size_t axis = 0; axis < rank; ++axis) {
      step[axis] = std::array{1, 1, 1, 1, 2, 3, -1, -2}[random() % 8];
      const std::size_t reach = (extents[axis] - 1) * static_cast<std::size_t>(std::abs(step[axis]));
      const std::size_t before = random() % 3 / 2;
      first[axis] = before + (step[axis] < 0 ? reach : 0);
      whole[axis] = before + reach + 1 + (random() % 3 / 2);
    }
    std::ptrdiff_t stride = 1;
    for (std::size_t i = rank; i-- > 0;) {
      strides[order[i]] = stride;
      stride = (stride * static_cast<std::ptrdiff_t>(whole[order[i]])) + static_cast<std::ptrdiff_t>(random() % 5 / 4);
    }
    size = static_cast<std::size_t>(stride);
  }

  [[nodiscard]] auto of(auto& range) const {
    auto view = as_tensor(range, whole, strides);
    for (std::size_t axis = 0; axis < rank; ++axis) view = view.slice(axis, first[axis], extents[axis], step[axis]);
    return view;
  }

  /// Where the elements lie, in row-major order; worked out without the library.
  [[nodiscard]] std::vector<std::size_t> places() const {
    std::vector<std::size_t> all(extents[0] * extents[1] * extents[2] * extents[3]);
    for (std::size_t number = 0; number < all.size(); ++number) {
      for (std::size_t axis = rank, rest = number; axis-- > 0; rest /= extents[axis]) {
        all[number] += (first[axis] + (rest % extents[axis] * static_cast<std::size_t>(step[axis]))) *
                       static_cast<std::size_t>(strides[axis]);
      }
    }
    return all;
  }

  Extents<rank> extents;
  Extents<rank> whole;
  Extents<rank> first;
  Strides<rank> step;
  Strides<rank> strides;
  std::array<std::size_t, rank> order{};
  std::size_t size = 0;
};

Extents<4> random_extents(std::mt19937& random) {
  return {1 + (random() % 2), 1 + (random() % 4), 1 + (random() % 5), 1 + (random() % 6)};
}

template <class T>
std::vector<T> random_elements(std::mt19937& random, std::size_t count) {
  std::vector<T> elements(count);
  for (std::byte& byte : std::as_writable_bytes(std::span(elements))) byte = static_cast<std::byte>(random());
  return elements;
}

TEST_CASE_TEMPLATE("any strided copy or fill moves the chosen elements and no others", T, std::uint32_t,
                   std::array<std::uint8_t, 3>) {
  Fixture fixture;
  Stream<>& stream = fixture.stream;
  std::mt19937 random(sizeof(T));
  for (int round = 0; round < 300; ++round) {
    CAPTURE(round);
    const Extents<4> extents = random_extents(random);
    const Selection from(random, extents);
    const Selection to(random, extents);
    const auto source = random_elements<T>(random, from.size);
    auto target = random_elements<T>(random, to.size);
    auto expected = target;

    // Each is the device's or pinned.
    const auto on_device = std::pair(stream.upload(source).value(), stream.upload(target).value());
    const auto pinned = std::pair(allocate_pinned<T>(fixture.device, from.size).value(),
                                  allocate_pinned<T>(fixture.device, to.size).value());
    std::ranges::copy(source, pinned.first.begin());
    std::ranges::copy(target, pinned.second.begin());
    const Span<const T> reached_source = random() % 3 == 0 ? Span(pinned.first) : Span(on_device.first);
    const Span<T> reached_target = random() % 3 == 0 ? Span(pinned.second) : Span(on_device.second);

    const int way = round % 4;
    const auto sources = from.places();
    const auto targets = to.places();
    for (std::size_t i = 0; i < targets.size(); ++i) expected[targets[i]] = source[way == 3 ? 0 : sources[i]];
    if (way == 0) stream.copy(from.of(reached_source), to.of(target)).value();
    if (way == 1) stream.copy(from.of(source), to.of(reached_target)).value();
    if (way == 2) stream.copy(from.of(reached_source), to.of(reached_target)).value();
    if (way == 3) stream.fill(to.of(reached_target), source[0]).value();
    if (way != 0) target = stream.download(reached_target).value();
    REQUIRE((target == expected));
  }
}

TEST_CASE_FIXTURE(Fixture, "a copy within one buffer is refused just if its sides share an element") {
  std::mt19937 random(7);
  int refused = 0;
  for (int round = 0; round < 200; ++round) {
    CAPTURE(round);
    const Extents<4> extents{1, 1 + (random() % 2), 1 + (random() % 3), 2 + (random() % 2)};
    const Selection from(random, extents);
    const Selection to(random, extents);
    const std::size_t shift = random() % 8;
    const Ints before = counting(std::max(from.size, to.size + shift));
    const auto buffer = stream.upload(before).value();
    const auto shifted = buffer.subspan(shift);
    const auto sources = from.places();
    auto targets = to.places();
    for (std::size_t& place : targets) place += shift;

    const Status copied = stream.copy(from.of(buffer), to.of(shifted));
    Ints expected = before;
    if (sources != targets && std::ranges::find_first_of(sources, targets) != sources.end()) {
      REQUIRE(fails(copied, Errc::invalid_argument, "overlap"));
      ++refused;
    } else {
      REQUIRE(copied.has_value());
      for (std::size_t i = 0; i < targets.size(); ++i) expected[targets[i]] = before[sources[i]];
    }
    REQUIRE(stream.download(buffer).value() == expected);
  }
  CHECK(refused > 20);
  CHECK(refused < 180);
}

TEST_CASE_FIXTURE(Fixture, "the halves and the alternate elements of a large matrix do not overlap") {
  const auto matrix = allocate_tensor<int>(stream, Extents{2000, 2000}).value();
  stream.fill(matrix, 0).value();
  stream.fill(matrix.slice(1, 0, 1000, 2).slice(1, 0, 500), 5).value();
  stream.copy(matrix.slice(1, 0, 1000), matrix.slice(1, 1000, 1000)).value();
  stream.copy(matrix.slice(1, 0, 1000, 2), matrix.slice(1, 1, 1000, 2)).value();
  CHECK(std::ranges::count(stream.download(matrix).value(), 5) == 2000 * 2000);
}

TEST_CASE_FIXTURE(Fixture, "views pick what their names say") {
  const Ints values = counting(24);
  const auto cube = stream.upload(as_tensor(values, Extents{2, 3, 4})).value();
  CHECK(cube.extents() == Extents{2, 3, 4});
  CHECK(cube.strides() == Strides{12, 4, 1});
  CHECK(cube.size_bytes() == 96);
  CHECK(cube[1].native_handle() == cube.span().native_handle() + 48);
  CHECK(stream.download(cube[1][2]).value() == Ints{20, 21, 22, 23});
  CHECK(stream.download(cube[1][2][3]).value() == Ints{23});
  CHECK(stream.download(cube.select(2, 1)).value() == Ints{1, 5, 9, 13, 17, 21});
  CHECK(stream.download(cube.window({1, 1, 1}, {1, 2, 2})).value() == Ints{17, 18, 21, 22});
  CHECK(stream.download(cube[0].slice(1, 0, 2).transpose()).value() == Ints{0, 4, 8, 1, 5, 9});
  CHECK(stream.download(cube[0][0].reverse(0)).value() == Ints{3, 2, 1, 0});
  CHECK(stream.download(cube.reshape(Extents{6, 4})[4]).value() == Ints{16, 17, 18, 19});
  CHECK(stream.download(cube[1].span().first(2)).value() == Ints{12, 13});
  CHECK(stream.download_async(cube.select(1, 0))->get().value() == Ints{0, 1, 2, 3, 12, 13, 14, 15});
  CHECK(stream.download(as_tensor(cube.span(), Extents{3, 2}, Strides{0, -2})).value() == Ints{2, 0, 2, 0, 2, 0});
  CHECK(as_tensor<2>(values, {4, 6}).transpose()(5, 1) == 11);
  CHECK_THROWS_AS(static_cast<void>(as_tensor<2>(values, {4, 6})(4, 0)), Exception);
}

TEST_CASE_FIXTURE(Fixture, "the rows of a pitched tensor are aligned, whatever its elements") {
  using Triple = std::array<float, 3>;
  const auto volume = allocate_tensor<Triple, 3>(device, {2, 3, 70}, {.pitched = true}).value();
  CHECK(volume.strides() == Strides{3 * 128, 128, 1});
  CHECK(!volume.is_contiguous());
  CHECK(reinterpret_cast<std::uintptr_t>(volume[1][1].address()) % 256 == 0);
  stream.fill(volume, {1, 2, 3}).value();
  CHECK(stream.download(volume).value() == std::vector<Triple>(420, {1, 2, 3}));
}

TEST_CASE_FIXTURE(Fixture, "a kernel takes a tensor as the address of its first element") {
  const auto matrix = allocate_tensor<int>(stream, Extents{3, 32}, {.pitched = true}).value();
  stream.copy(Ints(96, 0), matrix).value();
  stream.launch(kernel("add"), one_warp, matrix, 1).value();
  stream.launch(gpux::kernel<void(int*, int)>(program, "add").value(), one_warp, matrix[1], 2).value();
  stream.launch(kernel("add"), one_warp, std::vector<Argument>{matrix[2], 3}).value();
  CHECK(stream.download(matrix.select(1, 31)).value() == Ints{1, 2, 3});
}

TEST_CASE_FIXTURE(Fixture, "strided copies keep the rules of plain ones on when they return") {
  const auto pinned = allocate_pinned<int>(device, 8).value();
  const auto matrix = allocate_tensor<int>(device, Extents{2, 2}, {.pitched = true}).value();
  std::ranges::fill(pinned, 0);
  Ints values = counting(6);
  Gate gate(stream);
  stream.copy(as_tensor(values, Extents{2, 3}).slice(1, 1, 2), as_tensor(pinned, Extents{2, 4}).slice(1, 0, 2)).value();
  stream.copy(as_tensor(pinned, Extents{2, 4}).slice(1, 0, 2), matrix).value();
  stream.copy(matrix, as_tensor(pinned, Extents{2, 4}).slice(1, 2, 2)).value();
  std::ranges::fill(values, 9);
  gate.open();
  CHECK(stream.download(pinned).value() == Ints{1, 2, 1, 2, 4, 5, 4, 5});
}

TEST_CASE_FIXTURE(Fixture, "a tensor without elements is usable") {
  const auto none = allocate_tensor<int>(stream, Extents{3, 0, 5}, {.pitched = true}).value();
  CHECK(none.empty());
  CHECK(none[2].extents() == Extents{0, 5});
  CHECK(stream.fill(none.reverse(1), 1).has_value());
  CHECK(stream.copy(Ints{}, none).has_value());
  CHECK(stream.download(none.span()).value().empty());
}

TEST_CASE_FIXTURE(Fixture, "wrong extents and strides are errors that harm nothing") {
  const Ints values = counting(12);
  std::optional matrix = stream.upload(as_tensor(values, Extents{3, 4})).value();
  const auto flat = matrix->span();
  constexpr auto lowest = std::numeric_limits<std::ptrdiff_t>::min();
  CHECK(fails(allocate_tensor<int>(stream, Extents{-1, 4}), Errc::out_of_memory, "(-1, 4)"));
  CHECK(fails(allocate_tensor<int>(stream, Extents{1L << 32, 1L << 32}), Errc::out_of_memory));
  CHECK(fails(stream.copy(Ints(13), *matrix), Errc::size_mismatch, "there are 13"));
  CHECK(fails(stream.copy(as_tensor(values, Extents{4, 3}), *matrix), Errc::size_mismatch, "(4, 3)"));
  CHECK(fails(stream.copy(values, matrix->slice(0, 2, 2)), Errc::out_of_range, "axis 0"));
  CHECK(fails(stream.fill(matrix->slice(1, 0, 2, 0), 0), Errc::out_of_range));
  CHECK(fails(stream.fill(matrix->slice(1, 3, 2, lowest), 0), Errc::out_of_range));
  CHECK(fails(stream.fill(matrix->select(2, 0), 0), Errc::out_of_range, "no axis 2"));
  CHECK(fails(stream.fill((*matrix)[3][0], 0), Errc::out_of_range, "index 3"));
  CHECK(fails(stream.fill(matrix->transpose().span(), 0), Errc::invalid_argument, "not contiguous"));
  CHECK(fails(stream.fill(matrix->transpose().reshape(Extents{12}), 0), Errc::invalid_argument, "not contiguous"));
  CHECK(fails(stream.fill(as_tensor(flat, Extents{3, 4}, Strides{5, 1}), 0), Errc::out_of_range, "14 elements"));
  CHECK(fails(stream.fill(as_tensor(flat, Extents{3}, Strides{lowest}), 0), Errc::invalid_argument));
  CHECK(fails(stream.fill(as_tensor(flat, Extents{3, 4}, Strides{2, 1}), 0), Errc::invalid_argument, "overlap"));
  CHECK(fails(stream.copy(values, as_tensor(flat, Extents{3, 4}, Strides{0, 1})), Errc::invalid_argument, "overlap"));
  CHECK(fails(stream.launch(kernel("add"), one_thread, (*matrix)[3], 1), Errc::out_of_range));
  CHECK(fails(Fixture().stream.fill(*matrix, 0), Errc::invalid_argument, "another device"));
  CHECK(fails(stream.copy(ArrayView<int, 0>(), (*matrix)[0][0]), Errc::expired));
  CHECK(stream.download(*matrix).value() == values);

  const TensorView view = *matrix;
  const auto taken = std::move(*matrix);
  CHECK(fails(stream.fill(*matrix, 0), Errc::expired));
  CHECK(stream.download(view).value() == values);
  const auto orphan = allocate_tensor<int>(stream, Extents{2, 2})->transpose();
  CHECK(fails(stream.download(orphan[1]), Errc::expired));
  CHECK(fails(stream.fill(as_tensor(Span<int>(), Extents{2}, Strides{1}), 0), Errc::expired));
}

TEST_CASE_FIXTURE(Fixture, "strides that would take too many transfers are refused, unless the host can rearrange") {
  const Ints values = counting(100'000);
  const auto forward = stream.upload(as_tensor(values, Extents{values.size()})).value();
  const auto backward = stream.upload(as_tensor(values, Extents{values.size()}).reverse(0)).value();
  CHECK(fails(stream.copy(forward, backward.reverse(0)), Errc::unsupported, "in a kernel"));
  CHECK(stream.download(backward.reverse(0)).value() == values);
  stream.copy(forward.reverse(0), backward.reverse(0)).value();
  CHECK(stream.download(backward).value() == values);
}

}  // namespace
}  // namespace gpux::test
