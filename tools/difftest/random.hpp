// Random choices that are the same with every compiler and standard library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>

namespace difftest {

/// SplitMix64's finaliser: a bijection in which each bit of `x` changes about half of the result.
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58'476D'1CE4'E5B9;
  x = (x ^ (x >> 27)) * 0x94D0'49BB'1331'11EB;
  return x ^ (x >> 31);
}

/// C++ leaves the order of a call's arguments and of the operands of `+` open: draw once in each statement.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(scramble(seed)) {}

  std::uint64_t bits() { return scramble(state_ += 0x9E37'79B9'7F4A'7C15); }
  unsigned below(std::size_t limit) { return static_cast<unsigned>(bits() % limit); }
  unsigned between(unsigned low, unsigned high) { return low + below(high - low + 1); }
  bool percent(unsigned chance) { return below(100) < chance; }

  template <class Range>
  auto pick(const Range& choices) {
    return std::data(choices)[below(std::size(choices))];
  }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return pick(choices);
  }

 private:
  std::uint64_t state_;
};

}  // namespace difftest
