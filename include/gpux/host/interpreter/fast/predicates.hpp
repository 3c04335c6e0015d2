// Fast paths for comparisons, logic on predicates, and moves that a predicate may choose between.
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
GPUX_DETAIL_VECTOR const Step* compare(Block& block, const Step& step) {
  RegisterFile& registers = block.registers;
  const std::uint32_t flip = step.inverted ? all_lanes : 0;
  if ((registers[step.a].form | registers[step.b].form) == Form::uniform) {
    const V result = holds(splat<V>(registers[step.a].affine.base), splat<V>(registers[step.b].affine.base));
    block.assign_uniform(step.result, (top_bits(result) ^ flip) & 1);
    return &step + 1;
  }
  const Source<V> a(registers, step.a);
  const Source<V> b(registers, step.b);
  const PredicateTarget target(block, step.result);
  const ThreadSet& active = block.paths.active();
  for (unsigned warp = active.first_warp(), end = active.end_warp(); warp < end; ++warp) {
    if (active.mask()[warp] == 0) continue;
    std::uint32_t bits = 0;
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < warp_size; lane += lanes_in<V>)
      bits |= top_bits(holds(a.at(warp, lane), b.at(warp, lane))) << lane;
    target.write(warp, active.mask()[warp], bits ^ flip);
  }
  return &step + 1;
}

/// Where the ranges of two affine values decide for all threads, as in most bounds tests, no lane is looked at.
template <class T, bool is_equality>
GPUX_DETAIL_HOT const Step* compare_integers(Block& block, const Step& step) {
  const Register& first = block.registers[step.a];
  const Register& second = block.registers[step.b];
  if ((first.form | second.form) == Form::affine) {
    const Extent a = extent_of<T>(first.affine, block.paths.active().box());
    const Extent b = extent_of<T>(second.affine, block.paths.active().box());
    const bool always = !is_equality && a.highest < b.lowest;
    const bool never = is_equality ? a.highest < b.lowest || a.lowest > b.highest : a.lowest >= b.highest;
    if (a.is_exact && b.is_exact && (always || never)) {
      block.assign_uniform(step.result, Bits{always != step.inverted});
      return &step + 1;
    }
  }
  if constexpr (is_equality) {
    return compare<VectorFor<T>, integers::equal<std::make_unsigned_t<T>>>(block, step);
  } else {
    return compare<VectorFor<T>, integers::less<T>>(block, step);
  }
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
Handler float_comparison(floats::Relation relation) {
  using enum floats::Relation;
  switch (relation) {
    case equal: return compare<V, floats::compare<equal, V>>;
    case unequal: return compare<V, floats::compare<unequal, V>>;
    case less: return compare<V, floats::compare<less, V>>;
    case at_most: return compare<V, floats::compare<at_most, V>>;
    default: return compare<V, floats::compare<ordered, V>>;
  }
}

inline Handler select_comparison(Step& step) {
  const Reduction* reduction = reduction_of(step);
  if (reduction == nullptr || !is_plain(step, 2)) return nullptr;
  if (reduction->swapped) std::swap(step.a, step.b);
  step.inverted = reduction->inverted;
  const ptx::Type type = step.instruction->type();
  if (type == ptx::Type::f32 && floats::are_exact)
    return floats::in_mode(step, float_comparison<Narrow>(reduction->relation));
  if (type == ptx::Type::f64 && floats::are_exact) return float_comparison<Wide>(reduction->relation);
  const bool is_unsigned_only = !has_only(step, {".eq"_mod, ".ne"_mod, ".lt"_mod, ".le"_mod, ".gt"_mod, ".ge"_mod});
  if (is_unsigned_only && is_signed(type)) return nullptr;
  return by_integer_type(type, [&]<class T>(T) {
    return reduction->relation == floats::Relation::equal ? compare_integers<std::make_signed_t<T>, true>
                                                          : compare_integers<T, false>;
  });
}

/// A predicate's bits in one warp.
GPUX_DETAIL_INLINE std::uint32_t word_of(const Register& predicate, unsigned warp) {
  if (predicate.form == Form::varying) return predicate.lanes<std::uint32_t>()[warp];
  return predicate.affine.base != 0 ? all_lanes : 0;
}

/// Bit `2 * a + b` of `table` is the result.
template <unsigned table>
GPUX_DETAIL_HOT const Step* combine(Block& block, const Step& step) {
  const Register& first = block.registers[step.a];
  const Register& second = block.registers[step.b];
  if ((first.form | second.form) == Form::uniform) {
    block.assign_uniform(step.result, table >> (2 * first.affine.base + second.affine.base) & 1);
    return &step + 1;
  }
  const PredicateTarget target(block, step.result);
  const ThreadSet& active = block.paths.active();
  for (unsigned warp = active.first_warp(), end = active.end_warp(); warp < end; ++warp) {
    const std::uint32_t a = word_of(first, warp);
    const std::uint32_t b = word_of(second, warp);
    const std::uint32_t bits = ((table & 1) != 0 ? ~a & ~b : 0) | ((table & 2) != 0 ? ~a & b : 0) |
                               ((table & 4) != 0 ? a & ~b : 0) | ((table & 8) != 0 ? a & b : 0);
    target.write(warp, active.mask()[warp], bits);
  }
  return &step + 1;
}

inline Handler select_logic(const Step& step) {
  if (!is_plain(step, step.in.size())) return nullptr;
  switch (step.instruction->opcode) {
    case "and"_op: return combine<0b1000>;
    case "or"_op: return combine<0b1110>;
    case "xor"_op: return combine<0b0110>;
    case "not"_op: return combine<0b0011>;
    case "mov"_op: return combine<0b1100>;
    default: return nullptr;
  }
}

/// `selp`, and `mov` as a choice between two equal sources.
template <class V, bool is_move>
GPUX_DETAIL_VECTOR const Step* move_chosen(Block& block, const Step& step) {
  RegisterFile& registers = block.registers;
  const Register& by = registers[step.c];
  if (is_move || by.form == Form::uniform) {
    const Slot chosen = is_move || by.affine.base != 0 ? step.a : step.b;
    if (chosen == step.result) return &step + 1;
    if (registers[chosen].form != Form::varying) {
      block.assign(step.result, registers[chosen].affine);
      return &step + 1;
    }
  }
  const Source<V> a(registers, step.a);
  const Source<V> b(registers, step.b);
  const Target<V> target(block, step.result);
  const ThreadSet& active = block.paths.active();
  for (unsigned warp = active.first_warp(), end = active.end_warp(); warp < end; ++warp) {
    if (active.mask()[warp] == 0) continue;
    WarpOf<V> results;
#pragma GCC unroll 8
    for (unsigned i = 0; i < results.count; ++i) {
      const unsigned lane = i * lanes_in<V>;
      results.vectors[i] = is_move ? a.at(warp, lane)
                                   : choose(from_bits<V>(word_of(by, warp), lane), a.at(warp, lane), b.at(warp, lane));
    }
    target.write(warp, active.mask()[warp], results);
  }
  return &step + 1;
}

template <bool is_move>
Handler select_move(const Step& step) {
  if (!is_plain(step, is_move ? 1 : 3) || step.in[0].width != step.out[0].width) return nullptr;
  return step.out[0].width == Width::wide ? move_chosen<Wide, is_move> : move_chosen<Narrow, is_move>;
}

}  // namespace gpux::detail::host::interpreter::fast::predicates
