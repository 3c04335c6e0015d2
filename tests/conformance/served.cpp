// Whole programs through a server, against a GPU's recorded results.
#include <doctest/doctest.h>

#include <gpux/remote.hpp>

#include "device_side.hpp"
#include "programs.hpp"
#include "suite.hpp"

namespace conformance {
namespace {

TEST_CASE("through a server, each program gives the GPU's bits") {
  const difftest::Recording recording = difftest::Recording::read(recorded_folder).value();
  const auto device = difftest::open_device<gpux::Remote>({}).value();
  for (const Program& program : programs()) {
    const difftest::TestKernel test = as_test_kernel(program);
    INFO(test.name);
    CHECK(run(device, program).value().digest == recording.find(test).value().digest);
  }
}

}  // namespace
}  // namespace conformance
