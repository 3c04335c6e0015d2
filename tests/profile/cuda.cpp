// What only the GPU has: NVTX, and captures that others make with the driver.
#include <cstdlib>
#include <string>
#include <thread>

#include <cuda.h>
#include <doctest/doctest.h>

#include <gpux/core/read_file.hpp>
#include <gpux/core/shared_library.hpp>
#include <gpux/gpux.hpp>

#include "profile/trace_reader.hpp"
#include "support/eventually.hpp"
#include "support/fixture.hpp"
#include "support/gate.hpp"
#include "support/own_process.hpp"

namespace gpux::test {
namespace {

#ifdef GPUX_TEST_NVTX_TOOL
TEST_CASE("a scope is an NVTX range") {
  if (ran_in_own_process()) return;
  setenv("NVTX_INJECTION64_PATH", GPUX_TEST_NVTX_TOOL, /*replace=*/1);  // NOLINT(concurrency-mt-unsafe)
  Fixture fixture;
  auto first = fixture.stream.scope("first").value();
  auto second = fixture.stream.scope("%s \"é\" \xff").value();
  first.end().value();
  std::thread([&] { second = {}; }).join();
  first = {};

  const auto tool = detail::SharedLibrary::open(GPUX_TEST_NVTX_TOOL).value();
  const std::string notes = tool.function<const char* (*)()>("nvtx_tool_notes").value()();
  CHECK(notes == "start 1 first; start 2 %s \"é\" \ufffd; end 1; end 2; ");
}
#endif

TEST_CASE("tracing stays out of a capture that others make") {
  const auto driver = detail::SharedLibrary::open("libcuda.so.1").value();
  const auto begin_capture = driver.function<decltype(&cuStreamBeginCapture)>("cuStreamBeginCapture_v2").value();
  const auto end_capture = driver.function<decltype(&cuStreamEndCapture)>("cuStreamEndCapture").value();
  const auto destroy = driver.function<decltype(&cuGraphDestroy)>("cuGraphDestroy").value();

  const TemporaryTrace trace;
  Fixture fixture({.trace = trace.path()});
  const Kernel<> before = fixture.kernel("nothing");
  const Kernel<> captured = fixture.kernel("bounded");
  const auto capture = [&](CUstream native) {
    CUgraph graph{};
    fixture.stream.launch(before, one_thread).value();
    REQUIRE(begin_capture(native, CU_STREAM_CAPTURE_MODE_GLOBAL) == CUDA_SUCCESS);
    CHECK(fixture.stream.launch(captured, one_thread));
    CHECK(fails(fixture.stream.scope("captured"), Errc::not_permitted, "being captured"));
    CHECK(eventually([&] { return detail::read_file(trace.path())->find("nothing") != std::string::npos; }));
    REQUIRE(end_capture(native, &graph) == CUDA_SUCCESS);
    CHECK(destroy(graph) == CUDA_SUCCESS);
  };
  fixture.stream.external(capture).value();
  fixture.device.sync().value();
  CHECK(trace.read().names() == "external, nothing");
}

}  // namespace
}  // namespace gpux::test
