// How tensor cores round: the bits of sums that are not exact.
#include <algorithm>
#include <cfenv>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include "warp_statement.hpp"

namespace gpux::test {
namespace {

namespace ops = detail::host::ops;
namespace ptx = detail::ptx;
using ops::Bits;
using enum ptx::Type;

using Pairs = std::vector<std::pair<Bits, Bits>>;

/// One element of a product, in one step.
Bits fused_sum(ptx::Type factor, const Pairs& pairs, ptx::Type accumulator, Bits c) {
  const auto depth = static_cast<unsigned>(pairs.size());
  ops::Factors factors{ops::Matrix({factor, 1, depth}), ops::Matrix({factor, depth, 8})};
  for (unsigned k = 0; k < depth; ++k) std::tie(factors.a(0, k), factors.b(k, 5)) = pairs[k];
  ops::Matrix sums({accumulator, 1, 8});
  sums(0, 5) = c;
  ops::FusedSum(factors).add_to(sums, 0, depth);
  return sums(0, 5);
}

Bits power(ptx::Type type, int exponent, bool negative = false) {
  return pack(ops::format_of(type), {negative, exponent, 1});
}

/// The same sum of finite bf16 products, term by term in integers.
Bits plain_sum(const Pairs& pairs, Bits c) {
  std::vector<ops::Unpacked> terms{unpack(ops::f32, c)};
  int largest = std::max(-133, ops::f32.is_zero(c) ? -133 : terms[0].exponent + 23);
  for (const auto& [a, b] : pairs) {
    const ops::Unpacked x = unpack(ops::bf16, a);
    const ops::Unpacked y = unpack(ops::bf16, b);
    terms.push_back({x.negative != y.negative, x.exponent + y.exponent, x.significand * y.significand});
    if (terms.back().significand != 0) largest = std::max(largest, terms.back().exponent + 14);
  }
  std::int64_t sum = 0;
  for (const ops::Unpacked& term : terms) {
    if (term.significand == 0) continue;
    const auto units = static_cast<std::int64_t>(round_to_units(term, largest - 25, ops::Rounding::toward_zero));
    sum += term.negative ? -units : units;
  }
  const ops::Unpacked exact{sum < 0, largest - 25, static_cast<std::uint64_t>(std::abs(sum))};
  const Bits cut = pack(ops::f32, exact, ops::Rounding::toward_zero);
  return ops::f32.is_zero(cut) ? 0 : cut;
}

}  // namespace

TEST_CASE("a term is cut 25 bits below the largest, and the sum toward zero") {
  const Bits one = power(bf16, 0);
  CHECK(fused_sum(bf16, Pairs(4, {one, power(bf16, -25)}), f32, 0x3F800000) == 0x3F800001);
  CHECK(fused_sum(bf16, Pairs(3, {one, power(bf16, -25)}), f32, 0x3F800000) == 0x3F800000);
  CHECK(fused_sum(bf16, Pairs(16, {one, power(bf16, -26)}), f32, 0x3F800000) == 0x3F800000);
  CHECK(fused_sum(bf16, Pairs(1, {one, power(bf16, -25, true)}), f32, 0x3F800000) == 0x3F7FFFFF);
}

TEST_CASE("the largest products do not overflow a step") {
  CHECK(fused_sum(f16, Pairs(16, {0x3FFF, 0x3FFF}), f32, 0x3FFFFFFF) == 0x4283E001);
}

TEST_CASE("an f16 sum is rounded to nearest, from terms cut at 2^-46") {
  const std::pair half_of_least{power(f16, -12), power(f16, -13)};
  CHECK(fused_sum(f16, {half_of_least}, f16, 0) == 0);
  CHECK(fused_sum(f16, {half_of_least}, f16, 1) == 2);
  CHECK(fused_sum(f16, {half_of_least, {power(f16, -23), power(f16, -23)}}, f16, 0) == 1);
  CHECK(fused_sum(f16, {half_of_least, {power(f16, -23), power(f16, -24)}}, f16, 0) == 0);
}

TEST_CASE("fp8 sums keep 13 bits, and tf32 factors lose their low 13") {
  CHECK(fused_sum(e4m3, {{0, 0}}, f32, 0x3FFFFFFF) == 0x3FFFFC00);
  CHECK(fused_sum(tf32, {{0x3F803FFF, 0x3F801FFF}}, f32, 0) == 0x3F802000);
  CHECK(fused_sum(tf32, {{0x7F801FFF, 0x3F800000}}, f32, 0) == 0x7F800000);
}

TEST_CASE("a zero sum is positive, one too large infinite, and NaN canonical") {
  const Bits one = power(bf16, 0);
  const Bits infinity = ops::bf16.infinity_bits();
  CHECK(fused_sum(bf16, {{0x8000, one}}, f32, 0x80000000) == 0);
  CHECK(fused_sum(bf16, {{power(bf16, -75, true), power(bf16, -75)}}, f32, 0) == 0);
  CHECK(fused_sum(bf16, {{power(bf16, 64, true), power(bf16, 64)}}, f32, 0) == 0xFF800000);
  CHECK(fused_sum(bf16, {{power(bf16, 64, true), power(bf16, 64)}}, f32, 0x7F000000) == 0xFF000000);
  CHECK(fused_sum(bf16, {{infinity, power(bf16, 0, true)}}, f32, 0) == 0xFF800000);
  CHECK(fused_sum(bf16, {{infinity, one}}, f32, 0xFF800000) == 0x7FFFFFFF);
  CHECK(fused_sum(bf16, {{infinity, 0}}, f32, 0) == 0x7FFFFFFF);
  CHECK(fused_sum(bf16, {{one, one}}, f32, 0xFFC00001) == 0x7FFFFFFF);
  CHECK(fused_sum(e4m3, {{0xFF, 0x38}}, f16, 0) == 0x7FFF);
}

TEST_CASE("a sum is that made in integers, in every floating-point mode") {
  std::mt19937_64 random(1);
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST}) {
    for (int trial = 0; trial < 500; ++trial) {
      const int scale = static_cast<int>(random() % 130) - 80;
      const auto number = [&](ops::FloatFormat format, int exponent) {
        return pack(format, {random() % 2 == 0, exponent - static_cast<int>(random() % 12) - 24, random() >> 40});
      };
      Pairs pairs(16);
      for (auto& pair : pairs) pair = {number(ops::bf16, scale), number(ops::bf16, scale)};
      const Bits c = number(ops::f32, 2 * scale);

      REQUIRE(std::fesetround(mode) == 0);
      const Bits sum = fused_sum(bf16, pairs, f32, c);
      std::fesetround(FE_TONEAREST);
      CHECK(sum == plain_sum(pairs, c));
    }
  }
}

TEST_CASE("a tf32 wmma takes two steps where mma takes one") {
  // Two of each four products are 2^-25, and it takes four of those to reach the last bit of 1.
  const Row a = row_of([](unsigned lane) { return lane % 2 * 0x3F800000; });
  const Row b = uniform(0x33000000);
  const Row c = uniform(0x3F800000);
  const std::string four = registers(4);
  const std::string eight = registers(8);
  CHECK(TestWarp{}.run("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 " + four + "," + four + ",{%r0,%r1}," + four,
                       joined({Rows(4, a), Rows(2, b), Rows(4, c)}))[0] == uniform(0x3F800001));
  CHECK(TestWarp{}.run(
            "wmma.mma.sync.aligned.row.col.m16n16k8.f32.tf32.tf32.f32 " + eight + "," + four + "," + four + "," + eight,
            joined({Rows(4, a), Rows(4, b), Rows(8, c)}))[0] == c);
}

TEST_CASE("an fp8 mma adds C last, and rounds that sum to nearest") {
  // 32 products of 3 × 2^-30 are three quarters of the last bit of 1.
  const std::string four = registers(4);
  CHECK(TestWarp{}.run(
            "mma.sync.aligned.m16n8k32.row.col.f32.e5m2.e5m2.f32 " + four + "," + four + ",{%r0,%r1}," + four,
            joined({Rows(4, uniform(0x03030303)), Rows(2, uniform(0x04040404)), Rows(4, uniform(0x3F800000))}))[0] ==
        uniform(0x3F800001));
}

TEST_CASE("an f64 mma rounds each product's sum as it is told") {
  const Rows sources{uniform(0x3FF0000000000000), uniform(0x3000000000000000), uniform(0x3FF0000000000000), uniform(0)};
  const auto sum = [&](const std::string& rounding) {
    return TestWarp{}.run(
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64" + rounding + " {%d0, %d1}, {%d0}, {%d0}, {%d0, %d1}",
        sources)[0][0];
  };
  CHECK(sum("") == 0x3FF0000000000000);
  CHECK(sum(".rp") == 0x3FF0000000000004);
}

}  // namespace gpux::test
