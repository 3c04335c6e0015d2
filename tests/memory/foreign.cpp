// Managed memory, what an address is, and adopted memory, on every backend.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <limits>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "support/eventually.hpp"
#include "support/fixture.hpp"
#include "support/gate.hpp"

namespace gpux::test {
namespace {

TEST_CASE_FIXTURE(Fixture, "both sides use managed memory, whatever it is advised and wherever it is prefetched") {
  if (!device.supports(Feature::managed_memory)) return;
  const auto values = allocate_managed<int>(device, 32).value();
  std::ranges::fill(values, 0);
  int expected = 0;
  for (const Advice advice : {Advice::read_mostly, Advice::prefer_device, Advice::prefer_host,
                              Advice::accessed_by_device, Advice::accessed_by_host, Advice::none}) {
    device.advise(values, advice).value();
    stream.prefetch(values).value();
    stream.launch(kernel("add"), one_warp, values, 1).value();
    stream.prefetch(values.last(8), Side::host).value();
    stream.sync().value();
    CHECK(std::ranges::count(values, ++expected) == 32);
  }
  stream.copy(counting(32), values).value();
  stream.fill(values.first(1), 9).value();
  CHECK(stream.download(stream.upload(values.first(3)).value()).value() == Ints{9, 1, 2});
  CHECK(device.pool().usage().count == 0);
}

TEST_CASE_FIXTURE(Fixture, "only managed memory takes hints") {
  const auto plain = allocate<int>(stream, 4).value();
  CHECK(fails(stream.prefetch(plain), Errc::invalid_argument, "allocate_managed"));
  CHECK(fails(device.advise(plain, Advice::read_mostly), Errc::invalid_argument, "allocate_managed"));
  if (!device.supports(Feature::managed_memory)) return;
  const Span<int> gone = allocate_managed<int>(device, 4).value();
  CHECK(fails(stream.prefetch(gone), Errc::expired));
  CHECK(stream.prefetch(allocate_managed<int>(device, 0).value()).has_value());
}

TEST_CASE_FIXTURE(Fixture, "a registration ends with its buffer, though a stream is inside external") {
  Ints own(8);
  stream
      .external([&] {
        stream.fill(register_memory(device, own).value(), 3).value();
        CHECK(own == Ints(8, 3));
        CHECK(device.locate(own.data())->kind == AddressKind::unknown);
        CHECK(register_memory(device, own).has_value());
      })
      .value();
}

TEST_CASE_FIXTURE(Fixture, "a registration ends with its buffer, though it was read in place") {
  Ints own(8);
  auto registered = register_memory(device, own).value();
  const auto in_place = stream.read(registered).value();
  CHECK(in_place.data() == own.data());
  stream.fill(registered, 3).value();
  registered = {};
  CHECK(device.locate(own.data())->kind == AddressKind::unknown);
  CHECK(std::ranges::equal(in_place, Ints(8, 3)));
}

TEST_CASE_FIXTURE(Fixture, "an address leads to its kind and its buffer") {
  Ints own(8);
  const auto neighbour = allocate<int>(stream, 1).value();
  auto pooled = allocate<int>(stream, 8).value();
  const auto exact = allocate<int>(stream, 8, {.placement = Placement::exact}).value();
  const auto pinned = allocate_pinned<int>(device, 8).value();
  const bool is_managed = device.supports(Feature::managed_memory);
  const auto managed = (is_managed ? allocate_managed<int>(device, 8) : allocate_pinned<int>(device, 8)).value();
  const auto registered = register_memory(device, own).value();
  using Case = std::pair<Span<int>, AddressKind>;
  for (const auto& [span, kind] :
       {Case(pooled, AddressKind::device), Case(exact, AddressKind::device), Case(pinned, AddressKind::pinned),
        Case(managed, is_managed ? AddressKind::managed : AddressKind::pinned),
        Case(registered, AddressKind::pinned)}) {
    CHECK(device.locate(span.address()).value() == AddressInfo{kind, span.address(), 32});
    CHECK(device.locate(span.address() + 7).value() == AddressInfo{kind, span.address(), 32});
  }
  CHECK(device.locate(global<int>(program, "weights")->address())->kind == AddressKind::device);

  const int* const address = pooled.address();
  CHECK(device.locate(address + 8).value() == AddressInfo{});
  pooled = {};
  const int local = 0;
  for (const int* stray : {address, &local, static_cast<const int*>(nullptr)}) {
    CHECK(device.locate(stray).value() == AddressInfo{});
  }
}

TEST_CASE_FIXTURE(Fixture, "a variable's address may be adopted") {
  const auto weights = adopt(device, global<int>(program, "weights")->address(), 4).value();
  stream.fill(weights, 3).value();
  const auto values = stream.upload(Ints(4, 10)).value();
  stream.launch(kernel("weigh"), {.grid = 1, .block = 4}, values).value();
  CHECK(stream.download(values).value() == Ints(4, 30));
}

TEST_CASE_FIXTURE(Fixture, "the owner of adopted memory goes after the work on it, and may be a buffer itself") {
  const auto result = allocate<int>(device, 4).value();
  auto lender = std::make_shared<Buffer<int>>(stream.upload(counting(8)).value());
  const std::weak_ptr<Buffer<int>> witness = lender;
  const int* const middle = lender->address() + 2;
  Buffer<const int> adopted = adopt(device, middle, 4, std::move(lender)).value();
  Gate gate(stream);
  stream.copy(adopted, result).value();
  adopted = {};
  CHECK_FALSE(witness.expired());
  gate.open();
  CHECK(stream.download(result).value() == Ints{2, 3, 4, 5});
  CHECK(eventually([&] { return witness.expired(); }));
}

TEST_CASE_FIXTURE(Fixture, "dropping adopted memory that has no owner waits for the work on it") {
  const auto pinned = allocate_pinned<int>(device, 4).value();
  stream.add_callback([](const Status&) { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }).value();
  stream.fill(adopt(device, pinned.address(), 4).value(), 5).value();
  CHECK(std::ranges::count(pinned, 5) == 4);
}

TEST_CASE_FIXTURE(Fixture, "a pointer that cannot be adopted is refused, and its owner let go") {
  const auto values = allocate<int>(stream, 8, {.placement = Placement::exact}).value();
  const auto pooled = allocate<int>(stream, 8).value();
  const auto owner = std::make_shared<int>();
  CHECK(fails(adopt(device, static_cast<int*>(nullptr), 1, owner), Errc::invalid_argument, "null"));
  CHECK(fails(adopt(device, values.address(), 9, owner), Errc::invalid_argument, "32-byte"));
  CHECK(fails(adopt(device, pooled.address(), 9, owner), Errc::invalid_argument, "32-byte"));
  CHECK(fails(adopt(device, values.address(), std::numeric_limits<std::size_t>::max()), Errc::invalid_argument,
              "negative"));
  CHECK(fails(adopt(device, reinterpret_cast<double*>(values.address() + 1), 1), Errc::invalid_argument,
              "multiple of 8"));
  CHECK(fails(adopt(Device<>(), values.address(), 1), Errc::expired));
  CHECK(owner.use_count() == 1);
  CHECK(stream.fill(adopt(device, static_cast<int*>(nullptr), 0).value(), 0).has_value());
}

}  // namespace
}  // namespace gpux::test
