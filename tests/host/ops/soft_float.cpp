// The integer floating-point arithmetic against the processor's own, and the approximations against their bounds.
#include <algorithm>
#include <array>
#include <bit>
#include <cfenv>
#include <cmath>
#include <compare>
#include <cstdint>
#include <numbers>
#include <random>
#include <type_traits>

#include <doctest/doctest.h>

#include <gpux/host/ops/approximate.hpp>
#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/soft_f32.hpp>
#include <gpux/host/ops/soft_float.hpp>

namespace {

namespace ops = gpux::detail::host::ops;
namespace approximate = ops::approximate;
using ops::Bits;
using ops::FloatFormat;
using ops::FloatMode;
using ops::Rounding;
using ops::SoftF32;

constexpr int trials = 10'000;

template <class T>
using Word = std::conditional_t<std::is_same_v<T, float>, std::uint32_t, std::uint64_t>;

template <class T>
constexpr FloatFormat format_for = std::is_same_v<T, float> ? ops::f32 : ops::f64;

/// Leaves only one NaN, since processors differ in which they give.
Bits canonical(FloatFormat format, Bits x) { return format.is_nan(x) ? format.canonical_nan() : x; }

template <class T>
T value_of(Bits x) {
  return std::bit_cast<T>(static_cast<Word<T>>(x));
}

template <class T>
Bits bits_of(T value) {
  return canonical(format_for<T>, std::bit_cast<Word<T>>(value));
}

/// Numbers that crowd at the ends and the middle of a format's range, with the runs of equal bits that make ties.
class Numbers {
 public:
  explicit Numbers(FloatFormat format) : format_(format) {}

  Bits next() {
    const Bits top = ops::low_bits(format_.exponent_bits);
    const std::array<Bits, 5> exponents{below(top + 1), below(3), top - below(3), top / 2, (top / 2) - 8 + below(16)};
    const Bits run = ops::low_bits(below(format_.fraction_bits + 1U));
    const Bits noise = below(format_.smallest_normal());
    const std::array<Bits, 4> fractions{noise, noise & ~run, noise | run, run};
    const Bits exponent = exponents.at(below(exponents.size()));
    const Bits fraction = fractions.at(below(fractions.size()));
    return format_.zero(below(2) == 0) | (exponent << format_.fraction_bits) | fraction;
  }

  /// Half the time, a number that cancels all or most of `x`.
  Bits next_against(Bits x) { return below(2) == 0 ? next() : x ^ format_.sign_bit() ^ below(4); }

 private:
  Bits below(Bits limit) { return random_() % limit; }

  FloatFormat format_;
  std::mt19937_64 random_{1};
};

/// Calls `check` with each rounding mode, while the processor is in that mode.
void in_each_rounding(auto check) {
  struct Mode {
    Rounding rounding;
    int processor;
  };
  for (const Mode mode : {Mode{Rounding::toward_zero, FE_TOWARDZERO}, Mode{Rounding::down, FE_DOWNWARD},
                          Mode{Rounding::up, FE_UPWARD}, Mode{Rounding::nearest_even, FE_TONEAREST}}) {
    CAPTURE(mode.rounding);
    REQUIRE(std::fesetround(mode.processor) == 0);
    check(mode.rounding);
  }
}

TEST_CASE_TEMPLATE("arithmetic agrees with the processor's in every rounding mode", T, float, double) {
  static constexpr FloatFormat format = format_for<T>;
  Numbers numbers(format);
  in_each_rounding([&](Rounding rounding) {
    const FloatMode mode{format, rounding};
    for (int i = 0; i < trials; ++i) {
      const Bits a = numbers.next();
      const Bits b = numbers.next_against(a);
      const Bits c = numbers.next_against(ops::multiply(mode, a, b));
      INFO(a, ", ", b, " and ", c);
      const volatile T x = value_of<T>(a);
      const volatile T y = value_of<T>(b);
      CHECK(canonical(format, ops::add(mode, a, b)) == bits_of(x + y));
      CHECK(canonical(format, ops::subtract(mode, a, b)) == bits_of(x - y));
      CHECK(canonical(format, ops::multiply(mode, a, b)) == bits_of(x * y));
      CHECK(canonical(format, ops::divide(mode, a, b)) == bits_of(x / y));
      CHECK(canonical(format, ops::fused_multiply_add(mode, a, b, c)) == bits_of(std::fma(x, y, value_of<T>(c))));
      CHECK(canonical(format, ops::square_root(mode, a)) == bits_of(std::sqrt(x)));
      CHECK(canonical(format, ops::round_to_integral(mode, a)) == bits_of(std::nearbyint(x)));
      CHECK((ops::order(mode, a, b) == (x <=> y)));
    }
  });
}

TEST_CASE("conversion between f32 and f64 agrees with the processor's in every rounding mode") {
  Numbers singles(ops::f32);
  Numbers doubles(ops::f64);
  in_each_rounding([&](Rounding rounding) {
    for (int i = 0; i < trials; ++i) {
      const Bits narrow = singles.next();
      const Bits widened = ops::convert(ops::f64, ops::f32, narrow);
      CHECK(widened == bits_of(static_cast<double>(value_of<float>(narrow))));
      for (const Bits wide : {doubles.next(), widened ^ (doubles.next() & ops::low_bits(30))}) {
        const volatile auto x = value_of<double>(wide);
        CHECK(ops::convert(ops::f32, ops::f64, wide, rounding) == bits_of(static_cast<float>(x)));
      }
    }
  });
}

TEST_CASE("f16 sums and products are the exact ones, rounded once") {
  const auto exact = [](Bits x) { return value_of<double>(ops::convert(ops::f64, ops::f16, x)); };
  Numbers numbers(ops::f16);
  for (int i = 0; i < trials; ++i) {
    const Bits a = numbers.next();
    const Bits b = numbers.next_against(a);
    CHECK(ops::add({ops::f16}, a, b) == ops::convert(ops::f16, ops::f64, bits_of(exact(a) + exact(b))));
    CHECK(ops::multiply({ops::f16}, a, b) == ops::convert(ops::f16, ops::f64, bits_of(exact(a) * exact(b))));
  }
}

TEST_CASE("every number of a small format survives a trip through f32, and midpoints go to the even neighbour") {
  for (const FloatFormat format : {ops::e4m3, ops::e5m2, ops::f16, ops::bf16}) {
    for (Bits x = 0; x < format.largest(); ++x) {
      const Bits wide = ops::convert(ops::f32, format, x);
      const Bits midpoint = (wide + ops::convert(ops::f32, format, x + 1)) / 2;
      CHECK(ops::convert(format, ops::f32, wide | ops::f32.sign_bit()) == (x | format.sign_bit()));
      if (x < format.smallest_normal()) continue;  // Their mean is not that of their bits.
      CHECK(ops::convert(format, ops::f32, midpoint) == x + (x % 2));
      CHECK(ops::convert(format, ops::f32, midpoint, Rounding::nearest_away) == x + 1);
    }
  }
}

TEST_CASE("a result is flushed if it is subnormal when rounded to full precision") {
  constexpr FloatMode mode{.format = ops::f32, .flushes = true};
  constexpr Bits precision = Bits{1} << 24;
  CHECK(mode.round({false, -150, precision - 1}) == 0);
  CHECK(mode.round({true, -152, (4 * precision) - 3}) == ops::f32.sign_bit());
  CHECK(mode.round({false, -152, (4 * precision) - 2}) == ops::f32.smallest_normal());
}

double evaluate(SoftF32 (*function)(const SoftF32&), float x) {
  return value_of<float>(function(SoftF32{bits_of(x)}).bits());
}

/// The largest error over seeded numbers between `lowest` and `highest`, relative to `floor` where results are smaller.
double largest_error(SoftF32 (*function)(const SoftF32&), double (*reference)(double), float lowest, float highest,
                     double floor) {
  Numbers numbers(ops::f32);
  double largest = 0;
  for (int tried = 0; tried < trials;) {
    const auto x = value_of<float>(numbers.next());
    if (std::isnan(x) || x < lowest || x > highest) continue;
    ++tried;
    const double error = std::abs(evaluate(function, x) - reference(x)) / std::max(std::abs(reference(x)), floor);
    if (std::isnan(error)) return error;
    largest = std::max(largest, error);
  }
  return largest;
}

TEST_CASE("the approximations stay well within PTX's error bounds") {
  constexpr float pi = std::numbers::pi_v<float>;
  CHECK(largest_error(approximate::ex2, std::exp2, -200, 127.99F, 0x1p-126) < 0x1p-23);
  CHECK(largest_error(approximate::lg2, std::log2, 0x1p-149F, 0x1.fffffep127F, 0x1p-126) < 0x1p-22);
  CHECK(largest_error(approximate::sin, std::sin, -pi, pi, 1) < 0x1p-21);
  CHECK(largest_error(approximate::cos, std::cos, -pi, pi, 1) < 0x1p-21);
  CHECK(largest_error(approximate::sin, std::sin, -100 * pi, 100 * pi, 1) < 0x1p-14);
  CHECK(largest_error(approximate::tanh, std::tanh, -1e30F, 1e30F, 0x1p-126) < 0x1p-18);
}

TEST_CASE("ex2 and lg2 are exact at powers of two") {
  for (int exponent = -149; exponent < 128; ++exponent) {
    CHECK(evaluate(approximate::ex2, static_cast<float>(exponent)) == std::ldexp(1.0, exponent));
    CHECK(evaluate(approximate::lg2, std::ldexp(1.0F, exponent)) == exponent);
  }
}

TEST_CASE("sine, cosine and tanh never pass 1") {
  for (int step = -1000; step <= 1000; ++step) {
    const float offset = static_cast<float>(step) * 0x1p-22F;
    CHECK(evaluate(approximate::sin, (std::numbers::pi_v<float> / 2) + offset) <= 1);
    CHECK(evaluate(approximate::cos, offset) <= 1);
    CHECK(evaluate(approximate::tanh, 8 + (8192 * offset)) <= 1);
  }
}

}  // namespace
