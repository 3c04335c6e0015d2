// The pools behind allocate and allocate_pinned, on every backend.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include "memory/trace.hpp"
#include "support/fixture.hpp"
#include "support/gate.hpp"

namespace gpux::test {
namespace {

constexpr std::size_t mebibytes(std::size_t count) { return count << 20U; }

TEST_CASE_FIXTURE(Fixture, "usage follows the buffers, and a trim gives back the cache") {
  const Pool<> pool = device.pool();
  CHECK(pool.usage() == PoolUsage{});
  auto small = allocate<int>(stream, 250).value();
  auto large = allocate<char>(device, mebibytes(9)).value();
  const auto none = allocate<char>(device, 0).value();
  const PoolUsage both = pool.usage();
  CHECK(both.in_use == mebibytes(9) + 1000);
  CHECK(both.count == 2);
  CHECK(both.reserved == mebibytes(10));

  large = {};
  CHECK(pool.usage() == PoolUsage{1000, 0, mebibytes(10), both.in_use, mebibytes(10), 1});
  CHECK(device.memory()->cached > mebibytes(9));
  pool.trim(mebibytes(10)).value();
  CHECK(pool.usage().reserved == mebibytes(10));
  pool.trim().value();
  pool.reset_peaks();
  CHECK(pool.usage() == PoolUsage{1000, 0, mebibytes(2), 1000, mebibytes(2), 1});

  stream.fill(small, 1).value();
  small = {};
  pool.trim().value();
  CHECK(pool.usage().reserved == 0);
  CHECK(device.pinned_pool().usage() == PoolUsage{});
}

TEST_CASE_FIXTURE(Fixture, "a busy stream has its own memory back at once, and no other stream does") {
  auto other = device.create_stream().value();
  const auto results = allocate_pinned<int>(device, 2).value();
  Gate gate(stream);
  const auto use = [&](int value, std::size_t place) {
    const auto scratch = allocate<int>(stream, 1).value();
    stream.fill(scratch, value).value();
    stream.copy(scratch, results.subspan(place, 1)).value();
    return scratch.address();
  };
  const int* const first = use(1, 0);
  CHECK(use(2, 1) == first);
  CHECK(allocate<int>(other, 1)->address() != first);
  CHECK(device.pool().usage().pending > 0);
  gate.open();
  stream.sync().value();
  CHECK(std::ranges::equal(results, Ints{1, 2}));
  CHECK(allocate<int>(other, 1)->address() == first);
}

TEST_CASE_FIXTURE(Fixture, "a buffer that is dropped while another stream reads it keeps its contents") {
  auto reader = device.create_stream().value();
  const auto result = allocate<int>(device, 64).value();
  auto input = stream.upload(Ints(64, 1)).value();
  stream.copy(input, result).value();  // The driver's first such copy holds up other streams.
  stream.fill(result, 0).value();
  stream.sync().value();
  Gate gate(reader);
  reader.copy(input, result).value();
  input = {};
  stream.fill(allocate<int>(stream, 64).value(), 2).value();
  stream.sync().value();
  gate.open();
  CHECK(reader.download(result).value() == Ints(64, 1));
}

TEST_CASE_FIXTURE(Fixture, "pinned memory is reused, but only once its work has finished") {
  const auto values = allocate<int>(device, 64).value();
  auto pinned = allocate_pinned<int>(device, 64).value();
  const int* const first = pinned.data();
  Gate gate(stream);
  stream.copy(pinned, values).value();
  pinned = {};
  CHECK(allocate_pinned<int>(device, 64)->data() != first);
  gate.open();
  stream.sync().value();
  CHECK(allocate_pinned<int>(device, 64)->data() == first);
  CHECK(device.pinned_pool().usage().peak_reserved == mebibytes(2));
}

TEST_CASE_FIXTURE(Fixture, "a pool stays under its limit, and uses its cache and pending memory to do so") {
  const Pool<> pool = device.pool();
  static_cast<void>(allocate<char>(device, mebibytes(20)).value());
  pool.set_limit(mebibytes(9)).value();
  pool.reset_peaks();
  CHECK(pool.usage() == PoolUsage{.limit = mebibytes(9)});
  for (const std::size_t size : {3U, 5U, 9U, 1U, 7U}) {
    stream.fill(allocate<char>(device, mebibytes(size)).value(), 0).value();
  }
  const auto most = allocate<char>(stream, mebibytes(8), {.placement = Placement::exact}).value();
  CHECK(fails(allocate<char>(stream, mebibytes(1) + 1), Errc::out_of_memory, "limit of 9437184"));
  CHECK(allocate<char>(stream, mebibytes(1)).has_value());
  CHECK(pool.usage().peak_reserved == mebibytes(9));
  pool.set_limit(no_limit).value();
  CHECK(allocate<char>(stream, mebibytes(20)).has_value());
}

TEST_CASE_FIXTURE(Fixture, "an exact buffer reserves its size, and nothing once it has gone") {
  for (const Placement placement : {Placement::exact, Placement::driver}) {
    auto values = allocate<int>(stream, 750'001, {.placement = placement}).value();
    CHECK(device.pool().usage().reserved == 3'000'004);
    stream.fill(values, 7).value();
    CHECK(stream.download(values.last(1)).value() == Ints{7});
    values = {};
    device.sync().value();
    CHECK(device.pool().usage().reserved == 0);
  }
  const auto pinned = allocate_pinned<char>(device, 1000, {.placement = Placement::exact}).value();
  CHECK(device.pinned_pool().usage().reserved == 1000);
}

TEST_CASE_FIXTURE(Fixture, "arrays that are allocated together lie side by side, and each goes on its own") {
  for (const Placement placement : {Placement::pooled, Placement::exact}) {
    auto [bytes, none, ints, doubles] =
        allocate_together<char, short, int, double>(stream, {.placement = placement}, 3, 0, 1000U, 5).value();
    CHECK(std::array{bytes.size(), none.size(), ints.size(), doubles.size()} ==
          std::array<std::size_t, 4>{3, 0, 1000, 5});
    CHECK(ints.native_handle() - bytes.native_handle() <= 512 + 4096);
    CHECK(doubles.native_handle() - ints.native_handle() <= 4096 + 4096);
    CHECK((ints.native_handle() | doubles.native_handle()) % 512 == 0);
    CHECK(device.pool().usage().in_use == 4043);
    stream.fill(doubles, 3).value();
    stream.fill(ints, 2).value();
    stream.fill(bytes, 1).value();
    const Span<char> gone = bytes;
    bytes = {};
    CHECK(fails(stream.fill(gone, 0), Errc::expired));
    stream.fill(allocate<char>(stream, 3).value(), 9).value();
    CHECK(stream.download(ints).value() == Ints(1000, 2));
    CHECK(stream.download(doubles).value() == std::vector<double>(5, 3));
  }
  CHECK(fails(allocate_together<int, int>(device, 1, -1), Errc::out_of_memory, "negative"));
  CHECK(fails(allocate_together<int, int>(device, 1, std::size_t{1} << 45U), Errc::out_of_memory));
  device.pool().trim().value();
  CHECK(device.pool().usage().reserved == 0);
}

TEST_CASE_FIXTURE(Fixture, "a pool refuses to wait inside a callback, and an empty one is an error") {
  const auto kept = allocate<int>(device, 1).value();
  Status trimmed;
  PoolUsage usage;
  stream
      .add_callback([&](const Status&) {
        trimmed = device.pool().trim();
        usage = device.pool().usage();
      })
      .value();
  stream.sync().value();
  CHECK(fails(trimmed, Errc::not_permitted));
  CHECK(usage.count == 1);
  CHECK(Pool<>().usage() == PoolUsage{});
  CHECK(fails(Pool<>().trim(), Errc::expired));
  CHECK(fails(Device<>().pool().set_limit(1), Errc::expired));
  CHECK(fails(DriverPool<>().trim(), Errc::expired));
  CHECK(fails(allocate_together<int>(Stream<>(), 1), Errc::expired));
}

TEST_CASE("buffers keep their device, and only its last owner waits and empties the pools") {
  auto witness = std::make_shared<int>();
  const std::weak_ptr<int> platform_lives = witness;
  auto platform = Platform<>::open({.on_unobserved_error = [kept = std::move(witness)](const Error&) {}}).value();
  auto first = allocate<int>(platform.device(0).value(), 1).value();
  auto pinned = allocate_pinned<int>(platform.device(0).value(), 1).value();
  auto managed = platform.device(0)->supports(Feature::managed_memory)
                     ? allocate_managed<int>(platform.device(0).value(), 1).value()
                     : allocate_pinned<int>(platform.device(0).value(), 1).value();
  {
    auto stream = platform.device(0)->create_stream().value();
    const Gate gate(stream);
    first = {};
    pinned = {};
    CHECK(stream.device().pool().usage().reserved > 0);
  }
  managed = {};
  CHECK(platform.device(0)->pool().usage().reserved == 0);

  pinned = allocate_pinned<int>(platform.device(0).value(), 1).value();
  platform = {};
  pinned[0] = 1;
  CHECK_FALSE(platform_lives.expired());
  pinned = {};
  CHECK(platform_lives.expired());
}

TEST_CASE_FIXTURE(Fixture, "threads allocate, drop in callbacks and trim at the same time") {
  std::array<int, 4> mistakes{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(mistakes.size());
    for (int& count : mistakes) {
      threads.emplace_back([&, tag = static_cast<int>(threads.size())] {
        std::mt19937 random(static_cast<unsigned>(tag));
        auto mine = device.create_stream().value();
        for (int i = 0; i < 200; ++i) {
          auto values = allocate<int>(mine, 1 + (random() % 4 * 300)).value();
          mine.fill(values, tag).value();
          if (i % 3 == 0) count += mine.download(values).value() == Ints(values.size(), tag) ? 0 : 1;
          if (i % 7 == 0) mine.add_callback([dropped = std::move(values)](const Status&) {}).value();
          if (i % 50 == 0) device.pool().trim().value();
        }
      });
    }
  }
  CHECK(mistakes == std::array<int, 4>{});
  device.sync().value();
  device.pool().trim().value();
  CHECK(device.pool().usage().reserved == 0);
}

TEST_CASE_FIXTURE(Fixture, "a random trace over four streams gets no memory that is in use, and reserves little") {
  const TraceResult result = Trace(device, {3000, 1000, 4096, mebibytes(1) / 2, std::chrono::microseconds(500)}).run();
  CHECK(result.clashes == 0);
  CHECK(result.spoilt == 0);
  CHECK(result.peak_reserved <= result.peak_with_pending + (result.peak_with_pending / 4));
}

}  // namespace
}  // namespace gpux::test
