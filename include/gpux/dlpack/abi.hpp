// The structures of the DLPack standard, version 1.0, under names that do not clash with those of its own header.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace gpux::dlpack {

enum class DeviceType : std::int32_t { cpu = 1, cuda = 2, cuda_host = 3, cuda_managed = 13 };

enum class TypeCode : std::uint8_t {
  signed_integer = 0,
  unsigned_integer = 1,
  floating = 2,
  bfloat = 4,
  complex = 5,
  boolean = 6
};

struct Version {
  std::uint32_t major;
  std::uint32_t minor;
};

struct Device {
  DeviceType device_type;
  std::int32_t device_id;
};

struct DataType {
  TypeCode code;
  std::uint8_t bits;
  std::uint16_t lanes = 1;

  friend constexpr bool operator==(const DataType&, const DataType&) = default;
};

/// `DLTensor`.
struct Tensor {
  void* data;
  Device device;
  std::int32_t ndim;
  DataType dtype;
  std::int64_t* shape;
  std::int64_t* strides;  ///< In elements; null for row-major.
  std::uint64_t byte_offset;
};

/// `DLManagedTensor`, which a Python capsule named "dltensor" holds.
struct ManagedTensor {
  Tensor dl_tensor;
  void* manager_ctx;
  void (*deleter)(ManagedTensor*);
};

/// `DLManagedTensorVersioned`, which a Python capsule named "dltensor_versioned" holds.
struct ManagedTensorVersioned {
  static constexpr std::uint64_t read_only_flag = 1;

  Version version;
  void* manager_ctx;
  void (*deleter)(ManagedTensorVersioned*);
  std::uint64_t flags;
  Tensor dl_tensor;
};

/// Specialise it for another type, such as `__half`: `static constexpr DataType value{TypeCode::floating, 16};`.
template <class T>
struct TypeOf;

template <std::integral T>
struct TypeOf<T> {
  static constexpr DataType value{std::is_signed_v<T> ? TypeCode::signed_integer : TypeCode::unsigned_integer,
                                  8 * sizeof(T)};
};

template <>
struct TypeOf<bool> {
  static constexpr DataType value{TypeCode::boolean, 8};
};

template <class T>
  requires std::same_as<T, float> || std::same_as<T, double>
struct TypeOf<T> {
  static constexpr DataType value{TypeCode::floating, 8 * sizeof(T)};
};

template <std::floating_point T>
struct TypeOf<std::complex<T>> {
  static constexpr DataType value{TypeCode::complex, 2 * TypeOf<T>::value.bits};
};

}  // namespace gpux::dlpack
