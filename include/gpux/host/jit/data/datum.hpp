// What a register holds in the lanes of a gang, kept as a formula for as long as that is cheaper than a vector.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <gpux/host/jit/data/trend.hpp>
#include <gpux/host/jit/gangs.hpp>
#include <gpux/host/jit/ir/operations.hpp>

namespace gpux::detail::host::jit {

using ir::intrinsic;
using ir::Value;

/// A number for each lane that is known while compiling.
using Pattern = ops::Row;

inline bool is_flat(const Pattern& pattern) { return std::ranges::count(pattern, pattern[0]) == warp_size; }

template <class OfLane>
Pattern pattern_of(OfLane of_lane) {
  Pattern pattern{};
  for (unsigned lane = 0; lane < warp_size; ++lane) pattern[lane] = static_cast<Bits>(of_lane(lane));
  return pattern;
}

/// What can be said of the lanes that are NaN when read as f32. Each case includes the one before.
enum class Nans : std::uint8_t {
  canonical,  ///< They are the GPU's 7fffffff.
  loose,      ///< They stand for that, but may have any payload. They are mended once something could tell.
  exact,      ///< Their bits are meant.
};

inline constexpr Bits canonical_nan = 0x7FFF'FFFF;

constexpr bool is_nan(Bits f32) { return (f32 & canonical_nan) > 0x7F80'0000; }

struct Datum;

/// `scale` times `index`. That is a pattern that starts with 0, or a vector, or 32 bits that are extended to 64.
struct Term {
  Value scale;
  std::shared_ptr<const Datum> index;
  bool is_signed = false;
};

/// Lane `i` holds `base + offsets[i]` and the sum of the terms, which wraps like the integer type of `base`. Lanes
/// whose threads are not running hold anything.
struct Datum {
  /// A scalar that is 0 if it is constant; or a vector, and then all there is.
  Value base;
  Pattern offsets{};
  std::vector<Term> terms{};
  Nans nans = Nans::exact;  ///< Only a vector or a uniform value is ever loose.
  Trend trend{};            ///< Of a vector.
  /// Where in its gang's memory a vector still lies, unread.
  std::optional<std::uint32_t> home{};

  [[nodiscard]] ir::Type element() const { return base.type.scalar(); }
  [[nodiscard]] ir::Builder& builder() const { return *base.builder; }

  [[nodiscard]] bool is_vector() const { return base.is_vector(); }
  [[nodiscard]] bool is_pattern() const { return base.is_constant() && terms.empty(); }
  [[nodiscard]] bool is_uniform() const { return !is_vector() && terms.empty() && is_flat(offsets); }
  [[nodiscard]] bool is_constant() const { return is_pattern() && is_flat(offsets); }

  /// How many vectors the formula has.
  [[nodiscard]] unsigned vectors() const {
    unsigned count = is_vector() ? 1 : 0;
    for (const Term& term : terms) count += term.index->vectors();
    return count;
  }
};

inline std::shared_ptr<const Datum> share(Datum datum) { return std::make_shared<const Datum>(std::move(datum)); }

/// Restores the rules of a formula after arithmetic on its parts.
inline Datum tidied(Datum datum) {
  const Bits constant = datum.base.is_constant() ? datum.base.bits : 0;
  if (datum.base.is_constant()) datum.base = datum.builder().constant(datum.element(), 0);
  for (Bits& offset : datum.offsets) offset = (offset + constant) & datum.element().all_ones();
  std::erase_if(datum.terms, [](const Term& term) { return term.scale.is(0); });
  const bool is_tame = datum.is_pattern() && std::ranges::none_of(datum.offsets, is_nan);
  datum.nans = is_tame ? Nans::canonical : Nans::exact;
  return datum;
}

inline Datum datum_of(const Value& value, const Trend& trend = {}) {
  return tidied({.base = value, .trend = value.is_vector() ? trend : Trend{}});
}

inline Datum datum_of(ir::Builder& builder, ir::Type element, const Pattern& pattern) {
  return tidied({builder.constant(element, 0), pattern});
}

inline Bits extended(Bits bits, ir::Type from, bool is_signed) {
  const Value constant = Value{.type = from}.like(bits);
  return is_signed ? static_cast<Bits>(constant.as_signed()) : constant.bits;
}

inline Trend scaled(const Trend& trend, const Value& scale) {
  if (scale.is_constant()) return trend * static_cast<Bits>(scale.as_signed());
  return trend.is_flat() ? trend : Trend::erratic();
}

inline Trend trend_of(const Datum& datum) {
  if (datum.is_vector()) return datum.trend;
  Trend trend = Trend::steady(extended(datum.offsets[1] - datum.offsets[0], datum.element(), true));
  for (const Term& term : datum.terms) trend = trend + scaled(trend_of(*term.index), term.scale);
  return trend;
}

/// A scalar if the datum is uniform, and else a vector. Loose NaNs stay so.
inline Value value_of(const Datum& datum) {
  if (datum.is_vector()) return datum.base;
  Value sum = datum.base + (is_flat(datum.offsets) ? datum.base.like(datum.offsets[0])
                                                   : datum.builder().constants(datum.element(), datum.offsets));
  for (const Term& term : datum.terms)
    sum = sum + resize(value_of(*term.index), datum.element(), term.is_signed) * term.scale;
  return sum;
}

inline Value vector_of(const Datum& datum) { return splat(value_of(datum), warp_size); }

inline Value with_canonical_nans(const Value& bits) {
  const Value number = reinterpret(bits, ir::f32);
  return select(compare("fcmp uno", number, number), bits.like(canonical_nan), bits);
}

/// With the bits that it stands for.
inline Datum mended(Datum datum) {
  if (datum.nans != Nans::loose) return datum;
  return {.base = with_canonical_nans(value_of(datum)), .nans = Nans::canonical, .trend = datum.trend};
}

/// A vector as a formula, so that it can take a base. Any other datum stays as it is.
inline Datum as_formula(const Datum& datum) {
  if (!datum.is_vector()) return datum;
  const Value zero = datum.builder().constant(datum.element(), 0);
  return {.base = zero, .terms = {{zero.like(1), share({.base = datum.base, .trend = datum.trend})}}};
}

}  // namespace gpux::detail::host::jit
