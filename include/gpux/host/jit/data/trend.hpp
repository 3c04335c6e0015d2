// What the lanes of a vector probably look like. It only ever decides which way is tried first.
#pragma once

#include <algorithm>
#include <cstdint>

namespace gpux::detail::host::jit {

struct Trend {
  /// Each includes the one before.
  enum class Kind : std::uint8_t {
    steady,  ///< Most lanes of a row are `step` above their neighbour.
    unknown,
    erratic,  ///< They come from memory, say.
  };

  Kind kind = Kind::unknown;
  std::uint64_t step = 0;

  static constexpr Trend steady(std::uint64_t by) { return {Kind::steady, by}; }
  static constexpr Trend erratic() { return {Kind::erratic}; }

  [[nodiscard]] constexpr bool is_flat() const { return *this == steady(0); }

  friend constexpr bool operator==(const Trend&, const Trend&) = default;

  friend constexpr Trend operator+(const Trend& a, const Trend& b) {
    const Kind worse = std::max(a.kind, b.kind);
    return {worse, worse == Kind::steady ? a.step + b.step : 0};
  }
  friend constexpr Trend operator*(const Trend& trend, std::uint64_t factor) {
    return {trend.kind, trend.step * factor};
  }
};

/// Of one or the other. A flat one is taken for the limit of a clamp, which few lanes reach.
constexpr Trend join(const Trend& a, const Trend& b) {
  if (a == b || b.is_flat()) return a;
  return a.is_flat() ? b : Trend{std::max({a.kind, b.kind, Trend::Kind::unknown})};
}

}  // namespace gpux::detail::host::jit
