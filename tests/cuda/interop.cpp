// The CUDA backend beside other users of the driver, and the cost of its launches in allocations.
#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <new>
#include <vector>

#include <cuda.h>
#include <cudaTypedefs.h>

#include "support/fixture.hpp"
#include "support/gate.hpp"

namespace {
thread_local int allocations = 0;
}

void* operator new(std::size_t bytes) {
  ++allocations;
  void* memory = std::malloc(bytes == 0 ? 1 : bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

namespace gpux::test {
namespace {

using detail::cuda::device_pointer;
using detail::cuda::Driver;

struct Interop : Fixture {
  template <class Pointer>
  Pointer find(const char* name) const {
    return detail::SharedLibrary::open(Driver::library_name)->function<Pointer>(name).value();
  }

  [[nodiscard]] CUcontext current_context() const {
    CUcontext context{};
    REQUIRE(find<PFN_cuCtxGetCurrent_v4000>("cuCtxGetCurrent")(&context) == CUDA_SUCCESS);
    return context;
  }

  /// Makes, uses and drops an object of each kind.
  void work() const {
    auto queue = device.create_stream().value();
    auto event = device.create_event().value();
    const auto add = device.load(Source::file(kernels_path))->kernel("add").value();
    const auto pinned = allocate_pinned<int>(device, 1).value();
    const auto values = queue.upload(Ints{1}).value();
    queue.launch(add, one_thread, values.address(), 1).value();
    queue.launch(add, {.cooperative = true}, values, 1).value();
    queue.copy(values, pinned).value();
    queue.record(event).value();
    event.sync().value();
    CHECK(pinned[0] == 3);
  }

  Driver driver = Driver::load().value();
};

TEST_CASE_FIXTURE(Interop, "the caller's context stays current: none, or one of its own") {
  work();
  device.sync().value();
  CHECK(current_context() == nullptr);

  CUcontext own{};
  REQUIRE(find<CUresult (*)(CUcontext*, unsigned, CUdevice)>("cuCtxCreate_v2")(&own, 0, 0) == CUDA_SUCCESS);
  work();
  device.sync().value();
  CHECK(current_context() == own);
  CHECK(find<PFN_cuCtxDestroy_v4000>("cuCtxDestroy_v2")(own) == CUDA_SUCCESS);
}

TEST_CASE_FIXTURE(Interop, "external work has the context, and is the stream's") {
  const auto result = allocate_pinned<int>(device, 4).value();
  auto scratch = allocate<int>(stream, 4).value();
  Gate gate(stream);
  stream
      .external([&](CUstream handle) -> Status {
        CHECK(current_context() == device.native_handle());
        GPUX_TRY(driver.set_32(device_pointer(scratch.address()), 9, 4, handle));
        GPUX_TRY(driver.copy(device_pointer(result.data()), device_pointer(scratch.address()), 16, handle));
        scratch = {};
        return {};
      })
      .value();
  CHECK(current_context() == nullptr);
  gate.open();
  stream.sync().value();
  CHECK(result[3] == 9);
}

TEST_CASE_FIXTURE(Interop, "a stream does not hold up the legacy default stream") {
  const auto values = allocate<int>(device, 1).value();
  auto other = device.create_stream().value();
  const Gate gate(stream);
  other
      .external([&]() -> Status {
        GPUX_TRY(driver.set_32(device_pointer(values.address()), 9, 1, CU_STREAM_LEGACY));
        return driver.stream_synchronize(CU_STREAM_LEGACY);
      })
      .value();
  CHECK(other.download(values).value() == Ints{9});
}

TEST_CASE_FIXTURE(Interop, "errors carry the driver's code, and PTX newer than the driver says so") {
  CHECK(device.driver_version() >= Version{12, 4});
  CHECK(allocate<char>(device, std::size_t{1} << 42U).error().native_code() == CUDA_ERROR_OUT_OF_MEMORY);
  const auto newer = device.load(Source::ptx(".version 99.0\n.target sm_75\n.address_size 64\n.entry k() { ret; }"));
  CHECK(fails(newer, Errc::compile_failed, "older compiler"));
}

TEST_CASE("what ends a context is a fault, even if cuda.h is too old to name it") {
  for (const int number : {214, 220, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911}) {
    CAPTURE(number);
    CHECK(detail::cuda::code_of(static_cast<CUresult>(number)) == Errc::kernel_fault);
  }
}

TEST_CASE_FIXTURE(Interop, "a network card may reach pooled memory if it may reach the driver's own") {
  const auto is_capable = [&](Placement placement) {
    const auto buffer = allocate<int>(device, 1, {.placement = placement}).value();
    const auto ask = find<PFN_cuPointerGetAttribute_v4000>("cuPointerGetAttribute");
    int answer = 0;
    REQUIRE(ask(&answer, CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE, buffer.native_handle()) == CUDA_SUCCESS);
    return answer != 0;
  };
  CHECK(is_capable(Placement::pooled) == is_capable(Placement::exact));
}

TEST_CASE_FIXTURE(Interop, "a fill of pinned memory does not wait, whatever the element") {
  std::vector<double> own(1000);
  for (const auto& values : {allocate_pinned<double>(device, 1000), register_memory(device, own)}) {
    std::ranges::fill(*values, 0.0);
    Gate gate(stream);
    stream.fill(values->subspan(1), 0.1).value();
    CHECK((*values)[999] == 0);
    gate.open();
    stream.sync().value();
    CHECK((*values)[0] == 0);
    CHECK(std::ranges::count(*values, 0.1) == 999);
  }
}

TEST_CASE_FIXTURE(Interop, "a graph fills and copies managed memory") {
  const auto first = allocate_managed<double>(device, 100).value();
  const auto second = allocate_managed<double>(device, 100).value();
  const auto pinned = allocate_pinned<double>(device, 100).value();
  const auto work = [&]() -> Status {
    GPUX_TRY(stream.fill(first, 0.1));
    GPUX_TRY(stream.copy(first, second));
    return stream.copy(second, pinned);
  };
  stream.launch(stream.capture(work).value().instantiate().value()).value();
  stream.sync().value();
  CHECK(std::ranges::count(pinned, 0.1) == 100);
}

TEST_CASE_FIXTURE(Interop, "a launch allocates nothing") {
  const auto x = stream.upload(std::vector<float>(32, 1)).value();
  const auto untyped = kernel("saxpy");
  const auto typed = gpux::kernel<void(float, const float*, float*, int)>(program, "saxpy").value();
  const std::vector<Argument> list{1.0F, x, x, 32};
  const int before = allocations;
  stream.launch(untyped, one_warp, 1.0F, x, x.first(32), 32).value();
  stream.launch(typed, one_warp, 1, x.address(), x, x.size()).value();
  stream.launch(untyped, one_warp, list).value();
  const int made = allocations - before;
  CHECK(made == 0);
  CHECK(stream.download(x).value() == std::vector<float>(32, 8));
}

}  // namespace
}  // namespace gpux::test
