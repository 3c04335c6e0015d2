#include "domain.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

namespace difftest {
namespace {

constexpr std::uint64_t ones(unsigned count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

struct Layout {
  std::string_view names;
  unsigned bits;
  unsigned exponent_bits = 0;
  bool is_pair = false;

  [[nodiscard]] unsigned fraction_bits() const { return (is_pair ? 16 : bits) - 1 - exponent_bits; }
  [[nodiscard]] std::uint64_t bias() const { return ones(exponent_bits - 1); }
  [[nodiscard]] std::uint64_t sign() const { return std::uint64_t{1} << (exponent_bits + fraction_bits()); }
};

/// In the order of `Domain`.
constexpr std::array<Layout, domain_count> layouts{{
    {" pred ", 1},
    {" b8 u8 s8 b16 u16 s16 e4m3x2 e5m2x2 ", 16},
    {" b32 u32 s32 u16x2 s16x2 ", 32},
    {" b64 u64 s64 ", 64},
    {" f16 ", 16, 5},
    {" bf16 ", 16, 8},
    {" f16x2 ", 32, 5, true},
    {" bf16x2 ", 32, 8, true},
    {" f32 tf32 ", 32, 8},
    {" f64 ", 64, 11},
    {" count ", 32},
    {" index ", 32},
    {" index64 ", 64},
}};

const Layout& layout_of(Domain domain) { return layouts.at(static_cast<std::size_t>(domain)); }

std::uint64_t integer_edge(unsigned bits, unsigned which) {
  const std::uint64_t most = ones(bits - 1);
  const std::uint64_t half = ones(bits / 2);
  // clang-format off
  const std::array<std::uint64_t, edge_count> edges{
      0, 1, 2, 3, 7, ones(64), ones(64) - 1, ones(64) - 6, most, most - 1, most + 1, most + 2,
      half, half + 1, half / 2, half / 2 + 1, ~half, 0x7F, 0x80, 0xFF, 0x80'0000, 0xFF'FFFF,
      0x5555'5555'5555'5555, 0x807F'FF00'7F80'01FE};
  // clang-format on
  return edges.at(which) & ones(bits);
}

std::uint64_t float_edge(const Layout& layout, unsigned which) {
  const std::uint64_t unit = std::uint64_t{1} << layout.fraction_bits();  // Also the smallest normal number.
  const std::uint64_t one = layout.bias() * unit;
  const std::uint64_t infinity = ones(layout.exponent_bits) * unit;
  const std::uint64_t half_ulp = one - (layout.fraction_bits() + 1) * unit;
  const std::uint64_t minus = layout.sign();
  // clang-format off
  const std::array<std::uint64_t, edge_count> edges{
      0, minus, 1, minus | 1, unit - 1, minus | (unit - 1), unit, minus | (unit + 1),
      half_ulp, one - unit, minus | (one - unit), one - 1, one, minus | one, one + 1, one + unit / 2,
      minus | (one + unit + unit / 4), infinity - 1, minus | (infinity - 1), infinity, minus | infinity,
      infinity + unit / 2, minus | (infinity + unit / 2 + 5), infinity + 3};
  // clang-format on
  return edges.at(which);
}

/// Random bits that end in a run of zeros or of ones, give or take one.
std::uint64_t near_tie(unsigned bits, Random& random) {
  const auto head = random.one_of<std::uint64_t>({0, ones(64), random.bits(), random.bits()});
  const unsigned tail = random.below(bits);
  return (((head | 1) << tail) + random.below(3) - 1) & ones(bits);
}

std::uint64_t awkward_integer(unsigned bits, Random& random) {
  std::uint64_t value = random.percent(50) ? near_tie(bits, random) : random.bits();
  if (random.percent(50)) value = (value & ones(bits)) >> random.below(bits);
  return (random.percent(30) ? 0 - value : value) & ones(bits);
}

std::uint64_t compose(const Layout& layout, std::uint64_t exponent, std::uint64_t fraction, Random& random) {
  const std::uint64_t sign = random.percent(50) ? layout.sign() : 0;
  return sign | exponent << layout.fraction_bits() | (fraction & ones(layout.fraction_bits()));
}

std::uint64_t awkward_float(const Layout& layout, Random& random) {
  // Where an integer type or a narrower format ends, or a square leaves the range.
  constexpr std::array powers{-1022, -511, -149, -133, -126, -63, -24, -14, -9, -6, -1, 0,  0,   0,
                              1,     7,    8,    10,   15,   16,  23,  31,  32, 52, 63, 64, 127, 1023};
  const int largest = (1 << layout.exponent_bits) - 2;
  int exponent = static_cast<int>(layout.bias()) + random.pick(powers);
  exponent += static_cast<int>(random.below(3)) - 1;
  if (exponent < -1 || exponent > largest + 1) exponent = static_cast<int>(random.below(ones(layout.exponent_bits)));
  const std::uint64_t fraction = random.percent(60) ? near_tie(layout.fraction_bits(), random) : random.bits();
  return compose(layout, static_cast<std::uint64_t>(std::clamp(exponent, 0, largest)), fraction, random);
}

template <class Make>
std::uint64_t each_half(const Layout& layout, Make make) {
  const std::uint64_t low = make();
  return layout.is_pair ? low | make() << 16 : low;
}

}  // namespace

Domain domain_named(std::string_view name) {
  const std::string word = ' ' + std::string(name) + ' ';
  for (std::size_t i = 0; i < layouts.size(); ++i) {
    if (layouts.at(i).names.find(word) != std::string_view::npos) return static_cast<Domain>(i);
  }
  throw std::logic_error("no operand has the type" + word);
}

unsigned bits_of(Domain domain) { return layout_of(domain).bits; }

std::uint64_t edge_value(Domain domain, unsigned which) {
  constexpr std::array<std::uint64_t, edge_count> counts{0,  1,  2,  3,  4,  7,  8,  15,  16,  17,  23,       24,
                                                         30, 31, 32, 33, 63, 64, 65, 255, 256, 257, 0x1'0003, ones(32)};
  const Layout& layout = layout_of(domain);
  if (domain == Domain::pred) return which % 2;
  if (domain == Domain::count) return counts.at(which);
  if (layout.exponent_bits == 0) return integer_edge(layout.bits, which);
  const std::uint64_t high = layout.is_pair ? float_edge(layout, (which * 7 + 5) % edge_count) << 16 : 0;
  return float_edge(layout, which) | high;
}

std::uint64_t awkward_value(Domain domain, Random& random) {
  if (random.percent(15)) return edge_value(domain, random.below(edge_count));
  const Layout& layout = layout_of(domain);
  if (domain == Domain::pred || domain == Domain::count) return ordinary_value(domain, random);
  if (layout.exponent_bits == 0) return awkward_integer(layout.bits, random);
  return each_half(layout, [&] { return awkward_float(layout, random); });
}

std::uint64_t ordinary_value(Domain domain, Random& random) {
  const Layout& layout = layout_of(domain);
  if (domain == Domain::count) return random.below(random.percent(70) ? 32 : 70);
  if (layout.exponent_bits == 0) return random.bits() & ones(layout.bits);
  return each_half(layout, [&] {
    const std::uint64_t exponent = layout.bias() - 2 + random.below(4);
    const std::uint64_t fraction = random.bits();
    return compose(layout, exponent, fraction, random);
  });
}

}  // namespace difftest
