// Buffers, spans, copies and fills, on every backend.
#include <algorithm>
#include <array>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <list>
#include <random>
#include <ranges>
#include <span>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/fixture.hpp"
#include "support/gate.hpp"

namespace gpux::test {
namespace {

struct Own {};
Own extent_of(const auto&);
Own use_of(const auto&);
Own gather(const auto&);

// gpux has functions of these names, and better matches, in its `detail`.
template <class Range>
constexpr bool is_own_call = requires(Range& range) {
  { extent_of(range) } -> std::same_as<Own>;
  { use_of(range) } -> std::same_as<Own>;
  { gather(range) } -> std::same_as<Own>;
};
static_assert(is_own_call<HostBuffer<int>> && is_own_call<Span<int>> && is_own_call<Tensor<int, 2>> &&
              is_own_call<ArrayView<int, 2>> && is_own_call<TexelArray<int, 2>>);

template <class From, class To>
concept Copyable = requires(Stream<>& stream, From from, To to) { stream.copy(from, to); };

static_assert(std::ranges::contiguous_range<HostBuffer<int>> && !std::ranges::range<Buffer<int>>);
static_assert(!std::is_copy_constructible_v<Buffer<int>> && std::is_nothrow_move_assignable_v<Buffer<int>>);
static_assert(std::is_convertible_v<Span<int>, Span<const int>> && !std::is_convertible_v<Span<const int>, Span<int>>);
static_assert(Copyable<Span<const int>, Span<int>> && Copyable<const Ints&, Buffer<int>&> &&
              Copyable<Span<int>, Ints&>);
static_assert(!Copyable<Span<int>, Span<const int>> && !Copyable<Span<int>, Span<float>>);
static_assert(!Copyable<Span<int>, const Ints&> && !Copyable<Ints&, Ints&>);

TEST_CASE_FIXTURE(Fixture, "buffers are aligned, and one of no elements is usable") {
  for (const std::size_t count : {1U, 3U, 1000U}) {
    const auto buffer = allocate<short>(device, count).value();
    CHECK(buffer.size() == count);
    CHECK(buffer.size_bytes() == 2 * count);
    CHECK(reinterpret_cast<std::uintptr_t>(buffer.address()) % 512 == 0);
  }
  const auto none = stream.upload(Ints{}).value();
  CHECK(none.empty());
  CHECK(stream.fill(none, 1).has_value());
  CHECK(stream.copy(none, allocate_pinned<int>(device, 0).value()).has_value());
  CHECK(stream.download(none).value().empty());
}

TEST_CASE_FIXTURE(Fixture, "running out of memory is an error that harms nothing") {
  for (const std::size_t count :
       {std::size_t{1} << 42U, std::size_t{1} << 59U, std::numeric_limits<std::size_t>::max()}) {
    CHECK(fails(allocate<double>(stream, count), Errc::out_of_memory));
  }
  CHECK(fails(allocate_pinned<char>(device, std::size_t{1} << 60U), Errc::out_of_memory));
  CHECK(fails(stream.upload(std::views::iota(0LL, 1LL << 62U)), Errc::out_of_memory, "no host memory"));
  CHECK(stream.download(stream.upload(Ints{1}).value()).value() == Ints{1});
}

TEST_CASE_FIXTURE(Fixture, "slices are those of std::span, and one past the end is an error when used") {
  const Ints values = counting(20);
  const auto buffer = stream.upload(values).value();
  const auto same = [&](const Span<int>& slice, std::span<const int> model) {
    return std::ranges::equal(stream.download(slice).value(), model);
  };
  for (std::size_t n = 0; n <= values.size(); ++n) {
    CHECK(same(buffer.first(n), std::span(values).first(n)));
    CHECK(same(buffer.last(n), std::span(values).last(n)));
    CHECK(same(buffer.subspan(n), std::span(values).subspan(n)));
    CHECK(same(buffer.subspan(n / 2).subspan(1, n / 3), std::span(values).subspan(n / 2).subspan(1, n / 3)));
  }
  const std::size_t huge = std::numeric_limits<std::size_t>::max();
  for (const Span<int>& slice : {buffer.first(21), buffer.last(21), buffer.subspan(21), buffer.subspan(2, huge),
                                 buffer.subspan(huge, 2), buffer.first(21).first(0), buffer.first(21).first(1)}) {
    CHECK(slice.empty());
    CHECK(fails(stream.fill(slice, 0), Errc::out_of_range, "20"));
    CHECK(fails(stream.download(slice), Errc::out_of_range));
    CHECK(fails(stream.launch(kernel("add"), one_thread, slice, 1), Errc::out_of_range, "argument 1"));
  }
}

TEST_CASE_FIXTURE(Fixture, "reinterpret keeps the bytes, and refuses a partial or misaligned element") {
  const auto buffer = stream.upload(std::vector{1.0F, 2.0F, 3.0F}).value();
  CHECK(stream.download(reinterpret<std::uint32_t>(buffer.first(1))).value() == std::vector{0x3F80'0000U});
  CHECK(reinterpret<char>(buffer).size() == 12);
  static_assert(std::is_same_v<decltype(reinterpret<char>(Span<const int>())), Span<const char>>);
  CHECK(fails(stream.fill(reinterpret<double>(buffer), 0), Errc::size_mismatch));
  CHECK(fails(stream.fill(reinterpret<double>(buffer.last(2)), 0), Errc::invalid_argument, "multiple of 8"));
}

TEST_CASE_FIXTURE(Fixture, "a span follows its buffer through a move, and expires with it") {
  auto buffer = stream.upload(Ints{1, 2}).value();
  const Span<const int> span = buffer;
  Buffer<int> taken = std::move(buffer);
  CHECK(fails(stream.download(buffer), Errc::expired));  // NOLINT(bugprone-use-after-move)
  CHECK(stream.download(span).value() == Ints{1, 2});
  taken = stream.upload(Ints{3, 4}).value();
  CHECK(fails(stream.download(span), Errc::expired, "gone"));
  CHECK(fails(stream.download(span.first(3)), Errc::expired));
  CHECK(fails(stream.download(Span<int>()), Errc::expired, "default-constructed"));
}

TEST_CASE_FIXTURE(Fixture, "any sequence of copies and fills among the kinds of memory acts as on plain arrays") {
  constexpr std::size_t size = 64;
  Ints registered_values(size);
  const auto first = allocate<int>(stream, size).value();
  const auto second = allocate<int>(device, size).value();
  const auto pinned = allocate_pinned<int>(device, size).value();
  const auto registered = register_memory(device, registered_values).value();
  const std::array<Span<int>, 4> spans{first, second, pinned, registered};
  std::vector<Ints> models(spans.size(), Ints(size, 0));
  for (const Span<int>& span : spans) stream.fill_bytes(span, 0).value();

  std::mt19937 random(4);
  for (int step = 0; step < 600; ++step) {
    const std::size_t count = random() % size;
    const std::size_t to = random() % spans.size();
    const std::size_t from = (to + 1 + random() % 3) % spans.size();
    const std::size_t offset = random() % (size - count + 1);
    const Span<int> target = spans[to].subspan(offset, count);
    const std::span<int> model = std::span(models[to]).subspan(offset, count);
    Ints ordinary(count);
    switch (random() % 4) {
      case 0:
        stream.copy(spans[from].last(count), target).value();
        std::ranges::copy(std::span(models[from]).last(count), model.begin());
        break;
      case 1:
        stream.fill(target, step).value();
        std::ranges::fill(model, step);
        break;
      case 2:
        std::ranges::generate(ordinary, [&] { return static_cast<int>(random()); });
        stream.copy(ordinary, target).value();
        std::ranges::copy(ordinary, model.begin());
        break;
      default: stream.copy(target, ordinary).value(); REQUIRE(std::ranges::equal(ordinary, model));
    }
  }
  stream.sync().value();
  CHECK(std::ranges::equal(pinned, models[2]));
  CHECK(registered_values == models[3]);
}

TEST_CASE_FIXTURE(Fixture, "copies between spans return at once, and read their source in stream order") {
  const auto source = allocate_pinned<int>(device, 4).value();
  const auto middle = allocate_pinned<int>(device, 4).value();
  const auto target = allocate_pinned<int>(device, 4).value();
  const auto buffer = allocate<int>(device, 4).value();
  std::ranges::fill(target, 0);
  Gate gate(stream);
  stream.copy(source, middle).value();
  stream.copy(middle, buffer).value();
  stream.copy(buffer, target).value();
  std::ranges::fill(source, 7);
  CHECK(target[3] == 0);
  gate.open();
  stream.sync().value();
  CHECK(target[3] == 7);
}

TEST_CASE_FIXTURE(Fixture, "an ordinary source may die as soon as the copy returns") {
  const auto buffer = allocate<int>(device, 8).value();
  const auto pinned = allocate_pinned<int>(device, 8).value();
  Gate gate(stream);
  {
    Ints values(8, 1);
    stream.copy(values, buffer).value();
    stream.copy(values, pinned).value();
    std::ranges::fill(values, 2);
  }
  gate.open();
  CHECK(stream.download(buffer).value() == Ints(8, 1));
  CHECK(stream.download(pinned).value() == Ints(8, 1));
}

TEST_CASE_FIXTURE(Fixture, "so may an ordinary range that lies in pinned memory") {
  const auto pinned = allocate_pinned<int>(device, 8).value();
  const auto buffer = allocate<int>(device, 8).value();
  std::ranges::fill(pinned, 1);
  stream.add_callback([](const Status&) { std::this_thread::sleep_for(std::chrono::milliseconds(30)); }).value();
  stream.copy(std::span(pinned.data(), pinned.size()), buffer).value();
  std::ranges::fill(pinned, 2);
  CHECK(stream.download(buffer).value() == Ints(8, 1));
}

TEST_CASE_FIXTURE(Fixture, "ranges need not be contiguous") {
  const auto buffer = stream.upload(std::list{1, 2, 3}).value();
  std::list<int> back(3);
  stream.copy(buffer, back).value();
  CHECK(back == std::list{1, 2, 3});
  stream.copy(std::views::iota(4, 7), buffer).value();
  CHECK(stream.download(stream.upload(buffer).value()).value() == Ints{4, 5, 6});
  const std::vector<bool> flags{true, false, true};
  CHECK(stream.download(stream.upload(flags).value()).value() == flags);
}

TEST_CASE_FIXTURE(Fixture, "a copy of unequal or overlapping ranges is refused") {
  const auto buffer = stream.upload(counting(8)).value();
  Ints three(3);
  CHECK(fails(stream.copy(buffer, three), Errc::size_mismatch, "8 elements"));
  CHECK(fails(stream.copy(buffer.first(5), buffer.last(5)), Errc::invalid_argument, "overlap"));
  CHECK(fails(stream.copy(buffer.last(5), buffer.first(5)), Errc::invalid_argument, "overlap"));
  stream.copy(buffer, buffer).value();
  CHECK(stream.download(buffer).value() == counting(8));
}

TEST_CASE_TEMPLATE("an element of any size fills at any offset, and no byte beyond", Size,
                   std::integral_constant<std::size_t, 1>, std::integral_constant<std::size_t, 2>,
                   std::integral_constant<std::size_t, 3>, std::integral_constant<std::size_t, 8>,
                   std::integral_constant<std::size_t, 20>) {
  using Element = std::array<std::uint8_t, Size::value>;
  Fixture fixture;
  Stream<>& stream = fixture.stream;
  std::mt19937 random(5);
  for (const std::size_t count : {1U, 2U, 7U, 5000U}) {
    for (std::size_t offset = 0; offset < 4; ++offset) {
      Element element{};
      const std::size_t period = 1 + random() % element.size();
      for (std::size_t i = 0; i < element.size(); ++i) element[i] = static_cast<std::uint8_t>(1 + i % period);
      std::vector<std::uint8_t> model(count * element.size() + 8, 0xEE);
      const auto bytes = stream.upload(model).value();
      stream.fill(reinterpret<Element>(bytes.subspan(offset, count * element.size())), element).value();
      for (std::size_t i = 0; i < count * element.size(); ++i) model[offset + i] = element[i % element.size()];
      REQUIRE(stream.download(bytes).value() == model);
    }
  }
}

TEST_CASE_FIXTURE(Fixture, "kernels reach pinned and registered memory, const too") {
  if (!device.supports(Feature::mapped_memory)) return;
  static constexpr std::array<float, 4> x{1, 2, 3, 4};
  const HostBuffer<const float> constant = register_memory(device, x).value();
  const auto y = allocate_pinned<float>(device, 4).value();
  std::ranges::fill(y, 1.0F);
  stream.launch(kernel("saxpy"), one_warp, 2.0F, constant, y, 4).value();
  stream.sync().value();
  CHECK(std::ranges::equal(y, std::array{3.0F, 5.0F, 7.0F, 9.0F}));
  CHECK(constant.data() == x.data());
  CHECK(stream.download(constant.last(1)).value() == std::vector{4.0F});
  CHECK_THROWS_AS(static_cast<void>(y[4]), Exception);
}

TEST_CASE_FIXTURE(Fixture, "dropping registered memory waits for the work on it") {
  Ints values(32, 0);
  {
    const auto registered = register_memory(device, values).value();
    CHECK(fails(register_memory(device, std::span(values).subspan(4, 4)), Errc::invalid_argument, "already"));
    stream.add_callback([](const Status&) { std::this_thread::sleep_for(std::chrono::milliseconds(30)); }).value();
    stream.fill(registered, 5).value();
  }
  CHECK(values == Ints(32, 5));
  CHECK(register_memory(device, values).has_value());
}

TEST_CASE_FIXTURE(Fixture, "module variables are spans that expire with their program") {
  const auto weights = global<int>(program, "weights").value();
  CHECK(stream.download(weights).value() == Ints(4, 1));
  stream.copy(Ints{1, 2, 3, 4}, weights).value();
  const auto values = stream.upload(Ints(4, 10)).value();
  stream.launch(kernel("weigh"), {.grid = 1, .block = 4}, values).value();
  CHECK(stream.download(values).value() == Ints{10, 20, 30, 40});
  CHECK(stream.download(global<const unsigned>(program, "launches").value()).value() == std::vector{1U});
  CHECK(fails(global<double>(program, "launches"), Errc::size_mismatch, "launches"));
  CHECK(fails(global<int>(program, "weight"), Errc::not_found, "weights"));

  program = device.load(Source::file(kernels_path)).value();
  CHECK(fails(stream.download(weights), Errc::expired));
  CHECK(stream.download(global<int>(program, "weights").value()).value() == Ints(4, 1));
}

}  // namespace
}  // namespace gpux::test
