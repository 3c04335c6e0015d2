// The upper half of an integer product.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <gpux/host/jit/lanes/vectors.hpp>

namespace gpux::detail::host::jit::lanes {

inline Value multiply_wide(const Value& a, const Value& b, bool is_signed) {
  const ir::Type wide = ir::integer(2 * width(a));
  return resize(a, wide, is_signed) * resize(b, wide, is_signed);
}

/// Multiplies the even and the odd 32-bit lanes where they lie, which spares the x86 widening and narrowing them.
inline Value multiply_high_in_place(const Value& a, const Value& b, bool is_signed) {
  const unsigned lanes = common_type(a, b).lanes;
  const auto factor = [&](const Value& x, unsigned odd) {
    if (!x.is_vector()) return resize(x, ir::i64, is_signed);
    return field(regroup(x, ir::i64) >> (std::uint64_t{32} * odd), 0, 32, is_signed);
  };
  const auto products = [&](unsigned odd) {
    return regroup(splat(factor(a, odd) * factor(b, odd), lanes / 2), ir::i32);
  };
  std::vector<std::uint64_t> upper(lanes);
  for (unsigned lane = 0; lane < lanes; ++lane) upper[lane] = lane % 2 == 0 ? lane + 1 : lanes + lane;
  return permute(products(0), products(1), upper);
}

/// No vector unit has 128-bit products.
inline Value multiply_high_by_parts(const Value& a, const Value& b, bool is_signed) {
  constexpr std::uint64_t low = 0xffff'ffff;
  const Value first = (a >> 32) * (b & low) + (((a & low) * (b & low)) >> 32);
  const Value second = (a & low) * (b >> 32) + (first & low);
  const Value high = (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
  return is_signed ? high - (sign_mask(a) & b) - (sign_mask(b) & a) : high;
}

/// Of two 64-bit scalars. The values in between are 128 bits wide, whatever their types say.
inline Value multiply_high_long(const Value& a, const Value& b, bool is_signed) {
  ir::Builder& builder = *a.builder;
  const auto step = [&](const std::string& text) { return builder.text(builder.emit(ir::i64, text)); };
  const auto wide = [&](const Value& x) {
    return step((is_signed ? "sext " : "zext ") + builder.typed(x) + " to i128");
  };
  const std::string high = step("lshr i128 " + step("mul i128 " + wide(a) + ", " + wide(b)) + ", 64");
  return builder.emit(ir::i64, "trunc i128 " + high + " to i64");
}

inline Value multiply_high(const Target& target, const Value& a, const Value& b, bool is_signed) {
  const bool varies = common_type(a, b).is_vector();
  if (width(a) == 64) return varies ? multiply_high_by_parts(a, b, is_signed) : multiply_high_long(a, b, is_signed);
  if (width(a) == 32 && varies && target.is_x86) return multiply_high_in_place(a, b, is_signed);
  return resize(multiply_wide(a, b, is_signed) >> width(a), a.type);
}

}  // namespace gpux::detail::host::jit::lanes
