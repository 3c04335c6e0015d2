// The shape of a launch.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace gpux {

/// One to three extents, from integers of any type. They are kept wide, so that a launch can refuse one that is
/// negative or too large instead of running what it wraps to.
struct Dim3 {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;

  constexpr Dim3() = default;

  template <std::integral X, std::integral Y = int, std::integral Z = int>
  constexpr Dim3(X width, Y height = 1, Z depth = 1) : x(widen(width)), y(widen(height)), z(widen(depth)) {}

  friend constexpr bool operator==(const Dim3&, const Dim3&) = default;

 private:
  template <class T>
  static constexpr std::int64_t widen(T value) {
    using Wide = std::numeric_limits<std::int64_t>;
    if constexpr (std::numeric_limits<T>::digits > Wide::digits) {
      if (value > T{Wide::max()}) return Wide::max();
      if (std::is_signed_v<T> && value < static_cast<T>(Wide::min())) return Wide::min();
    }
    return static_cast<std::int64_t>(value);
  }
};

struct Launch {
  Dim3 grid{};                   ///< In blocks. A launch with an extent of 0 here does nothing.
  Dim3 block{};                  ///< In threads.
  std::size_t shared_bytes = 0;  ///< Dynamic shared memory for each block.
  bool cooperative = false;      ///< All blocks run at once, so the kernel may sync the grid.

  friend constexpr bool operator==(const Launch&, const Launch&) = default;
};

/// The smallest grid of such blocks that has a thread for each point of `extent`.
[[nodiscard]] constexpr Launch cover(Dim3 extent, Dim3 block) {
  // What cannot be divided stays as it is, for the launch to refuse.
  const auto blocks = [](std::int64_t points, std::int64_t threads) {
    return points > 0 && threads > 0 ? ((points - 1) / threads) + 1 : points;
  };
  return {.grid = {blocks(extent.x, block.x), blocks(extent.y, block.y), blocks(extent.z, block.z)}, .block = block};
}

}  // namespace gpux
