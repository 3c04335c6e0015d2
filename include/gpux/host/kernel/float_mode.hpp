// Control of the thread's floating-point mode, which the engines' fast paths depend on.
#pragma once

#include <cfenv>
#include <cstdint>

namespace gpux::detail::host {

/// In the order of the x86's rounding control.
enum class Direction : std::uint8_t { nearest, down, up, zero };

struct FloatMode {
  Direction direction = Direction::nearest;
  bool flushes = false;  ///< Subnormal sources and results become zero, as under `.ftz`. Only on the x86.

  friend bool operator==(FloatMode, FloatMode) = default;
};

/// Also masks every exception.
[[gnu::always_inline]] inline void set_float_mode(FloatMode mode) {
  const Direction direction = mode.direction;
#ifdef __x86_64__
  const std::uint32_t control = 0x1F80U | static_cast<std::uint32_t>(direction) << 13 | (mode.flushes ? 0x8040U : 0);
  asm volatile("ldmxcsr %0" : : "m"(control) : "memory");
#else
  std::fesetenv(FE_DFL_ENV);
  if (direction == Direction::down) std::fesetround(FE_DOWNWARD);
  if (direction == Direction::up) std::fesetround(FE_UPWARD);
  if (direction == Direction::zero) std::fesetround(FE_TOWARDZERO);
#endif
}

}  // namespace gpux::detail::host
