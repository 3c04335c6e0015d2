// What a checked host device makes of strided copies and fills, of batches, and of copies between devices.
#include <algorithm>
#include <vector>

#include "support/fixture.hpp"

namespace gpux::test {
namespace {

struct CheckedMatrix : Fixture {
  CheckedMatrix() : Fixture({.check = true}) {}

  [[nodiscard]] Status add_to(const TensorView<int, 1>& row) {
    GPUX_TRY(stream.launch(kernel("add"), {.grid = 1, .block = row.size()}, row, 1));
    return stream.sync();
  }

  Stream<> other = device.create_stream().value();
  Tensor<int, 2> matrix = allocate_tensor<int>(device, Extents{4, 8}).value();
  TensorView<int, 2> left = matrix.slice(1, 0, 4);
  TensorView<int, 2> right = matrix.slice(1, 4, 4);
};

TEST_CASE_FIXTURE(CheckedMatrix, "streams may write interleaved parts of a tensor, and race where they meet") {
  stream.fill(left, 1).value();
  other.copy(Ints(16, 2), right).value();
  other.download(right).value();
  other.fill(matrix.window({2, 3}, {2, 2}), 3).value();
  CHECK(fails(device.sync(), Errc::kernel_fault, "uses of offset 76 of a 128-byte buffer"));
}

TEST_CASE_FIXTURE(CheckedMatrix, "a strided copy's reads race with writes") {
  stream.fill(matrix, 0).value();
  stream.sync().value();
  const auto future = stream.download_async(left).value();
  other.fill(right, 1).value();
  other.sync().value();
  other.fill(left[3][3], 1).value();
  CHECK(fails(device.sync(), Errc::kernel_fault, "read by copy"));
}

TEST_CASE_FIXTURE(CheckedMatrix, "a strided copy or fill gives values to its elements, and not to the gaps") {
  SUBCASE("a fill") { stream.fill(left, 1).value(); }
  SUBCASE("an upload") { stream.copy(Ints(16, 1), left).value(); }
  SUBCASE("a copy that takes undefined elements along") {
    const auto source = allocate_tensor<int>(stream, Extents{8, 4}, {.pitched = true}).value();
    stream.fill(source.slice(0, 0, 4), 1).value();
    stream.fill(matrix, 0).value();
    stream.copy(source.transpose(), matrix).value();
  }
  CHECK(add_to(left[3]).has_value());
  CHECK(fails(add_to(right[1]), Errc::kernel_fault, "[uninitialized]"));
}

TEST_CASE_FIXTURE(CheckedMatrix, "the host may write between the rows that a copy reads, and not in them") {
  const auto pinned = allocate_pinned<int>(device, 32).value();
  std::ranges::fill(pinned, 0);
  const auto rows = as_tensor(pinned, Extents{4, 8}).slice(1, 0, 4);
  stream.copy(rows, left).value();
  pinned[12] = 1;
  CHECK(stream.sync().has_value());
  stream.copy(rows, left).value();
  pinned[27] = 1;
  CHECK(fails(stream.sync(), Errc::kernel_fault, "the host changed pinned memory"));
}

TEST_CASE_FIXTURE(CheckedMatrix, "correct batches, futures and copies between devices pass the checks") {
  const Ints values = counting(8);
  Ints back(8);
  for (int round = 0; round < 3; ++round) {
    stream.submit(Batch().copy(values, matrix[0].span()).copy(values, matrix[1].span())).value();
    stream.submit(Batch().copy(matrix[0].span(), back).copy(matrix[1].span(), matrix[2].span())).value();
  }
  CHECK(back == values);
  CheckedMatrix far;
  copy_between(stream, matrix[2].span(), far.stream, far.matrix[0].span()).value();
  copy_between(far.stream, far.matrix[0].span(), far.other, far.matrix[1].span()).value();
  CHECK(far.add_to(far.matrix[1]).has_value());
  CHECK(far.stream.download_async(far.matrix[1])->get().value()[7] == 8);
}

TEST_CASE_FIXTURE(CheckedMatrix, "a copy by way of the host may be longer than its buffer") {
  Fixture far;
  Ints values((std::size_t{8} << 20U) + 3);
  for (std::size_t i = 0; i < values.size(); i += 1021) values[i] = static_cast<int>(i);
  values.back() = 1;
  const auto target = allocate<int>(device, values.size()).value();
  copy_between(far.stream, far.stream.upload(values).value(), stream, target).value();
  CHECK((stream.download(target).value() == values));
}

TEST_CASE("a strided copy and a batch each count as one copy") {
  Fixture fixture({.fail_at = {.copy = 3}});
  const auto matrix = allocate_tensor<int>(fixture.stream, Extents{2, 4, 4}).value();
  const Ints values = counting(16);
  fixture.stream.submit(Batch().copy(values, matrix[0].span()).copy(values, matrix[1].span())).value();
  fixture.stream.copy(matrix[0].transpose(), matrix[1]).value();
  CHECK(fails(fixture.stream.copy(matrix[1], matrix[0]), Errc::backend_failed));
  CHECK(fixture.stream.download(matrix[0]).value() == values);
}

}  // namespace
}  // namespace gpux::test
