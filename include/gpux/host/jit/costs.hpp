// A rough guess at what a kernel costs when run in gangs, and what it would when run a thread at a time.
#pragma once

#include <gpux/host/jit/gangs.hpp>

namespace gpux::detail::host::jit {

/// In cycles for 32 threads.
struct Costs {
  double in_gangs = 0;
  double alone = 0;

  static constexpr Costs of_computing() { return {2, warp_size / 3.0}; }
  static constexpr Costs of_access(unsigned elements) { return {5.0 * elements, warp_size * (1 + 0.5 * elements)}; }
  /// Beyond `of_access`.
  static constexpr Costs of_gathering(unsigned elements) { return {25 + 40.0 * elements, 0}; }

  /// Of a loop with this body. Where lanes leave it at different times, half of them idle.
  [[nodiscard]] constexpr Costs repeated(bool is_ragged) const {
    constexpr double rounds = 8;
    return {in_gangs * rounds * (is_ragged ? 2 : 1), alone * rounds};
  }

  /// With a margin, as gangs also keep more loads in flight.
  [[nodiscard]] bool favour_single_threads(const Gangs& gangs) const {
    return 1.3 * alone * gangs.thread_count() < in_gangs * gangs.size() * warp_size && !gangs.are_single();
  }

  constexpr void operator+=(const Costs& other) {
    in_gangs += other.in_gangs;
    alone += other.alone;
  }
};

}  // namespace gpux::detail::host::jit
