// Large copies, futures, batches, reading in place, and copies between devices.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include <gpux/memory/staging.hpp>

#include "support/fixture.hpp"
#include "support/gate.hpp"

namespace gpux::test {
namespace {

using Bytes = std::vector<std::byte>;

Bytes noise(std::mt19937& random, std::size_t count) {
  Bytes bytes(count);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
  return bytes;
}

/// Staging with chunks so small that short copies take many, on either backend.
struct Staged : Fixture {
  static constexpr detail::StagingPlan plan{.threads = 3, .piece_bytes = 64};

  Staged(const Staged&) = delete;
  Staged& operator=(const Staged&) = delete;
  Staged() = default;
  ~Staged() { CHECK(device.sync().has_value()); }

  void copy(Stream<>& on, const detail::command::Copy& command) {
    staging.copy(*detail::Access::state(on)->timeline, command, plan).value();
  }

  void upload(Stream<>& on, const Bytes& from, const Span<std::byte>& to) {
    copy(on, {from.data(), to.address(), from.size(), detail::MemoryKind::ordinary, detail::MemoryKind::device});
  }

  detail::Staging<DefaultBackend> staging{detail::Access::state(device)->backend,
                                          {.threads = 3, .chunk_bytes = 64, .bytes_per_lane = 100}};
};

TEST_CASE_FIXTURE(Staged, "staged copies of any rows and planes arrive whole, and touch nothing else") {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    CAPTURE(round);
    const std::size_t width = 1 + (random() % std::array{8U, 100U, 2000U}[random() % 3]);
    const std::size_t rows = 1 + (random() % 6);
    const std::size_t planes = rows == 1 ? 1 : 1 + (random() % 5);
    const std::size_t from_pitch = width + (random() % 3);
    const std::size_t to_pitch = width + (random() % 3);
    const Bytes source = noise(random, from_pitch * rows * planes);
    Bytes target = noise(random, to_pitch * (rows + 1) * planes);
    Bytes expected = target;
    for (std::size_t row = 0; row < rows * planes; ++row) {
      std::copy_n(&source[row * from_pitch], width, &expected[(row + (row / rows)) * to_pitch]);
    }
    detail::command::Copy command{source.data(),
                                  target.data(),
                                  width,
                                  detail::MemoryKind::ordinary,
                                  detail::MemoryKind::ordinary,
                                  {rows, from_pitch, to_pitch},
                                  {planes, from_pitch * rows, to_pitch * (rows + 1)}};
    const bool is_upload = random() % 2 == 0;
    const auto buffer = stream.upload(is_upload ? target : source).value();
    if (is_upload) {
      command.to = buffer.address();
      command.to_kind = detail::MemoryKind::device;
    } else {
      command.from = buffer.address();
      command.from_kind = detail::MemoryKind::device;
    }
    copy(stream, command);
    stream.sync().value();
    REQUIRE(((is_upload ? stream.download(buffer).value() : target) == expected));
  }
  CHECK(staging.pinned_bytes() > 0);
  CHECK(staging.pinned_bytes() <= 3 * 2 * 64);
}

TEST_CASE_FIXTURE(Staged, "staging pins nothing until copies have earned it, and never waits for another stream") {
  std::mt19937 random(2);
  const Bytes first = noise(random, 90);
  const Bytes second = noise(random, 90);
  const auto held = allocate<std::byte>(device, 90).value();
  const auto free = allocate<std::byte>(device, 90).value();
  auto other = device.create_stream().value();
  for (int i = 0; i < 3; ++i) upload(stream, second, held);
  CHECK(staging.pinned_bytes() == 0);
  Gate gate(stream);
  upload(stream, first, held);
  CHECK(staging.pinned_bytes() > 0);
  for (int i = 0; i < 3; ++i) upload(other, second, free);
  CHECK((other.download(free).value() == second));
  gate.open();
  CHECK((stream.download(held).value() == first));
}

TEST_CASE_FIXTURE(Fixture, "large copies arrive whole, from several threads at once") {
  constexpr std::size_t count = (std::size_t{9} << 20U) + 13;
  std::array<bool, 2> arrived{};
  const auto round_trip = [&](int seed) {
    Ints values(count + 1);
    for (std::size_t i = 0; i < count; i += 61) values[i] = static_cast<int>(i) + seed;
    auto own = device.create_stream().value();
    const auto buffer = own.upload(std::span(values).subspan(1)).value();
    Ints back(count + 1, seed);
    own.copy(buffer, std::span(back).subspan(1)).value();
    const auto pitched =
        own.upload(as_tensor(std::span(values).first(9'000'000), Extents{3000, 3000}), {.pitched = true}).value();
    own.copy(pitched, std::span(back).first(9'000'000)).value();
    arrived.at(static_cast<std::size_t>(seed)) = back == values;
  };
  std::thread beside(round_trip, 1);
  round_trip(0);
  beside.join();
  CHECK(arrived == std::array{true, true});
}

TEST_CASE_FIXTURE(Fixture, "each of many small downloads gives the latest values") {
  const auto buffer = allocate<int>(stream, 40).value();
  int wrong = 0;
  for (int round = 0; round < 400; ++round) {
    const auto part = buffer.last(1 + static_cast<std::size_t>(round % 40));
    stream.fill(part, round).value();
    wrong += stream.download(part).value() == Ints(part.size(), round) ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE_FIXTURE(Fixture, "a future is of its place in the stream, and waits for no more") {
  auto buffer = stream.upload(Ints{1, 2, 3}).value();
  const auto warm = stream.download_async(buffer).value();
  Gate before(stream);
  auto future = stream.download_async(buffer).value();
  stream.download_async(buffer).value();  // Dropped in flight.
  stream.fill(buffer, 0).value();
  buffer = {};
  const Gate after(stream);
  CHECK(!future.is_done().value());
  before.open();
  CHECK(future.get().value() == Ints{1, 2, 3});
  CHECK(future.is_done().value());
  CHECK(future.view().value()[2] == 3);
  CHECK(warm.get().value() == Ints{1, 2, 3});

  const auto taken = std::move(future);
  CHECK(fails(Future<int>().get(), Errc::expired, "future"));
  CHECK(fails(stream.download_async(buffer), Errc::expired));
}

TEST_CASE_FIXTURE(Fixture, "reading makes no copy of the host's own memory, and keeps it alive") {
  auto pinned = allocate_pinned<int>(device, 4).value();
  auto buffer = stream.upload(counting(4)).value();
  stream.copy(buffer, pinned).value();
  const auto in_place = stream.read(pinned.last(2)).value();
  const auto of_device = stream.read(buffer).value();
  CHECK(in_place.data() == pinned.data() + 2);
  CHECK(!in_place.is_copy());
  CHECK(of_device.is_copy() == (DefaultBackend::name != "host"));
  CHECK(of_device.is_copy() == (of_device.data() != buffer.address()));
  CHECK(stream.read(buffer.first(0))->empty());
  CHECK(fails(stream.read(buffer.first(5)), Errc::out_of_range));
  pinned = {};
  buffer = {};
  device.sync().value();
  stream.copy(stream.upload(Ints(4, 9)).value(), allocate_pinned<int>(device, 4).value()).value();
  stream.sync().value();
  CHECK(std::ranges::equal(in_place, Ints{2, 3}));
  CHECK(std::ranges::equal(of_device, counting(4)));
}

TEST_CASE_FIXTURE(Fixture, "a batch makes each of its copies, among all kinds of memory") {
  std::mt19937 random(3);
  constexpr std::size_t size = std::size_t{1} << 20U;
  const Bytes source = noise(random, size);
  const auto device_source = stream.upload(source).value();
  const auto pinned_source = allocate_pinned<std::byte>(device, size).value();
  std::ranges::copy(source, pinned_source.begin());
  for (int round = 0; round < 6; ++round) {
    std::array expected{Bytes(size), Bytes(size), Bytes(size)};
    Bytes target(size);
    const auto device_target = stream.upload(target).value();
    const auto pinned_target = allocate_pinned<std::byte>(device, size).value();
    std::ranges::fill(pinned_target, std::byte{});
    Batch batch;
    for (std::size_t at = 0; batch.size() < 100;) {
      const std::size_t count = batch.size() == 50 ? 300'000 : random() % 500;
      const std::size_t from = random() % (size - count);
      const std::size_t kind = random() % 3;
      const auto reached = (random() % 4 < static_cast<unsigned>(round % 2) ? Span(pinned_source) : Span(device_source))
                               .subspan(from, count);
      const bool is_pinned = kind == 1 && round % 2 == 1;
      const auto to = (is_pinned ? Span(pinned_target) : Span(device_target)).subspan(at, count);
      if (kind == 2) {
        batch.copy(reached, std::span(target).subspan(at, count));
      } else if (random() % 2 == 0) {
        batch.copy(std::span(source).subspan(from, count), to);
      } else {
        batch.copy(reached, to);
      }
      std::copy_n(&source[from], count, &expected.at(kind == 2 ? 2 : std::size_t{is_pinned})[at]);
      at += count + (random() % 2);
    }
    stream.submit(batch).value();
    CHECK((target == expected[2]));
    CHECK((stream.download(device_target).value() == expected[0]));
    CHECK((stream.download(pinned_target).value() == expected[1]));
  }
}

TEST_CASE_FIXTURE(Fixture, "a batch of uploads does not wait, and reads its sources each time it is submitted") {
  Ints values{1, 2};
  const auto buffer = allocate<int>(device, 4).value();
  Batch batch;
  batch.copy(values, buffer.first(2)).copy(values, buffer.last(2));
  stream.submit(batch).value();
  values[1] = 5;
  Gate gate(stream);
  stream.submit(batch).value();
  values[1] = 9;
  gate.open();
  CHECK(stream.download(buffer).value() == Ints{1, 5, 1, 5});
}

TEST_CASE_FIXTURE(Fixture, "a batch with one wrong copy makes none") {
  const Ints values{7, 7};
  const auto buffer = stream.upload(counting(6)).value();
  const auto submit = [&](const auto& from, Span<int> to) {
    return stream.submit(Batch().copy(values, buffer.first(2)).copy(from, to));
  };
  CHECK(fails(submit(values, buffer.last(3)), Errc::size_mismatch, "entry 2"));
  CHECK(fails(submit(values, Span<int>()), Errc::expired));
  CHECK(fails(submit(values, buffer.subspan(1, 2)), Errc::invalid_argument, "no order"));
  CHECK(fails(submit(buffer.subspan(1, 2), buffer.last(2)), Errc::invalid_argument, "no order"));
  CHECK(stream.submit(Batch()).has_value());
  CHECK(stream.download(buffer).value() == counting(6));
}

TEST_CASE_FIXTURE(Fixture, "a copy between devices is in the order of both streams") {
  Fixture far;
  std::optional source = allocate<int>(device, 4).value();
  const auto target = far.stream.upload(Ints(4, 0)).value();
  CHECK(fails(copy_between(far.stream, *source, stream, target), Errc::invalid_argument, "another device"));
  CHECK(fails(copy_between(stream, source->first(3), far.stream, target), Errc::size_mismatch));
  Gate here(stream);
  Gate there(far.stream);
  stream.fill(*source, 1).value();
  far.stream.fill(target, 2).value();
  copy_between(stream, *source, far.stream, target).value();
  stream.fill(*source, 3).value();
  source.reset();
  here.open();
  CHECK(!stream.is_done().value());
  there.open();
  CHECK(far.stream.download(target).value() == Ints(4, 1));

  const auto pinned = allocate_pinned<int>(device, 4).value();
  copy_between(far.stream, target, stream, pinned).value();
  copy_between(stream, pinned.first(2), far.stream, target.last(2)).value();
  CHECK(std::ranges::equal(stream.read(pinned).value(), Ints(4, 1)));
}

TEST_CASE_FIXTURE(Fixture, "tensors with any strides go between devices") {
  Fixture far;
  const Ints values = counting(6);
  const auto source = stream.upload(as_tensor(values, Extents{2, 3})).value();
  const auto target = allocate_tensor<int>(far.stream, Extents{3, 2}, {.pitched = true}).value();
  CHECK(fails(copy_between(stream, source, far.stream, target), Errc::size_mismatch, "(2, 3)"));
  CHECK(fails(copy_between(stream, source[2], far.stream, target[0]), Errc::out_of_range));
  copy_between(stream, source.transpose(), far.stream, target).value();
  CHECK(far.stream.download(target).value() == Ints{0, 3, 1, 4, 2, 5});
  copy_between(far.stream, target[2], stream, source[0].slice(0, 0, 2)).value();
  CHECK(stream.download(source).value() == Ints{2, 5, 2, 3, 4, 5});

  const auto flat = allocate<int>(stream, 6).value();
  copy_between(far.stream, target, stream, flat).value();
  CHECK(stream.download(flat).value() == Ints{0, 3, 1, 4, 2, 5});
  copy_between(stream, flat, far.stream, target.transpose()).value();
  CHECK(far.stream.download(target).value() == Ints{0, 4, 3, 2, 1, 5});
  CHECK(fails(copy_between(stream, flat.first(5), far.stream, target), Errc::size_mismatch));
  CHECK(fails(copy_between(stream, flat, far.stream, target[3]), Errc::out_of_range));
  CHECK(fails(copy_between(far.stream, target[3], stream, flat), Errc::out_of_range));
}

}  // namespace
}  // namespace gpux::test
