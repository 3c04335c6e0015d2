// Integer arithmetic on formulas. It is what keeps indices and addresses out of vectors.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include <gpux/host/jit/data/datum.hpp>

namespace gpux::detail::host::jit {

/// Beyond this, a formula costs more than it saves.
inline constexpr std::size_t most_terms = 3;

/// `scale × pattern`, for any scalar and any pattern.
inline Datum scaled_pattern(const Value& scale, const Pattern& pattern) {
  if (scale.is_constant())
    return tidied({scale.like(0), pattern_of([&](unsigned lane) { return pattern[lane] * scale.bits; })});
  Datum product{scale * pattern[0]};
  if (!is_flat(pattern)) {
    const Pattern from_first = pattern_of([&](unsigned lane) { return pattern[lane] - pattern[0]; });
    product.terms.push_back({scale, share(datum_of(*scale.builder, scale.type, from_first))});
  }
  return tidied(std::move(product));
}

inline void add_term(Datum& sum, const Term& term) {
  for (Term& other : sum.terms) {
    const bool are_patterns = other.index->is_pattern() && term.index->is_pattern();
    if (are_patterns ? other.index->offsets == term.index->offsets
                     : other.index == term.index && other.is_signed == term.is_signed) {
      other.scale = other.scale + term.scale;
      return;
    }
  }
  sum.terms.push_back(term);
}

inline Datum operator+(const Datum& a, const Datum& b) {
  if (a.is_constant() && a.offsets[0] == 0) return b;
  if (b.is_constant() && b.offsets[0] == 0) return a;
  if (a.vectors() + b.vectors() > 1 || a.terms.size() + b.terms.size() > most_terms)
    return datum_of(value_of(a) + value_of(b), trend_of(a) + trend_of(b));
  Datum sum = as_formula(a);
  const Datum other = as_formula(b);
  sum.base = sum.base + other.base;
  for (unsigned lane = 0; lane < warp_size; ++lane) sum.offsets[lane] += other.offsets[lane];
  for (const Term& term : other.terms) add_term(sum, term);
  return tidied(std::move(sum));
}

/// `factor` is a scalar.
inline Datum operator*(const Datum& datum, const Value& factor) {
  if (factor.is(1)) return datum;
  if (!factor.is_constant() && (datum.vectors() > 0 || datum.terms.size() >= most_terms))
    return datum_of(value_of(datum) * factor, scaled(trend_of(datum), factor));
  const Datum formula = as_formula(datum);
  Datum product = scaled_pattern(factor, formula.offsets);
  product.base = product.base + formula.base * factor;
  for (const Term& term : formula.terms) add_term(product, {term.scale * factor, term.index, term.is_signed});
  return tidied(std::move(product));
}

inline Datum operator*(const Datum& a, const Datum& b) {
  if (b.is_uniform()) return a * value_of(b);
  if (a.is_uniform()) return b * value_of(a);
  const bool is_flat = trend_of(a).is_flat() && trend_of(b).is_flat();
  return datum_of(value_of(a) * value_of(b), is_flat ? Trend::steady(0) : Trend::erratic());
}

inline Datum constant_like(const Datum& datum, Bits bits) {
  return datum_of(datum.builder().constant(datum.element(), bits));
}

inline Datum operator-(const Datum& a, const Datum& b) {
  if (b.vectors() > 0) return datum_of(value_of(a) - value_of(b), trend_of(a) + trend_of(b) * ~Bits{0});
  return a + b * constant_like(b, ~Bits{0});
}

/// What no lane exceeds, when read as unsigned and without wrapping.
inline Bits most_of(const Datum& datum) {
  if (!datum.terms.empty()) return ~Bits{0};
  return ir::saturated_sum(datum.base.most(), std::ranges::max(datum.offsets));
}

/// From 64 bits to 32.
inline Datum truncated(const Datum& datum) {
  Datum low = tidied({.base = resize(datum.base, ir::i32), .offsets = datum.offsets, .trend = datum.trend});
  for (const Term& term : datum.terms) {
    const Datum index = term.index->element() == ir::i32 ? *term.index : truncated(*term.index);
    low = low + index * resize(term.scale, ir::i32);
  }
  return low;
}

/// Cuts or extends.
inline Datum resized(const Datum& datum, ir::Type element, bool is_signed = false) {
  const ir::Type from = datum.element();
  if (from == element) return datum;
  if (from == ir::i64 && element == ir::i32) return truncated(datum);
  if (datum.is_pattern()) {
    return datum_of(datum.builder(), element,
                    pattern_of([&](unsigned lane) { return extended(datum.offsets[lane], from, is_signed); }));
  }
  if (from != ir::i32 || element != ir::i64 || datum.is_uniform())
    return datum_of(resize(value_of(datum), element, is_signed), trend_of(datum));
  if (!datum.is_vector() && most_of(datum) <= from.all_ones() >> (is_signed ? 1 : 0))
    return tidied({resize(datum.base, element), datum.offsets});
  const Value zero = datum.builder().constant(element, 0);
  return {.base = zero, .terms = {{zero.like(1), share(datum), is_signed}}};
}

/// A datum whose lanes differ only below `bits`, where the scalar `high` has zeros: `high | low`.
struct Fields {
  Value high;
  Pattern low;
  unsigned bits;
};

inline std::optional<Fields> fields_of(const Datum& datum) {
  if (datum.is_vector() || !datum.terms.empty()) return std::nullopt;
  Bits differing = 0;
  for (const Bits offset : datum.offsets) differing |= offset ^ datum.offsets[0];
  const auto bits = static_cast<unsigned>(std::bit_width(differing));
  if (bits > datum.base.zeros || bits >= datum.element().bits()) return std::nullopt;
  const Bits low_bits = (Bits{1} << bits) - 1;
  return Fields{datum.base + (datum.offsets[0] & ~low_bits),
                pattern_of([&](unsigned lane) { return datum.offsets[lane] & low_bits; }), bits};
}

/// `and`, `or` or `xor`, if the result is a formula again.
template <class Operation>
std::optional<Datum> bitwise(const Datum& a, const Datum& b, Operation operation) {
  if (a.is_pattern() && !b.is_pattern()) return bitwise(b, a, operation);
  std::optional<Fields> left = b.is_pattern() ? fields_of(a) : std::nullopt;
  if (!left) return std::nullopt;
  const Bits low_bits = left->high.zeros < 64 ? (Bits{1} << left->high.zeros) - 1 : ~Bits{0};
  const Bits high = b.offsets[0] & ~low_bits;
  if (std::ranges::any_of(b.offsets, [&](Bits offset) { return (offset & ~low_bits) != high; })) return std::nullopt;
  return tidied({operation(left->high, left->high.like(high)),
                 pattern_of([&](unsigned lane) { return operation(left->low[lane], b.offsets[lane] & low_bits); })});
}

/// `amount` is below the width.
inline std::optional<Datum> shifted_right(const Datum& datum, Bits amount, bool is_signed) {
  const std::optional<Fields> fields = fields_of(datum);
  if (!fields) return std::nullopt;
  return tidied({shift_right(fields->high, fields->high.like(amount), is_signed),
                 pattern_of([&](unsigned lane) { return fields->low[lane] >> amount; })});
}

/// `a < b`, if that is the same in all lanes because `b` does not lie among the values of `a`: `tid < 32`, say.
inline std::optional<Value> uniformly_less(const Datum& a, const Datum& b, bool is_signed) {
  const std::optional<Fields> fields = b.is_uniform() ? fields_of(a) : std::nullopt;
  if (!fields) return std::nullopt;
  const Value limit = value_of(b);
  if (limit.zeros < fields->bits) return std::nullopt;
  return less(fields->high, limit, is_signed);
}

}  // namespace gpux::detail::host::jit
