// Fast paths for comparisons, logic on predicates, and `selp`.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include <gpux/host/interpreter/fast/elementwise.hpp>
#include <gpux/host/interpreter/fast/floating.hpp>
#include <gpux/host/interpreter/fast/integers.hpp>
#include <gpux/host/interpreter/fast/match.hpp>

namespace gpux::detail::host::interpreter::fast::predicates {

template <class V, V (*holds)(V, V)>
GPUX_DETAIL_VECTOR_INLINE Truth<V> compare(V a, V b) {
  return {holds(a, b)};
}

/// Where the ranges of two affine values decide for all threads, as in most bounds tests, no lane is looked at.
template <class T, bool is_equality>
GPUX_DETAIL_HOT const Step* compare_ranges(Block& block, const Step& step) {
  const Register& first = block.registers[step.a];
  const Register& second = block.registers[step.b];
  bool holds = false;
  if (const Form form = first.form | second.form; form == Form::uniform) {
    const auto a = static_cast<T>(first.affine.base);
    const auto b = static_cast<T>(second.affine.base);
    holds = is_equality ? a == b : a < b;
  } else {
    if (form == Form::varying) return run_loop(block, step);
    const Extent a = extent_of<T>(first.affine, block.paths.active().box());
    const Extent b = extent_of<T>(second.affine, block.paths.active().box());
    holds = !is_equality && a.highest < b.lowest;
    const bool fails = is_equality ? a.highest < b.lowest || a.lowest > b.highest : a.lowest >= b.highest;
    if (!a.is_exact || !b.is_exact || !(holds || fails)) return run_loop(block, step);
  }
  block.assign_uniform(step.result, Bits{holds != step.inverted});
  return &step + 1;
}

template <class T>
Method integer_comparison(bool is_equality) {
  using Signed = std::make_signed_t<T>;
  if (is_equality)
    return {.loop = loop<compare<VectorFor<T>, integers::equal<Signed>>>, .run = compare_ranges<Signed, true>};
  return {.loop = loop<compare<VectorFor<T>, integers::less<T>>>, .run = compare_ranges<T, false>};
}

/// A comparison as one of the few that have a fast path, with its operands swapped or its result inverted.
struct Reduction {
  ptx::Modifier comparison;
  floats::Relation relation;
  bool swapped;
  bool inverted;
};

inline const Reduction* reduction_of(const Step& step) {
  using enum floats::Relation;
  // clang-format off
  static constexpr auto of_integers = std::to_array<Reduction>({
      {".eq"_mod, equal, false, false}, {".ne"_mod, equal, false, true},
      {".lt"_mod, less, false, false}, {".ge"_mod, less, false, true},
      {".lo"_mod, less, false, false}, {".hs"_mod, less, false, true},
      {".gt"_mod, less, true, false}, {".le"_mod, less, true, true},
      {".hi"_mod, less, true, false}, {".ls"_mod, less, true, true},
  });
  static constexpr auto of_floats = std::to_array<Reduction>({
      {".eq"_mod, equal, false, false}, {".neu"_mod, equal, false, true},
      {".ne"_mod, unequal, false, false}, {".equ"_mod, unequal, false, true},
      {".lt"_mod, less, false, false}, {".geu"_mod, less, false, true},
      {".gt"_mod, less, true, false}, {".leu"_mod, less, true, true},
      {".le"_mod, at_most, false, false}, {".gtu"_mod, at_most, false, true},
      {".ge"_mod, at_most, true, false}, {".ltu"_mod, at_most, true, true},
      {".num"_mod, ordered, false, false}, {".nan"_mod, ordered, false, true},
  });
  // clang-format on
  using Table = std::span<const Reduction>;
  for (const Reduction& reduction : is_float(step.instruction->type()) ? Table(of_floats) : Table(of_integers)) {
    if (step.instruction->has(reduction.comparison)) return &reduction;
  }
  return nullptr;
}

template <class V>
Method float_comparison(floats::Relation relation) {
  using enum floats::Relation;
  switch (relation) {
    case equal: return {loop<compare<V, floats::compare<equal, V>>>};
    case unequal: return {loop<compare<V, floats::compare<unequal, V>>>};
    case less: return {loop<compare<V, floats::compare<less, V>>>};
    case at_most: return {loop<compare<V, floats::compare<at_most, V>>>};
    default: return {loop<compare<V, floats::compare<ordered, V>>>};
  }
}

inline Method select_comparison(Step& step) {
  const Reduction* reduction = reduction_of(step);
  if (reduction == nullptr || !is_plain(step, 2)) return {};
  if (reduction->swapped) std::swap(step.a, step.b);
  step.inverted = reduction->inverted;
  const ptx::Type type = step.instruction->type();
  if (type == ptx::Type::f32 && floats::are_exact)
    return floats::in_mode(step, float_comparison<Narrow>(reduction->relation));
  if (type == ptx::Type::f64 && floats::are_exact) return float_comparison<Wide>(reduction->relation);
  const bool is_unsigned_only = !has_only(step, {".eq"_mod, ".ne"_mod, ".lt"_mod, ".le"_mod, ".gt"_mod, ".ge"_mod});
  if (is_unsigned_only && is_signed(type)) return {};
  return by_integer_type(
      type, [&]<class T>(T) { return integer_comparison<T>(reduction->relation == floats::Relation::equal); });
}

/// Bit `2 * a + b` of `table` is the result.
template <unsigned table>
GPUX_DETAIL_HOT const Step* combine_uniform(Block& block, const Step& step) {
  const Register& a = block.registers[step.a];
  const Register& b = block.registers[step.b];
  if ((a.form | b.form) != Form::uniform) return run_loop(block, step);
  block.assign_uniform(step.result, table >> (2 * a.affine.base + b.affine.base) & 1);
  return &step + 1;
}

template <unsigned table>
GPUX_DETAIL_VECTOR void combine_words(const Batch& batch) {
  for (const unsigned warp : batch.warps) {
    const auto a = load<std::uint32_t>(batch.sources[0].of(warp));
    const auto b = load<std::uint32_t>(batch.sources[1].of(warp));
    static_cast<std::uint32_t*>(batch.results)[warp] = ((table & 1) != 0 ? ~a & ~b : 0) |
                                                       ((table & 2) != 0 ? ~a & b : 0) |
                                                       ((table & 4) != 0 ? a & ~b : 0) | ((table & 8) != 0 ? a & b : 0);
  }
}

template <unsigned table>
inline constexpr Method combine{.loop = combine_words<table>, .run = combine_uniform<table>};

inline Method select_logic(Step& step) {
  if (!is_plain(step, step.in.size())) return {};
  step.count = 2;
  switch (step.instruction->opcode) {
    case "and"_op: return combine<0b1000>;
    case "or"_op: return combine<0b1110>;
    case "xor"_op: return combine<0b0110>;
    case "not"_op: return combine<0b0011>;
    case "mov"_op: return combine<0b1100>;
    default: return {};
  }
}

template <class V>
GPUX_DETAIL_VECTOR_INLINE V either_by(V a, V b, Truth<V> by) {
  return choose(by.lanes, a, b);
}

GPUX_DETAIL_INLINE bool chosen_by_all(const AffineSources& in, Affine& result) {
  result = in.c.base != 0 ? in.a : in.b;
  return true;
}

inline Method select_choice(const Step& step) {
  if (!is_plain(step, 3)) return {};
  return step.out[0].width == Width::wide ? with_rule<either_by<Wide>, chosen_by_all>
                                          : with_rule<either_by<Narrow>, chosen_by_all>;
}

}  // namespace gpux::detail::host::interpreter::fast::predicates
