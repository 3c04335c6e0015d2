// The manual's excerpts that need the host backend, or memory that other libraries reach.
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <gpux/dlpack.hpp>
#include <gpux/host.hpp>

#include "manual/run_excerpt.hpp"
#include "support/fixture.hpp"

namespace gpux::test {
namespace {

TEST_CASE("the manual: error paths") {
  int tries = 0;
  const auto my_workflow = [&](const Device<Host>& device) -> Status {
    ++tries;
    GPUX_TRY(const auto first, allocate<int>(device, 10));
    GPUX_TRY(const auto second, allocate<int>(device, 10));
    return {};
  };
  for (std::uint64_t n = 1;; ++n) {
    auto device = gpux::Platform<gpux::Host>::open({.fail_at = {.allocation = n}})->device(0).value();
    if (my_workflow(device)) break;
    device.sync().value();
    CHECK(device.memory()->free == device.memory()->total);
  }
  CHECK(tries == 3);
}

TEST_CASE_FIXTURE(Fixture, "the manual: foreign memory") {
  run_excerpt([&]() -> Status {
    const std::size_t n = 4;
    const auto owner = std::make_shared<std::vector<float>>(n, 3.0F);
    std::vector<float> lent(n);
    float* pointer = lent.data();
    GPUX_TRY(auto weights, gpux::adopt(device, pointer, n));
    GPUX_TRY(auto input, gpux::adopt(device, owner->data(), n, owner));
    GPUX_TRY(stream.copy(input, weights));
    GPUX_TRY(stream.sync());
    CHECK(lent == *owner);
    return {};
  });
}

TEST_CASE_FIXTURE(Fixture, "the manual: DLPack") {
  run_excerpt([&]() -> Status {
    const std::vector<float> values{1, 2, 3, 4, 5, 6};
    const auto tensor = stream.upload(as_tensor<2>(values, {2, 3})).value();
    GPUX_TRY(auto managed, gpux::to_dlpack(stream, tensor.transpose()));
    auto* given = managed.release();
    GPUX_TRY(auto theirs, gpux::from_dlpack<const float, 2>(device, given));
    CHECK(stream.download(theirs).value() == std::vector<float>{1, 4, 2, 5, 3, 6});
    return {};
  });
}

}  // namespace
}  // namespace gpux::test
