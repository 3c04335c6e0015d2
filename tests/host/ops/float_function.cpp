// One-thread instructions on floating point, against values that a Hopper GPU gave and properties that must hold.
#include <bit>
#include <cstdint>
#include <string>

#include "statement.hpp"

namespace gpux::test::statement {
namespace {

TEST_CASE("floating-point results are rounded, flushed and clamped") {
  check_examples({
      {"add.rm.f32 r, r, r", {0x3f800000, 0xbf800000}, {0x80000000}},
      {"add.rp.f32 r, r, r", {0x3f800000, 1}, {0x3f800001}},
      {"add.rp.ftz.f32 r, r, r", {0x3f800000, 1}, {0x3f800000}},
      {"add.rz.f32 r, r, r", {0x7f7fffff, 0x7f7fffff}, {0x7f7fffff}},
      {"mul.rn.f32 r, r, r", {0x3f7fffff, 0x800000}, {0x800000}},
      {"mul.rn.ftz.f32 r, r, r", {0x3f7fffff, 0x800000}, {0}},
      {"add.sat.f32 r, r, r", {0x80000000, 0x80000000}, {0}},
      {"add.sat.f32 r, r, r", {0x7fc00001, 0}, {0}},
      {"sub.f16 h, h, h", {0x4a17, 0xb908}, {0x4a68}},
      {"mul.bf16 h, h, h", {0xc000, 0x3fff}, {0xc07f}},
      {"add.f16x2 r, r, r", {0x9c00c06a, 0xc44c0800}, {0xc44dc06a}},
      {"fma.rn.bf16x2 r, r, r, r", {0x40fa4080, 0xc39973c8, 0xe0e04ae0}, {0xe0e074c8}},
      {"fma.rn.relu.f16 h, h, h, h", {0x3c00, 0xbc00, 0}, {0}},
      {"fma.rn.ftz.f16 h, h, h, h", {1, 0x3c00, 0}, {0}},
      {"fma.rn.f32 r, r, r, r", {0x3f800001, 0x3f7fffff, 0xbf800000}, {0x337ffffe}},
      {"fma.rz.f64 l, l, l, l", {0x9406749db3291f7b, 0xbfcf0da6952da9fb, 0xe84baffade8adf5a}, {0xe84baffade8adf59}},
      {"div.rp.f32 r, r, r", {0x3f800000, 0x40400000}, {0x3eaaaaab}},
      {"div.rn.f64 l, l, l", {0xc021949caa11cebb, 0x3ff0000000000001}, {0xc021949caa11ceba}},
      {"sqrt.rm.f32 r, r", {0x40000000}, {0x3fb504f3}},
      {"sqrt.rn.f64 l, l", {0x4000000000000000}, {0x3ff6a09e667f3bcd}},
      {"rcp.rn.ftz.f64 l, l", {0xfffffffffffff}, {0x7fd0000000000001}},
      {"neg.ftz.f32 r, r", {1}, {0x80000000}},
      {"abs.f16x2 r, r", {0xbe007bff}, {0x3e007bff}},
  });
}

TEST_CASE("only f64 arithmetic keeps a NaN's payload") {
  check_examples({
      {"add.f32 r, r, r", {0xff800002, 0}, {0x7fffffff}},
      {"neg.f32 r, r", {0x7fc00001}, {0x7fffffff}},
      {"abs.f16 h, h", {0xfc02}, {0x7fff}},
      {"copysign.f32 r, r, r", {0x80000000, 0x7f800004}, {0xff800004}},
      {"mul.bf16 h, h, h", {0x7f80, 0}, {0x7fff}},
      {"add.f64 l, l, l", {0x7ff0000000000000, 0xfff0000000000000}, {0xfff8000000000000}},
      {"add.f64 l, l, l", {0x7ff8000000000001, 0xfff0000000000002}, {0xfff8000000000002}},
      {"sub.f64 l, l, l", {0, 0x7ff0000000000004}, {0x7ff8000000000004}},
      {"div.rn.f64 l, l, l", {0x7ff8000000000001, 0xfff0000000000002}, {0x7ff8000000000001}},
      {"fma.rn.f64 l, l, l, l", {0x7ff8000000000001, 0, 0xfff0000000000002}, {0xfff8000000000002}},
      {"fma.rn.f64 l, l, l, l", {0, 0x7ff8000000000001, 0xfff0000000000002}, {0x7ff8000000000001}},
      {"neg.f64 l, l", {0x7ff0000000000004}, {0x7ff8000000000004}},
      {"sqrt.rn.f64 l, l", {0xbff0000000000000}, {0xfff8000000000000}},
      {"fma.rn.oob.f16 h, h, h, h", {0x7ff7, 0, 0x8000}, {0}},
  });
}

TEST_CASE("minimum and maximum prefer a number, and order the zeros") {
  check_examples({
      {"min.f32 r, r, r", {0, 0x80000000}, {0x80000000}},
      {"max.f32 r, r, r", {0x80000000, 0}, {0}},
      {"max.f32 r, r, r", {0x7fc00001, 0xbf800000}, {0xbf800000}},
      {"min.NaN.f32 r, r, r", {0x3f800000, 0x7fc00001}, {0x7fffffff}},
      {"min.f32 r, r, r", {0x7fc00001, 0xff800002}, {0x7fffffff}},
      {"max.f64 l, l, l", {0x7ff8000000000001, 0xfff0000000000002}, {0xfff8000000000002}},
      {"max.xorsign.abs.f32 r, r, r", {0x40000000, 0xbfc00000}, {0xc0000000}},
      {"min.ftz.f16 h, h, h", {1, 0x3c00}, {0}},
      {"max.bf16x2 r, r, r", {0xbf807f84, 0x3f7dc080}, {0x3f7dc080}},
  });
}

TEST_CASE("comparisons and selections") {
  check_examples({
      {"setp.lt.s32 p|p, r, r", {0xffffffff, 0}, {1, 0}},
      {"setp.lo.u32 p|p, r, r", {0xffffffff, 0}, {0, 1}},
      {"setp.ne.f32 p|p, r, r", {0x7fc00001, 0}, {0, 1}},
      {"setp.neu.f32 p|p, r, r", {0x7fc00001, 0}, {1, 0}},
      {"setp.eq.f64 p|p, l, l", {0, 0x8000000000000000}, {1, 0}},
      {"setp.eq.ftz.f32 p|p, r, r", {1, 0}, {1, 0}},
      {"setp.nan.bf16 p, h, h", {0x7fc1, 0}, {1}},
      {"setp.gt.f16x2 p|p, r, r", {0x9c00c06a, 0xc44c0800}, {0, 1}},
      {"set.lt.u32.s16 r, h, h", {0xffff, 0}, {0xffffffff}},
      {"set.geu.f32.f64 r, l, l", {0, 0x7ff8000000000001}, {0x3f800000}},
      {"set.ne.xor.f16.f16 h, h, h, p", {0, 0x3c00, 0}, {0x3c00}},
      {"set.lt.bf16x2.bf16x2 r, r, r", {0xbf807f84, 0x3f7dc080}, {0x3f800000}},
      {"set.geu.u32.f16x2 r, r, r", {0x9c00c06a, 0xc44c0800}, {0xffff0000}},
      {"selp.b64 l, l, l, p", {1, 2, 0}, {2}},
      {"slct.u32.s32 r, r, r, r", {1, 0, 0x80000000}, {0}},
      {"slct.u32.f32 r, r, r, r", {1, 0, 0x80000000}, {1}},
      {"slct.u32.f32 r, r, r, r", {1, 0, 0x7fc00001}, {0}},
      {"testp.normal.f32 p, r", {0}, {1}},
      {"testp.subnormal.f64 p, l", {1}, {1}},
      {"testp.finite.f32 p, r", {0x7f800000}, {0}},
  });
}

TEST_CASE("conversions to integers saturate") {
  check_examples({
      {"cvt.s64.s16 l, h", {0x8000}, {0xffffffffffff8000}},
      {"cvt.u64.s32 l, r", {0xffffffff}, {0xffffffffffffffff}},
      {"cvt.sat.u32.s64 r, l", {0xffffffffffffffff}, {0}},
      {"cvt.sat.s32.u32 r, r", {0x80000000}, {0x7fffffff}},
      {"cvt.rni.s32.f32 r, r", {0x40200000}, {2}},
      {"cvt.rmi.s32.f32 r, r", {0x80000001}, {0xffffffff}},
      {"cvt.rmi.ftz.s32.f32 r, r", {0x80000001}, {0}},
      {"cvt.rzi.u32.f32 r, r", {0xbf800000}, {0}},
      {"cvt.rzi.s64.f64 l, l", {0x43e0000000000000}, {0x7fffffffffffffff}},
      {"cvt.rzi.u64.f16 l, h", {0x7c00}, {0xffffffffffffffff}},
      {"cvt.rzi.s32.f32 r, r", {0x7fc00001}, {0}},
      {"cvt.rzi.u32.f64 r, l", {0x7ff8000000000001}, {0x80000000}},
      {"cvt.rzi.u64.f32 l, r", {0x7fc00001}, {0x8000000000000000}},
  });
}

TEST_CASE("conversions to floating point round once") {
  check_examples({
      {"cvt.rn.f32.u64 r, l", {0xffffffffffffffff}, {0x5f800000}},
      {"cvt.rz.f16.s32 h, r", {0x80000000}, {0xfbff}},
      {"cvt.rm.f64.s64 l, l", {0x8000000000000001}, {0xc3e0000000000000}},
      {"cvt.rn.f16.f32 h, r", {0x477ff000}, {0x7c00}},
      {"cvt.rn.satfinite.f16.f32 h, r", {0x7f800000}, {0x7bff}},
      {"cvt.rn.relu.bf16.f32 h, r", {0xbf800000}, {0}},
      {"cvt.rp.ftz.f16.f32 h, r", {1}, {1}},
      {"cvt.rp.ftz.bf16.f32 h, r", {1}, {0}},
      {"cvt.rn.f16.f64 h, l", {0x7ff5555555555555}, {0x7f55}},
      {"cvt.f64.f32 l, r", {0xff800002}, {0xfff8000040000000}},
      {"cvt.ftz.f64.f32 l, r", {0xff800002}, {0x7fffffffe0000000}},
      {"cvt.f32.bf16 r, h", {0xff82}, {0xff820000}},
      {"cvt.f32.f16 r, h", {0xfc02}, {0x7fffffff}},
      {"cvt.rni.f32.f32 r, r", {0x40200000}, {0x40000000}},
      {"cvt.rpi.f64.f64 l, l", {0x8000000000000001}, {0x8000000000000000}},
      {"cvt.sat.f32.f32 r, r", {0x40000000}, {0x3f800000}},
      {"cvt.rn.f16x2.f32 r, r, r", {0x3f800000, 0x40000000}, {0x3c004000}},
      {"cvt.rna.tf32.f32 r, r", {0x7f7fffff}, {0x7f800000}},
      {"cvt.rna.satfinite.tf32.f32 r, r", {0x7f7fffff}, {0x7f7fe000}},
      {"cvt.rna.tf32.f32 r, r", {0xff800002}, {0xff800000}},
      {"cvt.rn.tf32.f32 r, r", {0xff800002}, {0x7fffe000}},
      {"cvt.rn.satfinite.e4m3x2.f32 h, r, r", {0x7f800000, 0x7fc00001}, {0x7e7f}},
      {"cvt.rn.satfinite.e5m2x2.f32 h, r, r", {0xff800000, 0x3f800000}, {0xfb3c}},
      {"cvt.rn.satfinite.e4m3x2.f16x2 h, r", {0xe2407e00}, {0xfe7f}},
      {"cvt.rn.f16x2.e4m3x2 r, h", {0x36fa}, {0x3b00dd00}},
      {"cvt.rn.relu.f16x2.e5m2x2 r, h", {0x238}, {0x2003800}},
  });
}

TEST_CASE("approximations have the GPU's special values") {
  check_examples({
      {"ex2.approx.f32 r, r", {0xc3150000}, {1}},
      {"ex2.approx.ftz.f32 r, r", {0xc3150000}, {0}},
      {"ex2.approx.f32 r, r", {0x43000000}, {0x7f800000}},
      {"ex2.approx.f32 r, r", {0xff800000}, {0}},
      {"ex2.approx.f16 h, h", {0x3800}, {0x3da8}},
      {"ex2.approx.f16 h, h", {0x4c00}, {0x7c00}},
      {"ex2.approx.ftz.bf16 h, h", {0x3f00}, {0x3fb5}},
      {"lg2.approx.f32 r, r", {1}, {0xc3150000}},
      {"lg2.approx.ftz.f32 r, r", {1}, {0xff800000}},
      {"lg2.approx.f32 r, r", {0x44800000}, {0x41200000}},
      {"lg2.approx.f32 r, r", {0xbf800000}, {0x7fffffff}},
      {"sin.approx.f32 r, r", {0x80000001}, {0x80000000}},
      {"sin.approx.f32 r, r", {0x7f800000}, {0x7fffffff}},
      {"cos.approx.f32 r, r", {0}, {0x3f800000}},
      {"cos.approx.f32 r, r", {0x7f7fffff}, {0x3f800000}},
      {"tanh.approx.f32 r, r", {0x80000001}, {0x80000001}},
      {"tanh.approx.f32 r, r", {0x41000000}, {0x3f800000}},
      {"tanh.approx.f16 h, h", {0x3c00}, {0x3a17}},
      {"div.approx.f32 r, r, r", {0x3f800000, 0x7f000000}, {0}},
      {"div.approx.f32 r, r, r", {0x7f800000, 0x7f000000}, {0x7fffffff}},
      {"div.approx.f32 r, r, r", {1, 1}, {0x3f800000}},
      {"div.full.f32 r, r, r", {0x3f800000, 0x7f000000}, {0x400000}},
      {"rsqrt.approx.f32 r, r", {0x80000000}, {0xff800000}},
      {"rcp.approx.ftz.f64 l, l", {0x4008000000000000}, {0x3fd5555500000000}},
      {"rcp.approx.ftz.f64 l, l", {0x7ff8000000000001}, {0x7fffffff00000000}},
      {"rsqrt.approx.ftz.f64 l, l", {0x4000000000000000}, {0x3fe6a09e00000000}},
      {"rsqrt.approx.f64 l, l", {0x4008000000000000}, {0x3fe279a74590331c}},
      {"rsqrt.approx.f64 l, l", {1}, {0x6180000000000000}},
  });
}

TEST_CASE("conversions between integers and floating point agree with the processor's") {
  const Statement signed_to_single("cvt.rn.f32.s64 r, l");
  const Statement unsigned_to_double("cvt.rn.f64.u64 l, l");
  const Statement truncate("cvt.rzi.s64.f64 l, l");
  for_random_pairs([&](Bits a, Bits b) {
    CHECK(signed_to_single(a) == std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<std::int64_t>(a))));
    CHECK(unsigned_to_double(a) == std::bit_cast<Bits>(static_cast<double>(a)));
    const double x = static_cast<double>(static_cast<std::int64_t>(b)) / 8;
    CHECK(truncate(std::bit_cast<Bits>(x)) == static_cast<Bits>(static_cast<std::int64_t>(x)));
  });
}

TEST_CASE("a packed instruction is the plain one on each half") {
  for (const std::string name : {"add.f16", "sub.bf16", "mul.ftz.sat.f16", "min.NaN.bf16", "max.s16", "add.u16"}) {
    CAPTURE(name);
    const Statement plain(name + " h, h, h");
    const Statement packed(name + "x2 r, r, r");
    for_random_pairs([&](Bits a, Bits b) {
      const auto half = [&](unsigned shift) { return plain((a >> shift) & 0xffff, (b >> shift) & 0xffff) << shift; };
      CHECK(packed(a & 0xffffffff, b & 0xffffffff) == (half(0) | half(16)));
    });
  }
}

}  // namespace
}  // namespace gpux::test::statement
