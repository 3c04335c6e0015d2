// How the addresses of a gang's lanes lie around that of its first lane.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <utility>
#include <vector>

#include <gpux/host/jit/data/algebra.hpp>
#include <gpux/host/jit/ir/control.hpp>

namespace gpux::detail::host::jit {

constexpr std::int64_t as_signed(Bits bits) { return static_cast<std::int64_t>(bits); }

/// The least and the greatest of signed numbers.
inline std::pair<Bits, Bits> range_of(std::span<const Bits> numbers) {
  const auto [least, greatest] = std::ranges::minmax(numbers, {}, as_signed);
  return {least, greatest};
}

/// In whole numbers that do not wrap, provided that the guards hold: lane `i` is at `anchor + offsets[i]`, and
/// `bytes × steps[i]` further for each stride.
struct Spread {
  struct Stride {
    Value bytes;
    Pattern steps;
  };

  Value anchor;
  Pattern offsets{};
  std::vector<Stride> strides{};
  ir::Values guards{};

  [[nodiscard]] bool is_uniform() const { return strides.empty() && is_flat(offsets); }

  /// No lane lies outside these distances from the anchor.
  [[nodiscard]] std::pair<Value, Value> hull() const {
    const auto [least, greatest] = range_of(offsets);
    std::pair hull{anchor.like(least), anchor.like(greatest)};
    for (const Stride& stride : strides) {
      const auto [first, last] = range_of(stride.steps);
      hull.first = hull.first + intrinsic("smin", {stride.bytes * first, stride.bytes * last});
      hull.second = hull.second + intrinsic("smax", {stride.bytes * first, stride.bytes * last});
    }
    return hull;
  }

  /// The part of a lane's distance that is not known while compiling.
  [[nodiscard]] Value strided(unsigned lane) const {
    Value sum = anchor.like(0);
    for (const Stride& stride : strides) sum = sum + stride.bytes * stride.steps[lane];
    return sum;
  }

  /// Every lane's, in 32 bits.
  [[nodiscard]] Value distances() const {
    ir::Builder& builder = *anchor.builder;
    Value sum = builder.constants(ir::i32, offsets);
    for (const Stride& stride : strides)
      sum = sum + resize(stride.bytes, ir::i32) * builder.constants(ir::i32, stride.steps);
    return sum;
  }
};

/// Keeps every product and sum of a spread far from the limits of 64 bits.
inline bool is_modest(const Pattern& pattern, unsigned bits) {
  return std::ranges::all_of(pattern, [&](Bits number) { return number + (Bits{1} << bits) < Bits{2} << bits; });
}

inline void add_scaled(Spread& sum, const Spread& part, const Value& scale) {
  sum.anchor = sum.anchor + part.anchor * scale;
  if (scale.is_constant()) {
    for (unsigned lane = 0; lane < warp_size; ++lane) sum.offsets[lane] += part.offsets[lane] * scale.bits;
  } else if (!is_flat(part.offsets)) {
    sum.strides.push_back({scale, part.offsets});
  }
  for (const Spread::Stride& stride : part.strides) sum.strides.push_back({stride.bytes * scale, stride.steps});
  sum.guards.insert(sum.guards.end(), part.guards.begin(), part.guards.end());
}

inline void guard_against_wrapping(Spread& spread, bool is_signed) {
  const auto [lowest, highest] = spread.hull();
  const Value least = spread.anchor.like(is_signed ? ~Bits{0x7FFF'FFFF} : 0);
  if (!lowest.is(0)) spread.guards.push_back(~less(spread.anchor, least - lowest, true));
  if (!highest.is(0)) spread.guards.push_back(less(spread.anchor, least + (Bits{1} << 32) - highest, true));
}

/// Each lane's distance from lane 0, extended to 64 bits.
inline Pattern offsets_from_first(const Datum& datum) {
  return pattern_of(
      [&](unsigned lane) { return extended(datum.offsets[lane] - datum.offsets[0], datum.element(), true); });
}

/// Of a datum with no vector in it, extended to 64 bits. Empty if its lanes lie too far apart.
inline std::optional<Spread> spread_of(const Datum& datum, bool is_signed = false) {
  if (datum.vectors() > 0) return std::nullopt;
  Spread spread{resize(datum.base + datum.offsets[0], ir::i64, is_signed), offsets_from_first(datum)};
  for (const Term& term : datum.terms) {
    const Datum& index = *term.index;
    const auto step = [&](unsigned lane) { return extended(index.offsets[lane], index.element(), true); };
    const std::optional<Spread> part = index.element() == datum.element()
                                           ? Spread{spread.anchor.like(0), pattern_of(step)}
                                           : spread_of(index, term.is_signed);
    if (!part) return std::nullopt;
    add_scaled(spread, *part, resize(term.scale, ir::i64, true));
  }
  const auto has_modest_steps = [](const Spread::Stride& stride) { return is_modest(stride.steps, 16); };
  if (!is_modest(spread.offsets, 29) || !std::ranges::all_of(spread.strides, has_modest_steps)) return std::nullopt;
  if (datum.element() == ir::i32) {
    guard_against_wrapping(spread, is_signed);
  } else {
    for (const Spread::Stride& stride : spread.strides)
      spread.guards.push_back(less(stride.bytes + (Bits{1} << 40), stride.bytes.like(Bits{1} << 41)));
  }
  return spread;
}

/// The one vector in a formula, and what it is multiplied by.
inline std::optional<std::pair<Datum, Bits>> vector_in(const Datum& datum) {
  if (datum.is_vector()) return std::pair(datum, Bits{1});
  for (const Term& term : datum.terms) {
    const auto found = vector_in(*term.index);
    if (found)
      return std::pair(found->first,
                       term.scale.is_constant() ? found->second * static_cast<Bits>(term.scale.as_signed()) : 0);
  }
  return std::nullopt;
}

inline Datum with_vector_replaced(const Datum& datum, const Datum& replacement) {
  if (datum.is_vector()) return replacement;
  Datum sum = tidied({datum.base, datum.offsets});
  for (const Term& term : datum.terms)
    sum = sum + resized(with_vector_replaced(*term.index, replacement), datum.element(), term.is_signed) * term.scale;
  return sum;
}

/// That addresses which went through a vector follow its trend, as clamped indices mostly do, or else are consecutive.
struct Guess {
  Spread spread;
  Value holds;  ///< For each lane.
};

inline std::optional<Guess> guess_at(const Datum& address, unsigned size, unsigned row_width) {
  const auto found = address.vectors() == 1 ? vector_in(address) : std::nullopt;
  if (!found) return std::nullopt;
  const auto& [leaf, scale] = *found;
  const bool may_be_consecutive = leaf.trend.kind == Trend::Kind::unknown && scale != 0 && size % scale == 0;
  if (leaf.trend.kind != Trend::Kind::steady && !may_be_consecutive) return std::nullopt;
  const Bits step = may_be_consecutive ? size / scale : leaf.trend.step;
  const Value& vector = leaf.base;
  const Value first = extract(vector, 0);
  Datum guess = tidied({first, pattern_of([&](unsigned lane) { return lane % row_width * step; })});
  if (row_width < warp_size)
    guess = guess + scaled_pattern(extract(vector, row_width) - first,
                                   pattern_of([&](unsigned lane) { return lane / row_width; }));
  std::optional<Spread> spread = spread_of(with_vector_replaced(address, guess));
  if (!spread) return std::nullopt;
  return Guess{std::move(*spread), equal(value_of(guess), vector)};
}

}  // namespace gpux::detail::host::jit
