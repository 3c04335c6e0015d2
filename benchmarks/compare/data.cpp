#include "data.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <random>

namespace gpux::bench {
namespace {

/// A finite number in half precision.
struct Half {
  Half() = default;

  /// Rounds toward zero.
  explicit Half(double value) {
    const int exponent = std::max(std::ilogb(value), -14);
    const int magnitude = (exponent + 14) * 1024 + static_cast<int>(std::ldexp(std::abs(value), 10 - exponent));
    bits = static_cast<std::uint16_t>((value < 0 ? 0x8000 : 0) | magnitude);
  }

  explicit operator double() const {
    const int exponent = std::max(bits >> 10 & 31, 1);
    const double magnitude = std::ldexp((bits & 0x7fff) - (exponent - 1) * 1024, exponent - 25);
    return (bits & 0x8000) != 0 ? -magnitude : magnitude;
  }

  std::uint16_t bits;
};

/// Calls `use` with a value of the element's type.
template <class Use>
auto with_type(Array::Element element, Use use) {
  switch (element) {
    case Array::Element::u8: return use(std::uint8_t{});
    case Array::Element::i32: return use(std::int32_t{});
    case Array::Element::u32: return use(std::uint32_t{});
    case Array::Element::f16: return use(Half{});
    case Array::Element::f64: return use(double{});
    case Array::Element::f32: break;
  }
  return use(float{});
}

template <class T>
double element_at(const Bytes& bytes, std::size_t index) {
  T value{};
  std::memcpy(&value, &bytes[index * sizeof(T)], sizeof(T));
  return static_cast<double>(value);
}

Bytes make_input(const Array& array, std::mt19937& random) {
  return with_type(array.element, [&]<class T>(T value) {
    Bytes bytes(array.count * sizeof(T));
    double sum = 0;
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(T)) {
      const double draw = array.low + (array.high - array.low) * 0x1p-32 * static_cast<double>(random());
      value = static_cast<T>(array.is_ascending ? sum : draw);
      sum += std::floor(draw);
      std::memcpy(&bytes[at], &value, sizeof(T));
    }
    return bytes;
  });
}

template <class Scalar>
Bytes make_input(Scalar value, std::mt19937&) {
  Bytes bytes(sizeof(value));
  std::memcpy(bytes.data(), &value, sizeof(value));
  return bytes;
}

}  // namespace

std::vector<Bytes> make_inputs(const Workload& workload) {
  std::mt19937 random;
  std::vector<Bytes> inputs;
  inputs.reserve(workload.parameters.size());
  for (const Parameter& parameter : workload.parameters) {
    inputs.push_back(std::visit([&](const auto& which) { return make_input(which, random); }, parameter));
  }
  return inputs;
}

std::size_t count_strays(const Array& array, const Tolerance& tolerance, const Bytes& found, const Bytes& wanted) {
  return with_type(array.element, [&]<class T>(T) {
    std::size_t strays = 0;
    for (std::size_t i = 0; i < array.count; ++i) {
      const double expected = element_at<T>(wanted, i);
      const double allowed = tolerance.absolute + tolerance.relative * std::abs(expected);
      if (!(std::abs(element_at<T>(found, i) - expected) <= allowed)) ++strays;
    }
    return strays;
  });
}

}  // namespace gpux::bench
