// The manual's excerpts that use the driver's own handles.
#include <cuda.h>

#include "manual/run_excerpt.hpp"
#include "support/fixture.hpp"

namespace gpux::test {
namespace {

TEST_CASE("the manual: foreign streams and events") {
  const Fixture fixture;
  const Device<>& device = fixture.device;
  run_excerpt([&]() -> Status {
    CUstream raw_stream = fixture.stream.native_handle();
    CUevent raw_event{};
    const auto driver = detail::cuda::Driver::load().value();
    GPUX_TRY(device.create_stream()->external([&] { return driver.event_create(&raw_event, CU_EVENT_DEFAULT); }));
    GPUX_TRY(auto stream, device.adopt_stream(raw_stream));
    GPUX_TRY(auto event, device.adopt_event(raw_event, {.take_ownership = true}));
    GPUX_TRY(stream.record(event));
    CHECK(event.native_handle() == raw_event);
    return event.sync();
  });
}

}  // namespace
}  // namespace gpux::test
