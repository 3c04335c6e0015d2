// The driver's own memory, pools, streams and events, as gpux meets them.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <cuda.h>
#include <cudaTypedefs.h>

#include "support/fixture.hpp"
#include "support/gate.hpp"

namespace gpux::test {
namespace {

struct BesideDriver : Fixture {
  using Driver = detail::cuda::Driver;

  /// Calls the driver as other code would, in the primary context.
  template <class Function, class... Arguments>
  void raw(const Function& function, Arguments... arguments) const {
    driver.context_push(device.native_handle()).value();
    const Status status = function(arguments...);
    CUcontext popped{};
    driver.context_pop(&popped).value();
    status.value();
  }

  template <class Pointer>
  static Pointer find(const char* name) {
    return detail::SharedLibrary::open(Driver::library_name)->function<Pointer>(name).value();
  }

  [[nodiscard]] CUstream raw_stream(int priority = 0) const {
    CUstream made{};
    raw(driver.stream_create, &made, CU_STREAM_NON_BLOCKING, priority);
    return made;
  }

  Driver driver = Driver::load().value();
};

TEST_CASE_FIXTURE(BesideDriver, "the driver's pool serves a buffer, and its attributes can be read and set") {
  using Attribute = DriverPoolAttribute;
  constexpr std::size_t bytes = std::size_t{1} << 20U;
  const DriverPool<> pool = device.driver_pool();
  pool.set_attribute(Attribute::release_threshold, no_limit).value();
  std::uint64_t threshold = 0;
  driver.pool_get_attribute(pool.native_handle(), CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold).value();
  CHECK(threshold == no_limit);
  for (const std::uint64_t flag : {0U, 1U}) {
    pool.set_attribute(Attribute::allow_opportunistic, flag).value();
    CHECK(pool.attribute(Attribute::allow_opportunistic).value() == flag);
  }
  CHECK(fails(pool.set_attribute(Attribute::in_use, 1), Errc::invalid_argument));

  auto buffer = allocate<char>(stream, bytes, {.placement = Placement::driver}).value();
  CHECK(pool.attribute(Attribute::in_use).value() == bytes);
  buffer = {};
  device.sync().value();
  CHECK(pool.attribute(Attribute::in_use).value() == 0);
  CHECK(pool.attribute(Attribute::reserved).value() >= bytes);
  pool.trim().value();
  CHECK(pool.attribute(Attribute::reserved).value() == 0);
  pool.set_attribute(Attribute::release_threshold, 0).value();
  CHECK(fails(allocate<char>(stream, std::size_t{1} << 45U, {.placement = Placement::driver}), Errc::out_of_memory));
}

TEST_CASE_FIXTURE(BesideDriver, "the cache gives way to a buffer that needs its room") {
  const std::size_t most = device.memory()->free / 10 * 6;
  static_cast<void>(allocate<char>(stream, most).value());
  CHECK(device.pool().usage().reserved >= most);
  CHECK(allocate<char>(stream, most, {.placement = Placement::exact}).has_value());
}

TEST_CASE_FIXTURE(BesideDriver, "a buffer that lies across slabs is one range to the driver, and to another platform") {
  const Ints values = counting(std::size_t{20} << 20U);
  const auto first = allocate<char>(stream, 1000).value();
  const auto wide = stream.upload(values).value();
  const auto twin = stream.upload(wide).value();
  stream.sync().value();
  Fixture other;
  const auto adopted = adopt(other.device, twin.address(), twin.size()).value();
  const auto pinned = allocate_pinned<int>(other.device, values.size()).value();
  other.stream.copy(adopted, pinned).value();
  other.stream.fill(adopted, 7).value();
  other.stream.sync().value();
  CHECK(std::ranges::equal(pinned, values));
  CHECK(stream.download(twin.last(1)).value() == Ints{7});
}

TEST_CASE_FIXTURE(BesideDriver, "advice and prefetches reach the driver") {
  const auto values = allocate_managed<char>(device, 1 << 16).value();
  const auto read = [&](CUmem_range_attribute attribute) {
    int value = -5;
    const auto get = find<PFN_cuMemRangeGetAttribute_v8000>("cuMemRangeGetAttribute");
    raw([&] {
      return driver.translator.status(get(&value, sizeof value, attribute, values.native_handle(), values.size()),
                                      "get");
    });
    return value;
  };
  stream.prefetch(values, Side::host).value();
  CHECK(read(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION) == CU_DEVICE_CPU);
  stream.prefetch(values).value();
  stream.sync().value();
  CHECK(read(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION) == 0);
  device.advise(values, Advice::read_mostly).value();
  device.advise(values, Advice::prefer_host).value();
  device.advise(values, Advice::accessed_by_device).value();
  CHECK(read(CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY) == 1);
  CHECK(read(CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION) == CU_DEVICE_CPU);
  CHECK(read(CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY) == 0);
  device.advise(values, Advice::none).value();
  CHECK(read(CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY) == 0);
  CHECK(read(CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION) == CU_DEVICE_INVALID);
  CHECK(read(CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY) == CU_DEVICE_INVALID);
}

TEST_CASE_FIXTURE(BesideDriver, "the driver's memory is adopted, and freed by its owner; ordinary memory is not") {
  CUdeviceptr pointer{};
  raw(driver.memory_allocate, &pointer, std::size_t{128});
  auto* const address = reinterpret_cast<int*>(detail::cuda::address_of(pointer));
  CHECK(device.locate(address + 1).value() == AddressInfo{AddressKind::device, address, 128});
  auto values =
      adopt(device, address, 32, std::shared_ptr<int>(address, [&](int*) { raw(driver.memory_free, pointer); }))
          .value();
  CHECK(values.native_handle() == pointer);
  stream.fill(values, 1).value();
  stream.launch(kernel("add"), one_warp, values, 1).value();
  CHECK(stream.download(values).value() == Ints(32, 2));
  values = {};
  device.sync().value();
  CHECK(device.locate(address).value() == AddressInfo{});

  Ints ordinary(4);
  CHECK(fails(adopt(device, ordinary.data(), 4), Errc::invalid_argument, "register"));
}

TEST_CASE_FIXTURE(BesideDriver, "a dropped buffer outlives what others gave an adopted stream, which may then go") {
  CUstream foreign = raw_stream(-1);
  const auto result = allocate_pinned<int>(device, 4).value();
  auto input = stream.upload(Ints(4, 1)).value();
  stream.sync().value();
  const auto linger = device.load(Source::file("tests/memory/trace.ptx"))->kernel("linger").value();
  {
    const auto adopted = device.adopt_stream(foreign).value();
    CHECK(adopted.native_handle() == foreign);
    CHECK(adopted.priority() == -1);
    std::uint64_t nanoseconds = 50'000'000;
    std::array<void*, 1> arguments{&nanoseconds};
    raw(driver.launch, linger.native_handle(), 1U, 1U, 1U, 1U, 1U, 1U, 0U, foreign, arguments.data(), nullptr);
    raw(driver.copy, result.native_handle(), input.native_handle(), input.size_bytes(), foreign);
  }
  raw(driver.stream_destroy, foreign);
  input = {};
  stream.fill(allocate<int>(stream, 4).value(), 2).value();
  device.sync().value();
  CHECK(result[3] == 1);
}

TEST_CASE_FIXTURE(BesideDriver, "adopted streams take work: an owned one, and the legacy default stream") {
  const auto add = kernel("add");
  for (CUstream native : {raw_stream(), CUstream{}}) {
    auto adopted = device.adopt_stream(native, {.take_ownership = true}).value();
    const auto values = adopted.upload(Ints(32, 1)).value();
    adopted.launch(add, one_warp, values, 1).value();
    CHECK(adopted.download(values).value() == Ints(32, 2));
    CHECK(adopted.is_done().value());
  }
  CHECK(fails(device.adopt_stream(CU_STREAM_PER_THREAD), Errc::invalid_argument, "per-thread"));
}

TEST_CASE_FIXTURE(BesideDriver, "an adopted event orders streams, and says if it cannot be timed") {
  CUevent native{};
  raw(driver.event_create, &native, CU_EVENT_DISABLE_TIMING);
  {
    auto other = device.create_stream().value();
    const auto event = device.adopt_event(native).value();
    CHECK(event.native_handle() == native);
    Gate gate(stream);
    stream.external([&](CUstream handle) { return driver.event_record(native, handle); }).value();
    other.wait(event).value();
    CHECK_FALSE(event.is_done().value());
    CHECK_FALSE(other.is_done().value());
    gate.open();
    other.sync().value();
    CHECK(fails(event.elapsed_since(event), Errc::invalid_argument, "timing"));
  }
  raw(driver.event_destroy, native);
  CHECK(fails(device.adopt_event(nullptr), Errc::invalid_argument));
}

}  // namespace
}  // namespace gpux::test
