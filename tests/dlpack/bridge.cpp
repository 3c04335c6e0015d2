// A library for round_trip.py: gpux's side of a DLPack exchange, behind C functions.
#include <exception>
#include <numeric>
#include <string>
#include <vector>

#include <gpux/dlpack.hpp>
#include <gpux/gpux.hpp>

namespace {

using gpux::dlpack::ManagedTensor;
using gpux::dlpack::ManagedTensorVersioned;

struct Side {
  gpux::Device<> device = gpux::Platform<>::open()->device(0).value();
  gpux::Stream<> stream = device.create_stream().value();
  gpux::Kernel<> add = device.load(gpux::Source::file("tests/api/kernels.ptx"))->kernel("add").value();
  std::string error;
};

Side& side() {
  static Side shared;
  return shared;
}

/// Null, with the error kept, if it throws.
template <class Work>
void* attempt(Work work) {
  try {
    return work();
  } catch (const std::exception& exception) {
    side().error = exception.what();
    return nullptr;
  }
}

template <class Managed>
void* make(int rows, int columns) {
  std::vector<int> values(static_cast<std::size_t>(rows) * static_cast<std::size_t>(columns));
  std::iota(values.begin(), values.end(), 0);
  const auto matrix = side().stream.upload(gpux::as_tensor<2>(values, {rows, columns}), {.pitched = true}).value();
  return gpux::to_dlpack<Managed>(side().stream, matrix).value().release();
}

template <class Managed>
void* change(void* managed) {
  const auto matrix = gpux::from_dlpack<int, 2>(side().device, static_cast<Managed*>(managed)).value();
  side().stream.fill(matrix.select(1, 1), -1).value();
  side().stream.launch(side().add, {.grid = 1, .block = 1}, matrix[1], 1000).value();
  return gpux::to_dlpack<Managed>(side().stream, matrix.transpose()).value().release();
}

}  // namespace

extern "C" {

/// A pitched matrix that counts from 0.
void* bridge_make(bool is_versioned, int rows, int columns) {
  return attempt(
      [&] { return is_versioned ? make<ManagedTensorVersioned>(rows, columns) : make<ManagedTensor>(rows, columns); });
}

/// Takes a matrix, sets column 1 to -1, adds 1000 to the element (1, 0), and gives its transposed view.
void* bridge_change(bool is_versioned, void* managed) {
  return attempt(
      [&] { return is_versioned ? change<ManagedTensorVersioned>(managed) : change<ManagedTensor>(managed); });
}

/// The bytes of the device's memory that buffers hold, once it has finished its work.
std::size_t bridge_settle() {
  side().device.sync().value();
  return side().device.pool().usage().in_use;
}

const char* bridge_error() { return side().error.c_str(); }
}
