// Comparisons, classification and selection, as `ops/comparison.hpp` defines them.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>

#include <gpux/host/jit/lanes/float_bits.hpp>
#include <gpux/host/ops/comparison.hpp>

namespace gpux::detail::host::jit::lanes::comparison {

/// The orderings of which a comparison is true.
struct Relation {
  bool below = false;
  bool same = false;
  bool above = false;
  bool unordered = false;

  /// As LLVM spells it. Empty if it is true of all numbers or of none.
  [[nodiscard]] std::string name() const {
    constexpr std::array names{"", "lt", "eq", "le", "gt", "ne", "ge", ""};
    return names[(below ? 1U : 0U) | (same ? 2U : 0U) | (above ? 4U : 0U)];
  }
};

inline Relation relation_of(const ptx::Instruction& instruction) {
  using ops::comparison::accepts;
  using Order = std::partial_ordering;
  return {accepts(instruction, Order::less), accepts(instruction, Order::equivalent),
          accepts(instruction, Order::greater), accepts(instruction, Order::unordered)};
}

inline Value compare_integers(Relation relation, const Value& a, const Value& b, bool is_signed) {
  if (relation.name().empty()) return a.builder->constant(ir::i1, relation.same ? 1 : 0);
  const char* sign = is_signed ? "s" : "u";
  return compare(concat("icmp ", relation.below == relation.above ? "" : sign, relation.name()), a, b);
}

inline Value compare_floats(const Site& site, ops::FloatMode mode, Relation relation, Value a, Value b) {
  const FloatFormat format = mode.format;
  if (width(a) < 32 || (site.flushes && !mode.flushes)) {
    const auto rank = [&](const Value& x) { return negated_by(sign_mask(x), magnitude(read(site, mode, x))); };
    const Value of_numbers = compare_integers(relation, rank(a), rank(b), true);
    const Value unordered = less(a.like(format.infinity_bits()), larger(magnitude(a), magnitude(b), true), true);
    return relation.unordered ? of_numbers | unordered : of_numbers & ~unordered;
  }
  // LLVM would also join the comparison and a `selp` into a minimum, which flushes.
  a = site.flushes ? hidden(a) : read(site, mode, a);
  b = site.flushes ? b : read(site, mode, b);
  if (relation.name().empty()) return holds(a, relation.unordered ? "uno" : "ord", b);
  return holds(a, (relation.unordered ? 'u' : 'o') + relation.name(), b);
}

inline Value compare_as(const Site& site, ptx::Type type, Relation relation, const Value& a, const Value& b) {
  if (ptx::is_float(type)) return compare_floats(site, site.form.mode(type), relation, a, b);
  return compare_integers(relation, a, b, ptx::is_signed(type));
}

/// Compares the first two sources or, if their type is packed, their low or high halves.
inline Value compare_sources(const Site& site, bool high) {
  const ptx::Type type = site.form.source == ptx::Type::none ? site.form.type : site.form.source;
  const auto element = [&](const Value& x) { return ops::is_packed(type) ? resize(high ? x >> 16 : x, ir::i16) : x; };
  return compare_as(site, type, relation_of(site.instruction), element(site.in[0]), element(site.in[1]));
}

inline Value combine(const Site& site, const Value& condition) {
  if (site.has(".and"_mod)) return condition & site.in[2];
  if (site.has(".or"_mod)) return condition | site.in[2];
  return site.has(".xor"_mod) ? condition ^ site.in[2] : condition;
}

inline Values set_predicates(const Site& site) {
  const Value first = compare_sources(site, false);
  if (site.instruction.operands[1].position != 0) return {combine(site, first)};
  return {combine(site, first), combine(site, ops::is_packed(site.form.type) ? compare_sources(site, true) : ~first)};
}

inline Value set_value(const Site& site) {
  const ptx::Type type = site.form.type;
  const Value truth = site.builder.constant(ir::integer(ptx::bits_of(type)),
                                            ptx::is_float(type) ? ops::format_of(type).one() : ~std::uint64_t{0});
  const auto value = [&](bool high, const Value& yes) {
    return select(combine(site, compare_sources(site, high)), yes, yes.like(0));
  };
  return ops::is_packed(site.form.source) ? value(true, truth << 16) | value(false, truth & 0xffff)
                                          : value(false, truth);
}

inline Value is_of_class(const Site& site, const Value& a) {
  const FloatFormat format = ops::format_of(site.form.type);
  if (site.has(".notanumber"_mod)) return is_nan(format, a);
  if (site.has(".number"_mod)) return ~is_nan(format, a);
  if (site.has(".infinite"_mod)) return equal(magnitude(a), format.infinity_bits());
  if (site.has(".finite"_mod)) return is_smaller(a, format.infinity_bits());
  const Value subnormal = less(magnitude(a) - 1, a.like(format.smallest_normal() - 1));
  return site.has(".subnormal"_mod) ? subnormal : is_smaller(a, format.infinity_bits()) & ~subnormal;
}

inline Values emit(Site& site) {
  const auto in = site.in;
  switch (site.instruction.opcode) {
    case "setp"_op: return set_predicates(site);
    case "set"_op: return {set_value(site)};
    case "selp"_op: return {select(in[2], in[0], in[1])};
    case "slct"_op:
      return {select(compare_as(site, site.form.source, {.same = true, .above = true}, in[2], in[2].like(0)), in[0],
                     in[1])};
    case "testp"_op: return {is_of_class(site, in[0])};
    default: return {};
  }
}

}  // namespace gpux::detail::host::jit::lanes::comparison
