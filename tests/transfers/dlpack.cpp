// DLPack's structures, and who owns what. tests/dlpack has the exchange with real libraries.
#include <array>
#include <atomic>
#include <cstdint>
#include <limits>
#include <vector>

#include <gpux/dlpack.hpp>

#include "support/eventually.hpp"
#include "support/fixture.hpp"
#include "support/gate.hpp"

namespace gpux::test {
namespace {

static_assert(sizeof(dlpack::Tensor) == 48 && sizeof(dlpack::ManagedTensor) == 64 &&
              sizeof(dlpack::ManagedTensorVersioned) == 80);
static_assert(dlpack::TypeOf<std::complex<double>>::value == dlpack::DataType{dlpack::TypeCode::complex, 128});

TEST_CASE_FIXTURE(Fixture, "an exported view keeps its memory, and comes back as the same elements") {
  const Ints values = counting(12);
  auto matrix = stream.upload(as_tensor(values, Extents{3, 4})).value();
  const TensorView<const int, 2> view = matrix.reverse(0).slice(1, 1, 2);
  auto exported = to_dlpack(stream, view).value();
  CHECK(exported->dl_tensor.data == view.address());
  CHECK(exported->dl_tensor.strides[0] == -4);
  matrix = {};
  stream.upload(Ints(12, 0)).value();

  CHECK(fails(from_dlpack<int, 2>(device, exported.get()), Errc::invalid_argument, "read-only"));
  const auto back = from_dlpack<const int, 2>(device, exported.release()).value();
  CHECK(stream.download(back).value() == Ints{9, 10, 5, 6, 1, 2});
  CHECK(fails(to_dlpack(stream, matrix), Errc::expired));
}

TEST_CASE_FIXTURE(Fixture, "scalars and tensors without elements pass through DLPack") {
  const auto none = allocate_tensor<float>(stream, Extents{0, 3}).value();
  CHECK(from_dlpack<float, 2>(device, to_dlpack<dlpack::ManagedTensor>(stream, none)->release())->extents() ==
        Extents{0, 3});
  const auto buffer = stream.upload(Ints{4, 5}).value();
  auto scalar = to_dlpack(stream, as_tensor(buffer, Extents{2})[1]).value();
  CHECK(stream.download(from_dlpack<int, 0>(device, scalar.release()).value()).value() == Ints{5});
}

/// A tensor of 2 by 2 as another library might offer it: with an offset, and no strides.
struct Offered : Fixture {
  Offered() {
    managed.dl_tensor = to_dlpack(stream, as_tensor(memory, Extents{5})).value()->dl_tensor;
    managed.dl_tensor.ndim = 2;
    managed.dl_tensor.shape = shape.data();
    managed.dl_tensor.strides = nullptr;
    managed.dl_tensor.byte_offset = sizeof(int);
    managed.manager_ctx = &deletions;
    managed.deleter = [](dlpack::ManagedTensorVersioned* self) {
      ++*static_cast<std::atomic<int>*>(self->manager_ctx);
    };
  }

  auto import() { return from_dlpack<int, 2>(device, &managed); }

  Buffer<int> memory = stream.upload(counting(5)).value();
  std::array<std::int64_t, 2> shape{2, 2};
  std::atomic<int> deletions = 0;
  dlpack::ManagedTensorVersioned managed{{1, 3}, nullptr, nullptr, 0, {}};
};

TEST_CASE_FIXTURE(Offered, "a producer's deleter is called once, after the work on its memory") {
  auto tensor = import().value();
  Gate gate(stream);
  stream.fill(tensor.select(1, 0), 9).value();
  tensor = {};
  CHECK(deletions == 0);
  gate.open();
  device.sync().value();
  CHECK(eventually([&] { return deletions == 1; }));
  CHECK(stream.download(memory).value() == Ints{0, 9, 2, 9, 4});
}

TEST_CASE_FIXTURE(Offered, "a tensor that is not what it is taken for is refused, and stays the producer's") {
  dlpack::Tensor& tensor = managed.dl_tensor;
  std::array<std::int64_t, 2> strides{std::numeric_limits<std::int64_t>::min(), 1};
  Errc code = Errc::invalid_argument;
  const char* words = "";
  SUBCASE("its version") { managed.version.major = 2, code = Errc::unsupported, words = "DLPack 2"; }
  SUBCASE("its kind of device") { tensor.device.device_type = dlpack::DeviceType{4}, code = Errc::unsupported; }
  SUBCASE("its device") { tensor.device = {dlpack::DeviceType::cuda, 5}, words = "GPU 5"; }
  SUBCASE("its type") { tensor.dtype.lanes = 4, words = "holds int32x4, not int32"; }
  SUBCASE("its rank") { tensor.ndim = -1, words = "rank -1"; }
  SUBCASE("its extents") { shape[1] = -2, words = "(2, -2)"; }
  SUBCASE("its strides") { tensor.strides = strides.data(), words = "strides"; }
  SUBCASE("its shape") { tensor.shape = nullptr, words = "no shape"; }
  SUBCASE("its data") { tensor.data = nullptr, words = "no data"; }
  SUBCASE("its alignment") { tensor.byte_offset = 1; }
  CHECK(fails(import(), code, words));
  device.sync().value();
  CHECK(deletions == 0);
}

}  // namespace
}  // namespace gpux::test
