// The instructions whose results can be formulas or patterns, and so cost little or nothing.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <gpux/host/interpreter/general/lanewise.hpp>
#include <gpux/host/jit/data/algebra.hpp>
#include <gpux/host/jit/data/form.hpp>
#include <gpux/host/jit/steps/emitter.hpp>
#include <gpux/host/ops/lift.hpp>

namespace gpux::detail::host::jit::formulas {

/// Runs the instruction's definition now, as all its sources are patterns.
inline std::vector<Datum> fold(ir::Builder& builder, const Step& step, std::span<const Datum> in) {
  std::vector<Pattern> patterns(step.out.size());
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    interpreter::general::LaneValues sources{};
    interpreter::general::LaneValues results{};
    std::ranges::transform(in, sources.begin(), [&](const Datum& source) { return source.offsets[lane]; });
    step.lane_function(*step.instruction, sources.data(), results.data());
    for (std::size_t i = 0; i < patterns.size(); ++i) patterns[i][lane] = results[i];
  }
  std::vector<Datum> results;
  results.reserve(patterns.size());
  for (std::size_t i = 0; i < patterns.size(); ++i)
    results.push_back(datum_of(builder, element_of(step.out[i].type), patterns[i]));
  return results;
}

inline Datum selection(const Datum& condition, const Datum& yes, const Datum& no) {
  if (condition.is_constant() || have_same_form(yes, no)) return condition.offsets[0] != 0 ? yes : no;
  const Form form = condition.is_uniform() ? join(yes, no) : any_vector(yes, no);
  ir::Values first;
  ir::Values second;
  add_fillings(form, yes, first);
  add_fillings(form, no, second);
  std::size_t next = 0;
  return filled(form, yes.builder(), [&](ir::Type) {
    ++next;
    return select(value_of(condition), first[next - 1], second[next - 1]);
  });
}

inline unsigned zeros_of(const Datum& datum) {
  unsigned zeros = datum.base.zeros;
  for (const Bits offset : datum.offsets) zeros = std::min(zeros, static_cast<unsigned>(std::countr_zero(offset)));
  for (const Term& term : datum.terms) zeros = std::min(zeros, term.scale.zeros + zeros_of(*term.index));
  return zeros;
}

/// Compilers turn a sum into an `or` where no bits overlap.
inline std::optional<Datum> either(const Datum& a, const Datum& b) {
  const auto fits_below = [](const Datum& low, const Datum& high) {
    return std::cmp_less_equal(std::bit_width(most_of(low)), zeros_of(high));
  };
  if (fits_below(a, b) || fits_below(b, a)) return a + b;
  return bitwise(a, b, [](const auto& x, const auto& y) { return x | y; });
}

inline std::optional<Datum> shifted_left(const Datum& datum, const Datum& amount) {
  if (!amount.is_uniform() || (datum.vectors() > 0 && !amount.is_constant())) return std::nullopt;
  const Value by = value_of(amount);
  const Value one = datum.builder().constant(datum.element(), 1);
  const unsigned width = datum.element().bits();
  return datum * select(less(by, by.like(width)), one << resize(by & (width - 1), datum.element()), one.like(0));
}

/// `a < limit`, or `<=`, where the lanes of `a` are a short pattern above a base: the mask is an entry of a table.
inline std::optional<Value> less_by_table(const Datum& a, const Value& limit, bool or_equal, bool is_signed) {
  constexpr Bits longest = 128;
  const auto [least, greatest] = std::ranges::minmax(a.offsets);
  if (a.is_vector() || most_of(a) > 0x7FFF'FFFF || greatest - least > longest || limit.type != ir::i32)
    return std::nullopt;
  std::vector<Bits> masks(greatest - least + 2);
  std::string name = "below";
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    for (Bits distance = a.offsets[lane] - least + 1; distance < masks.size(); ++distance)
      masks[distance] |= Bits{1} << lane;
    name += '.' + std::to_string(a.offsets[lane] - least);
  }
  const Value distance = resize(limit, ir::i64, is_signed) - resize(a.base, ir::i64) + ((or_equal ? 1 : 0) - least);
  const Value entry =
      intrinsic("smin", {intrinsic("smax", {distance, distance.like(0)}), distance.like(masks.size() - 1)});
  return to_conditions(load_invariant(ir::i32, table_of(a.builder(), name, masks) + entry * 4));
}

/// `b` is uniform.
inline std::optional<Value> is_less(const Datum& a, const Datum& b, bool or_equal, bool is_signed) {
  const bool has_successor = b.is_constant() && b.offsets[0] != b.element().all_ones() >> (is_signed ? 1 : 0);
  const auto in_all =
      !or_equal || has_successor ? uniformly_less(a, b + constant_like(b, or_equal ? 1 : 0), is_signed) : std::nullopt;
  return in_all ? in_all : less_by_table(a, value_of(b), or_equal, is_signed);
}

inline std::optional<Datum> comparison(const ptx::Instruction& instruction, const Datum& a, const Datum& b) {
  if (a.is_uniform() == b.is_uniform()) return std::nullopt;
  const bool is_swapped = a.is_uniform();
  const auto below = [&](bool or_equal) {
    return is_less(is_swapped ? b : a, is_swapped ? a : b, or_equal, ptx::is_signed(instruction.type()));
  };
  std::optional<Value> result;
  bool is_negated = instruction.has(".ne"_mod);
  if (is_negated || instruction.has(".eq"_mod)) {
    const std::optional<Value> at_most = below(true);
    const std::optional<Value> under = at_most ? below(false) : std::nullopt;
    if (under) result = *at_most ^ *under;
  } else {
    is_negated = ops::has_any(instruction, ".gt"_mod, ".hi"_mod, ".ge"_mod, ".hs"_mod) != is_swapped;
    result = below(ops::has_any(instruction, ".le"_mod, ".ls"_mod, ".gt"_mod, ".hi"_mod) != is_swapped);
  }
  if (!result) return std::nullopt;
  return datum_of(is_negated ? ~*result : *result);
}

inline std::optional<Datum> product(const ptx::Instruction& instruction, std::span<const Datum> in, ir::Type element) {
  if (instruction.has(".hi"_mod)) return std::nullopt;
  const bool is_signed = ptx::is_signed(instruction.type());
  const Datum result = resized(in[0], element, is_signed) * resized(in[1], element, is_signed);
  return in.size() > 2 ? result + in[2] : result;
}

/// For integers of 32 or 64 bits.
inline std::optional<Datum> arithmetic(const ptx::Instruction& instruction, std::span<const Datum> in,
                                       ir::Type element) {
  switch (instruction.opcode) {
    case "cvta"_op:
    case "add"_op: return in[0] + in[1];
    case "sub"_op: return in[0] - in[1];
    case "neg"_op: return constant_like(in[0], 0) - in[0];
    case "not"_op: return constant_like(in[0], ~Bits{0}) - in[0];
    case "mul"_op:
    case "mad"_op: return product(instruction, in, element);
    case "shl"_op: return shifted_left(in[0], in[1]);
    case "shr"_op:
      if (!in[1].is_constant() || in[1].offsets[0] >= element.bits()) return std::nullopt;
      return shifted_right(in[0], in[1].offsets[0], ptx::is_signed(instruction.type()));
    case "and"_op: return bitwise(in[0], in[1], [](const auto& x, const auto& y) { return x & y; });
    case "xor"_op: return bitwise(in[0], in[1], [](const auto& x, const auto& y) { return x ^ y; });
    case "or"_op: return either(in[0], in[1]);
    default: return std::nullopt;
  }
}

/// Whether it passes a source on, whatever the bits are.
inline bool copies(const Step& step) {
  return is(step, "selp"_op) || (is(step, "mov"_op) && step.in.size() == 1 && step.out.size() == 1);
}

inline std::optional<Datum> result_of(const Step& step, std::span<const Datum> in) {
  const ptx::Instruction& instruction = *step.instruction;
  if (copies(step)) return in.size() > 1 ? selection(in[2], in[0], in[1]) : in[0];
  const auto is_plain = [](ptx::Type type) { return !is_float(type) && !ops::is_packed(type); };
  if (step.out.size() != 1 || !std::ranges::all_of(instruction.types, is_plain) ||
      ops::has_any(instruction, ".sat"_mod, ".cc"_mod, ".pack"_mod)) {
    return std::nullopt;
  }
  const ir::Type element = element_of(step.out[0].type);
  if (is(step, "cvt"_op)) return resized(in[0], element, ptx::is_signed(instruction.types[1]));
  if (is(step, "setp"_op)) return in.size() == 2 ? comparison(instruction, in[0], in[1]) : std::nullopt;
  return element.bits() >= 32 ? arithmetic(instruction, in, element) : std::nullopt;
}

}  // namespace gpux::detail::host::jit::formulas
