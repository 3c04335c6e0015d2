// Logic, shifts, bit fields, byte permutations and moves, as `ops/bitwise.hpp` and `ops/movement.hpp` define them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <gpux/host/jit/lanes/vectors.hpp>
#include <gpux/host/ops/bitwise.hpp>

namespace gpux::detail::host::jit::lanes::bitwise {

/// PTX takes any 32-bit amount, but LLVM only those below the width.
inline Value shift(const Value& a, const Value& amount, bool left, bool is_signed = false) {
  const Value last = amount.like(width(a) - 1);
  if (is_signed) return shift_right(a, resize(smaller(amount, last), a.type), true);
  // In this form the x86's vector shifts, which give zero by themselves, need no select.
  const Value count = resize(amount, a.type);
  const Value fits = width(a) < 32 ? less(amount, last + 1) : less(count, count.like(width(a)));
  if (fits.is(0)) return a.like(0);
  return select(fits, left ? a << count : a >> count, a.like(0));
}

/// A mask of the lowest `count` bits, for any count.
inline Value low_bits(const Value& like, const Value& count) {
  return ~shift(like.builder->constant(like.type.scalar(), ~std::uint64_t{0}), count, true);
}

/// Extends the lowest `length` bits, where `length` may be anything.
inline Value extend(const Value& a, const Value& length, bool is_signed) {
  if (!is_signed) return a & low_bits(a, length);
  const Value unused = length.like(width(a)) - smaller(length, length.like(width(a)));
  return shift(shift(a, unused, true), unused, false, true);
}

inline Value look_up(std::span<const Value> sources, std::uint64_t table) {
  const unsigned half = 1U << (sources.size() - 1);
  const std::uint64_t ones = (table >> half) & ops::low_bits(half);
  const std::uint64_t zeros = table & ops::low_bits(half);
  const Value& by = sources.front();
  const auto rest = [&](std::uint64_t part) {
    return half == 1 ? by.builder->constant(ir::i32, 0 - part) : look_up(sources.subspan(1), part);
  };
  if (ones == zeros) return rest(zeros);
  if ((ones ^ zeros) == ops::low_bits(half)) return by ^ rest(zeros);
  return blend(by, rest(ones), rest(zeros));
}

inline Values look_up(const Site& site) {
  if (!site.in[3].is_constant()) return {};
  const Value result = look_up(site.in.first(3), site.in[3].bits);
  if (site.has(".and"_mod)) return {result, nonzero(result) & site.in[4]};
  if (site.has(".or"_mod)) return {result, nonzero(result) | site.in[4]};
  return {result};
}

inline Value bounded(const Site& site, const Value& amount) {
  return site.has(".clamp"_mod) ? smaller(amount, amount.like(32)) : amount & 31;
}

inline Value funnel_shift(const Site& site, const Value& low, const Value& high, const Value& amount) {
  const bool left = site.has(".l"_mod);
  const Value wrapped = intrinsic(left ? "fshl" : "fshr", {high, low, amount});
  if (!site.has(".clamp"_mod)) return wrapped;
  return select(less(amount, amount.like(32)), wrapped, left ? low : high);
}

/// A field's position or length.
inline Value field_bound(const Site& site, std::size_t source) {
  return width(site.in[0]) == 64 ? site.in[source] : site.in[source] & 0xff;
}

inline Value insert_field(const Site& site) {
  const Value position = field_bound(site, 2);
  const Value replaced = shift(low_bits(site.in[0], field_bound(site, 3)), position, true);
  return (shift(site.in[0], position, true) & replaced) | (site.in[1] & ~replaced);
}

inline Value leading_zeros(const Value& a) {
  return resize(intrinsic("ctlz", {a}, {a.builder->constant(ir::i1, 0)}), ir::i32);
}

inline Value find_highest(const Site& site, const Value& a, bool is_signed) {
  const Value above = leading_zeros(is_signed ? a ^ sign_mask(a) : a);
  return site.has(".shiftamt"_mod) ? above | mask_of(equal(above, width(a)), above) : above.like(width(a) - 1) - above;
}

inline Value shuffle_bytes(const Value& a, const Value& b, std::uint64_t selectors) {
  const unsigned lanes = common_type(a, b).lanes;
  std::vector<std::uint64_t> bytes(std::size_t{4} * lanes);
  for (unsigned i = 0; i < bytes.size(); ++i) {
    const std::uint64_t chosen = (selectors >> (4 * (i % 4))) & 7;
    bytes[i] = (chosen / 4 * bytes.size()) + (i - i % 4) + (chosen % 4);
  }
  return regroup(permute(regroup(splat(a, lanes), ir::i8), regroup(splat(b, lanes), ir::i8), bytes), ir::i32);
}

inline Value permute_bytes(Site& site, const Value& a, const Value& b, Value selectors) {
  if (const std::uint64_t sets = ops::bitwise::selector_sets(site.instruction); sets != 0) {
    const Value pair = select(nonzero(selectors & 2), selectors.like(sets >> 32), selectors.like(sets));
    selectors = (pair >> ((selectors & 1) << 4)) & 0x7777;
  }
  if (selectors.is_constant() && (selectors.bits & 0x8888) == 0 && common_type(a, b).is_vector()) {
    return shuffle_bytes(a, b, selectors.bits);
  }
  site.is_long = selectors.is_vector();
  Value result = site.builder.constant(ir::i32, 0);
  for (std::uint64_t i = 0; i < 4; ++i) {
    const Value digit = selectors >> (4 * i);
    const Value on_top = select(nonzero(digit & 4), b, a) << ((~digit & 3) << 3);
    result = result | (select(nonzero(digit & 8), sign_mask(on_top), on_top) >> 24 << (8 * i));
  }
  return result;
}

/// Joins equal pieces, lowest first, or cuts them.
inline Values move(const Site& site) {
  const auto in = site.in;
  const std::size_t count = site.instruction.operands.size() - in.size();
  if (count == in.size()) return {in.begin(), in.end()};
  const ir::Type type = ir::integer(static_cast<unsigned>(width(in[0]) * in.size() / count));
  Values results(count, site.builder.constant(type, 0));
  if (count < in.size()) {
    const std::size_t pieces = in.size() / count;
    for (std::size_t i = 0; i < in.size(); ++i) {
      results[i / pieces] = results[i / pieces] | (resize(in[i], type) << (i % pieces * width(in[i])));
    }
  } else {
    const std::size_t pieces = count / in.size();
    for (std::size_t i = 0; i < count; ++i) results[i] = resize(in[i / pieces] >> (i % pieces * type.bits()), type);
  }
  return results;
}

inline Values emit(Site& site) {
  const bool is_signed = ptx::is_signed(site.form.type);
  const auto in = site.in;
  switch (site.instruction.opcode) {
    case "mov"_op: return move(site);
    case "createpolicy"_op: return {site.builder.constant(ir::i64, 0)};
    case "and"_op: return {in[0] & in[1]};
    case "or"_op: return {in[0] | in[1]};
    case "xor"_op: return {in[0] ^ in[1]};
    case "not"_op: return {~in[0]};
    case "cnot"_op: return {resize(equal(in[0], 0), in[0].type)};
    case "lop3"_op: return look_up(site);
    case "shl"_op: return {shift(in[0], in[1], true)};
    case "shr"_op: return {shift(in[0], in[1], false, is_signed)};
    case "shf"_op: return {funnel_shift(site, in[0], in[1], in[2])};
    case "bmsk"_op: return {shift(low_bits(in[0], bounded(site, in[1])), bounded(site, in[0]), true)};
    case "szext"_op: return {extend(in[0], bounded(site, in[1]), is_signed)};
    case "bfe"_op:
      return {extend(shift(in[0], field_bound(site, 1), false, is_signed), field_bound(site, 2), is_signed)};
    case "bfi"_op: return {insert_field(site)};
    case "popc"_op: return {resize(intrinsic("ctpop", {in[0]}), ir::i32)};
    case "clz"_op: return {leading_zeros(in[0])};
    case "bfind"_op: return {find_highest(site, in[0], is_signed)};
    case "brev"_op: return {intrinsic("bitreverse", {in[0]})};
    case "prmt"_op: return {permute_bytes(site, in[0], in[1], in[2])};
    default: return {};
  }
}

}  // namespace gpux::detail::host::jit::lanes::bitwise
