// An f32 whose arithmetic is done in integers: the number type that defines the approximate functions' results.
#pragma once

#include <cstdint>

#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/host/ops/soft_float.hpp>

namespace gpux::detail::host::ops {

/// Models `approximate::F32Lanes`, with one lane.
class SoftF32 {
 public:
  constexpr explicit SoftF32(Bits bits) : bits_(bits & 0xffffffff) {}

  [[nodiscard]] constexpr Bits bits() const { return bits_; }

  friend constexpr SoftF32 operator+(SoftF32 a, SoftF32 b) { return SoftF32{add({f32}, a.bits_, b.bits_)}; }
  friend constexpr SoftF32 operator-(SoftF32 a, SoftF32 b) { return SoftF32{subtract({f32}, a.bits_, b.bits_)}; }
  friend constexpr SoftF32 operator*(SoftF32 a, SoftF32 b) { return SoftF32{multiply({f32}, a.bits_, b.bits_)}; }
  friend constexpr SoftF32 operator/(SoftF32 a, SoftF32 b) { return SoftF32{divide({f32}, a.bits_, b.bits_)}; }
  friend constexpr SoftF32 fma(SoftF32 a, SoftF32 b, SoftF32 c) {
    return SoftF32{fused_multiply_add({f32}, a.bits_, b.bits_, c.bits_)};
  }
  friend constexpr SoftF32 if_less(SoftF32 a, SoftF32 b, SoftF32 then, SoftF32 otherwise) {
    return std::is_lt(order({f32}, a.bits_, b.bits_)) ? then : otherwise;
  }

  friend constexpr SoftF32 add_bits(SoftF32 a, SoftF32 b) { return SoftF32{a.bits_ + b.bits_}; }
  friend constexpr SoftF32 operator&(SoftF32 a, SoftF32 b) { return SoftF32{a.bits_ & b.bits_}; }
  friend constexpr SoftF32 operator^(SoftF32 a, SoftF32 b) { return SoftF32{a.bits_ ^ b.bits_}; }
  friend constexpr SoftF32 operator<<(SoftF32 a, unsigned shift) { return SoftF32{a.bits_ << shift}; }
  friend constexpr SoftF32 operator>>(SoftF32 a, unsigned shift) { return SoftF32{a.bits_ >> shift}; }

 private:
  Bits bits_;
};

}  // namespace gpux::detail::host::ops
