// The capture of what other libraries enqueue on the GPU.
#include <stdexcept>

#include <cuda.h>
#include <cudaTypedefs.h>

#include <gpux/core/shared_library.hpp>

#include "graph/graph_fixture.hpp"

namespace gpux::test {
namespace {

struct ForeignGraphs : GraphFixture {
  detail::cuda::Driver driver = detail::cuda::Driver::load().value();
  detail::SharedLibrary library = detail::SharedLibrary::open("libcuda.so.1").value();
};

TEST_CASE_FIXTURE(ForeignGraphs, "foreign work is captured once, and runs in its place") {
  int calls = 0;
  const auto work = [&]() -> Status {
    GPUX_TRY(stream.fill(values, 1));
    GPUX_TRY(stream.external([&](CUstream native) {
      ++calls;
      CHECK(fails(stream.fill(values, 2), Errc::not_permitted));
      return driver.set_32(values.native_handle(), 5U, values.size(), native);
    }));
    return stream.launch(add, one_warp, values, 1);
  };
  graph = stream.capture(work).value();
  CHECK(stream.download(values).value() == all(0));
  CHECK(run(graph, 2) == all(6));
  CHECK(run(graph.clone().value()) == all(6));

  const auto flag = stream.upload(Ints{1}).value();
  Graph<> outer = device.create_graph().value();
  outer.add_if({outer.add_fill({}, values, 0).value()}, flag, graph).value();
  CHECK(run(outer) == all(6));
  CHECK(calls == 1);

  stream.add_callback([&](const Status&) { graph = {}, outer = {}; }).value();
  CHECK(device.sync());
}

TEST_CASE_FIXTURE(ForeignGraphs, "foreign work may allocate") {
  const auto allocate_async = library.function<PFN_cuMemAllocAsync_v11020>("cuMemAllocAsync").value();
  const auto free_async = library.function<PFN_cuMemFreeAsync_v11020>("cuMemFreeAsync").value();
  const auto foreign = [&](CUstream native) {
    CUdeviceptr scratch{};
    CHECK(allocate_async(&scratch, 128, native) == CUDA_SUCCESS);
    CHECK(driver.set_32(scratch, 9U, 32, native));
    CHECK(driver.copy(values.native_handle(), scratch, 128, native));
    CHECK(free_async(scratch, native) == CUDA_SUCCESS);
  };
  graph = stream.capture([&] { return stream.external(foreign); }).value();
  CHECK(fails(graph.clone(), Errc::not_permitted, "allocates"));
  if (CUDA_VERSION >= 12090 && device.driver_version() >= Version{12, 9}) {
    CHECK(run(graph, 2) == all(9));
  } else {
    CHECK(fails(graph.instantiate(), Errc::unsupported, "workspace"));
  }
}

TEST_CASE_FIXTURE(ForeignGraphs, "foreign work that waits or throws leaves the stream usable") {
  const auto wait = [&](CUstream native) { static_cast<void>(driver.stream_synchronize(native)); };
  CHECK(fails(stream.capture([&] { return stream.external(wait); }), Errc::not_permitted, "cannot be captured"));
  const auto work = [&] { return stream.external([] { throw std::runtime_error("thrown"); }); };
  CHECK_THROWS_AS(static_cast<void>(stream.capture(work)), std::runtime_error);
  CHECK(run(adding(values, 1)) == all(1));
}

TEST_CASE_FIXTURE(ForeignGraphs, "foreign work that the driver cannot capture or embed is refused by name") {
  auto legacy = device.adopt_stream(nullptr).value();
  CHECK(fails(legacy.capture([&] { return legacy.external([] {}); }), Errc::not_permitted, "legacy default stream"));

  const auto get_info = library.function<PFN_cuStreamGetCaptureInfo_v12030>("cuStreamGetCaptureInfo_v3").value();
  const auto add_condition = [&](CUstream native) -> Status {
    CUstreamCaptureStatus state{};
    CUgraph captured{};
    CHECK(get_info(native, &state, nullptr, &captured, nullptr, nullptr, nullptr) == CUDA_SUCCESS);
    CUgraphConditionalHandle handle{};
    GPUX_TRY(driver.graph_create_condition(&handle, captured, device.native_handle(), 0, 0));
    CUgraphNodeParams parameters{};
    parameters.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
    parameters.conditional = {handle, CU_GRAPH_COND_TYPE_IF, 1, nullptr, device.native_handle()};
    CUgraphNode node{};
    return driver.graph_add_node(&node, captured, nullptr, 0, &parameters);
  };
  CHECK(fails(stream.capture([&] { return stream.external(add_condition); }), Errc::unsupported, "add_if"));
}

}  // namespace
}  // namespace gpux::test
