// Checks that a tensor which comes in through DLPack is what the caller takes it for.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/dlpack/abi.hpp>
#include <gpux/dlpack/export.hpp>
#include <gpux/runtime/layout.hpp>

namespace gpux::detail {

struct Wanted {
  dlpack::DataType type;
  std::size_t rank;
  bool is_writable;
  bool is_on_host;
  int ordinal;
};

/// The run of elements that holds the tensor.
struct Imported {
  std::byte* lowest;
  std::size_t count;
};

/// As NumPy names it: "float32".
inline std::string name_of(dlpack::DataType type) {
  constexpr std::array<std::string_view, 7> names{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  const auto code = static_cast<std::size_t>(type.code);
  return concat(code < names.size() ? std::string(names[code]) : concat("type ", code, " of width "), type.bits,
                type.lanes == 1 ? "" : concat('x', type.lanes));
}

inline Status check_place(dlpack::Device place, const Wanted& wanted) {
  using enum dlpack::DeviceType;
  if (place.device_type == cuda_host || place.device_type == cuda_managed) return {};
  if (place.device_type == cpu) {
    if (wanted.is_on_host) return {};
    return failure(Errc::invalid_argument, "the tensor is in the host's memory; upload it");
  }
  if (place.device_type != cuda) {
    return failure(Errc::unsupported, "the tensor is on a device of type ", static_cast<int>(place.device_type),
                   ", which is neither the CPU nor CUDA");
  }
  if (!wanted.is_on_host && place.device_id == wanted.ordinal) return {};
  return failure(Errc::invalid_argument, "the tensor is on another device, GPU ", place.device_id, "; import it there");
}

inline Expected<Imported> read_tensor(const dlpack::Tensor& tensor, const Wanted& wanted,
                                      std::span<std::size_t> extents, std::span<std::ptrdiff_t> strides) {
  GPUX_TRY(check_place(tensor.device, wanted));
  if (tensor.dtype != wanted.type) {
    return failure(Errc::invalid_argument, "the tensor holds ", name_of(tensor.dtype), ", not ", name_of(wanted.type));
  }
  if (std::cmp_not_equal(tensor.ndim, wanted.rank)) {
    return failure(Errc::invalid_argument, "the tensor has rank ", tensor.ndim, ", not ", wanted.rank);
  }
  if (tensor.shape == nullptr && wanted.rank > 0) return failure(Errc::invalid_argument, "the tensor has no shape");
  const std::size_t element_size = std::size_t{wanted.type.bits} * wanted.type.lanes / 8;
  std::copy_n(tensor.shape, wanted.rank, extents.begin());
  if (tensor.strides != nullptr) {
    std::copy_n(tensor.strides, wanted.rank, strides.begin());
  } else {
    GPUX_TRY(lay_out(extents, strides, element_size));
  }
  GPUX_TRY(const Spread spread, spread_of({extents, strides}, element_size));
  if (spread.size == 0) return Imported{nullptr, 0};
  if (tensor.data == nullptr) return failure(Errc::invalid_argument, "the tensor has elements and no data");
  return Imported{static_cast<std::byte*>(tensor.data) + tensor.byte_offset - (spread.first * element_size),
                  spread.size};
}

template <class Managed>
Expected<Imported> read_managed(const Managed* managed, const Wanted& wanted, std::span<std::size_t> extents,
                                std::span<std::ptrdiff_t> strides) {
  if (managed == nullptr) return failure(Errc::invalid_argument, "the tensor is null");
  if constexpr (Versioned<Managed>) {
    if (managed->version.major != 1) {
      return failure(Errc::unsupported, "the tensor is of DLPack ", managed->version.major,
                     "; ask its producer for version 1");
    }
    if (wanted.is_writable && (managed->flags & dlpack::ManagedTensorVersioned::read_only_flag) != 0) {
      return failure(Errc::invalid_argument, "the tensor is read-only; import it with a const element type");
    }
  }
  const auto& given = managed->dl_tensor;
  const dlpack::Device place{static_cast<dlpack::DeviceType>(given.device.device_type), given.device.device_id};
  const dlpack::DataType type{static_cast<dlpack::TypeCode>(given.dtype.code), given.dtype.bits, given.dtype.lanes};
  return read_tensor({given.data, place, given.ndim, type, given.shape, given.strides, given.byte_offset}, wanted,
                     extents, strides);
}

}  // namespace gpux::detail
