// An f32 whose arithmetic is done in integers: the number type that defines the approximate functions' results.
#pragma once

#include <compare>

#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/host/ops/soft_float.hpp>

namespace gpux::detail::host::ops {

/// Models `approximate::F32Lanes`, with one lane.
class SoftF32 {
 public:
  constexpr explicit SoftF32(Bits bits) : bits_(bits & 0xffffffff) {}

  [[nodiscard]] constexpr Bits bits() const { return bits_; }

  friend SoftF32 operator+(SoftF32 a, SoftF32 b) { return apply<add>(a, b); }
  friend SoftF32 operator-(SoftF32 a, SoftF32 b) { return a + (b ^ SoftF32{f32.sign_bit()}); }
  friend SoftF32 operator*(SoftF32 a, SoftF32 b) { return apply<multiply>(a, b); }
  friend SoftF32 operator/(SoftF32 a, SoftF32 b) { return apply<divide>(a, b); }
  friend SoftF32 fma(SoftF32 a, SoftF32 b, SoftF32 c) { return apply<fused_multiply_add>(a, b, c); }
  [[gnu::flatten]] friend SoftF32 if_less(SoftF32 a, SoftF32 b, SoftF32 then, SoftF32 otherwise) {
    return std::is_lt(order({f32}, a.bits_, b.bits_)) ? then : otherwise;
  }

  friend constexpr SoftF32 add_bits(SoftF32 a, SoftF32 b) { return SoftF32{a.bits_ + b.bits_}; }
  friend constexpr SoftF32 operator&(SoftF32 a, SoftF32 b) { return SoftF32{a.bits_ & b.bits_}; }
  friend constexpr SoftF32 operator^(SoftF32 a, SoftF32 b) { return SoftF32{a.bits_ ^ b.bits_}; }
  friend constexpr SoftF32 operator<<(SoftF32 a, unsigned shift) { return SoftF32{a.bits_ << shift}; }
  friend constexpr SoftF32 operator>>(SoftF32 a, unsigned shift) { return SoftF32{a.bits_ >> shift}; }

 private:
  template <auto operation, class... Operands>
  [[gnu::flatten]] static SoftF32 apply(Operands... operands) {
    return SoftF32{operation({f32}, operands.bits_...)};
  }

  Bits bits_;
};

}  // namespace gpux::detail::host::ops
