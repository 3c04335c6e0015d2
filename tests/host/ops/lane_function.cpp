// One-thread instructions, against values that a Hopper GPU gave and against properties that must always hold.
#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/host/ops/atomic.hpp>
#include <gpux/host/ops/lane_function.hpp>
#include <gpux/ptx/parse.hpp>

namespace {

namespace ops = gpux::detail::host::ops;
namespace ptx = gpux::detail::ptx;
using ops::Bits;
using Values = std::vector<Bits>;

/// Parses a statement whose registers are `p`, `h`, `r` and `l`, of 1, 16, 32 and 64 bits, and `q`, of 128.
ptx::Instruction instruction_of(const std::string& statement) {
  const auto module = ptx::parse(
      ".version 8.4\n.target sm_90\n.address_size 64\n"
      ".entry test() { .reg .pred p; .reg .b16 h; .reg .b32 r; .reg .b64 l; .reg .b128 q;\n" +
          statement + ";\n}",
      "test.ptx");
  REQUIRE_MESSAGE(module.has_value(), statement);
  const ptx::Function& kernel = module.value().functions.at(0);
  REQUIRE_MESSAGE(kernel.unknown_forms.empty(), statement);
  return kernel.body.at(0);
}

/// A statement as a function from its sources to its results, called as an engine would.
class Statement {
 public:
  explicit Statement(const std::string& text)
      : instruction_(instruction_of(text)), function_(ops::lane_function(instruction_)) {
    REQUIRE_MESSAGE((function_ != nullptr), text);
  }

  [[nodiscard]] Values results(const Values& sources) const {
    Values masks;
    for (const ptx::Operand& operand : instruction_.operands) {
      if (operand.role == ptx::Operand::Role::write) masks.push_back(ops::low_bits(ptx::bits_of(operand.type)));
    }
    REQUIRE(masks.size() + sources.size() == instruction_.operands.size());
    Values results(masks.size());
    function_(instruction_, sources.data(), results.data());
    for (std::size_t i = 0; i < results.size(); ++i) results[i] &= masks[i];
    return results;
  }

  Bits operator()(auto... sources) const { return results({static_cast<Bits>(sources)...}).front(); }

 private:
  ptx::Instruction instruction_;
  ops::LaneFunction function_;
};

struct Example {
  std::string statement;
  Values sources;
  Values results;
};

void check_examples(std::initializer_list<Example> examples) {
  for (const Example& example : examples) {
    INFO(example.statement, " of ", example.sources.front(), ", ...");
    const Values results = Statement(example.statement).results(example.sources);
    REQUIRE(results.size() == example.results.size());
    for (std::size_t i = 0; i < results.size(); ++i) CHECK(results[i] == example.results[i]);
  }
}

/// The sources are the old value, the operand and any replacement; the result is the new value.
void check_atomics(std::initializer_list<Example> examples) {
  for (const auto& [statement, sources, results] : examples) {
    const ptx::Instruction instruction = instruction_of(statement);
    const Bits updated = ops::atomic_update(instruction, instruction.space, sources[0], sources[1], sources.back());
    CHECK_MESSAGE(updated == results[0], statement);
  }
}

/// Calls `check` with seeded pairs of numbers of every size and both signs.
void for_random_pairs(auto check) {
  std::mt19937_64 random(1);
  const auto number = [&] {
    const auto bits = static_cast<std::int64_t>(random());
    return static_cast<Bits>(bits >> (random() % 64));
  };
  for (int i = 0; i < 2000; ++i) {
    const Bits a = number();
    const Bits b = number();
    INFO(a, " and ", b);
    check(a, b);
  }
}

TEST_CASE("integer arithmetic wraps, saturates and widens") {
  check_examples({
      {"add.u16 h, h, h", {0xaa4, 0xcdf5}, {0xd899}},
      {"add.sat.s32 r, r, r", {0x7fffffff, 1}, {0x7fffffff}},
      {"sub.sat.s32 r, r, r", {0x80000000, 1}, {0x80000000}},
      {"add.s16x2 r, r, r", {0xffffffff, 1}, {0xffff0000}},
      {"abs.s32 r, r", {0x80000000}, {0x80000000}},
      {"neg.s64 l, l", {0x56da885e9d68d070}, {0xa92577a162972f90}},
      {"mul.hi.s64 l, l, l", {0xea308d365e7bccf2, 0x79b3ae6167de76ee}, {0xf5a1a3d623339f0a}},
      {"mul.hi.u64 l, l, l", {0xea308d365e7bccf2, 0x79b3ae6167de76ee}, {0x6f5552378b1215f8}},
      {"mul.hi.s16 h, h, h", {0xaa4, 0xcdf5}, {0xfdeb}},
      {"mul.wide.s32 l, r, r", {0xd62ac03f, 0x7a12fea2}, {0xec0d45037c3a29de}},
      {"mad.wide.u16 r, h, h, r", {0x76f0, 0xf742, 0xdd27e580}, {0x50081f60}},
      {"mad.lo.s64 l, l, l, l", {0xd570b48746e3d0f7, 0xde46e54ed55651e8, 0x77446695ba1478ac}, {0x7ad4ca43c3a1ff84}},
      {"mad.hi.sat.s32 r, r, r, r", {0x7fffffff, 0x7fffffff, 0x7fffffff}, {0x7fffffff}},
      {"mul24.lo.s32 r, r, r", {0xd62ac03f, 0x7a12fea2}, {0xa3a29de}},
      {"mul24.hi.u32 r, r, r", {0xd62ac03f, 0x7a12fea2}, {0x32c0a3a}},
      {"mad24.hi.s32 r, r, r, r", {0x87fb1bd6, 0x8ad6fa80, 0x10dbda30}, {0x11a47fd0}},
      {"mad24.hi.sat.s32 r, r, r, r", {0x7fffffff, 0x7fffffff, 0x80000000}, {0x80000000}},
      {"sad.s32 r, r, r, r", {0x80000000, 0x7fffffff, 1}, {0}},
      {"min.u64 l, l, l", {0xea308d365e7bccf2, 0x79b3ae6167de76ee}, {0x79b3ae6167de76ee}},
      {"max.s16 h, h, h", {0xaa4, 0xcdf5}, {0xaa4}},
      {"min.relu.s32 r, r, r", {0xffffffff, 1}, {0}},
      {"max.relu.s16x2 r, r, r", {0xd62ac03f, 0x7a12fea2}, {0x7a120000}},
      {"dp4a.s32.u32 r, r, r, r", {0x87fb1bd6, 0x8ad6fa80, 0x10dbda30}, {0x10db9a26}},
      {"dp2a.hi.u32.s32 r, r, r, r", {0x87fb1bd6, 0x8ad6fa80, 0x10dbda30}, {0x10989b62}},
      {"dp2a.lo.s32.s32 r, r, r, r", {0x87fb1bd6, 0x8ad6fa80, 0x10dbda30}, {0x10d0bf4e}},
  });
}

TEST_CASE("division is defined for every divisor") {
  check_examples({
      {"div.u32 r, r, r", {1, 0}, {0xffffffff}},
      {"div.s16 h, h, h", {0x8000, 0}, {0xffff}},
      {"rem.u64 l, l, l", {2, 0}, {0xffffffffffffffff}},
      {"rem.s32 r, r, r", {1, 0}, {0xffffffff}},
      {"div.s32 r, r, r", {0x80000000, 0xffffffff}, {0x80000000}},
      {"rem.s64 l, l, l", {0x8000000000000000, 0xffffffffffffffff}, {0}},
      {"div.s64 l, l, l", {0x7fffffffffffffff, 0xff}, {0x80808080808080}},
      {"rem.s32 r, r, r", {0x808c8565, 0x3ed3147}, {0xfe32ae45}},
  });
}

TEST_CASE("the carry flag is a last source and a last result, and is set by a subtraction that does not borrow") {
  check_examples({
      {"add.cc.u32 r, r, r", {0xffffffff, 1}, {0, 1}},
      {"addc.u64 l, l, l", {1, 1, 1}, {3}},
      {"addc.cc.u64 l, l, l", {0xffffffffffffffff, 0, 1}, {0, 1}},
      {"sub.cc.u32 r, r, r", {0, 1}, {0xffffffff, 0}},
      {"sub.cc.u32 r, r, r", {1, 1}, {0, 1}},
      {"subc.cc.s32 r, r, r", {1, 1, 0}, {0xffffffff, 0}},
      {"subc.u64 l, l, l", {2, 1, 1}, {1}},
      {"mad.lo.cc.u32 r, r, r, r", {0xffffffff, 0xffffffff, 0xffffffff}, {0, 1}},
      {"madc.hi.cc.u32 r, r, r, r", {0xffffffff, 0xffffffff, 1, 1}, {0, 1}},
      {"madc.hi.s64 l, l, l, l", {0xcf11dd228afb65e1, 0x2c2c7bf9cd225db6, 0xa153233fb4f4196f, 0}, {0x98e1b4a17d319e11}},
  });
}

TEST_CASE("logic and shifts take any amount") {
  check_examples({
      {"and.b64 l, l, l", {0xea308d365e7bccf2, 0x79b3ae6167de76ee}, {0x68308c20465a44e2}},
      {"or.pred p, p, p", {0, 1}, {1}},
      {"xor.b16 h, h, h", {0xaa4, 0xcdf5}, {0xc751}},
      {"not.pred p, p", {1}, {0}},
      {"not.b32 r, r", {0x325c300}, {0xfcda3cff}},
      {"cnot.b32 r, r", {0}, {1}},
      {"lop3.b32 r, r, r, r, 232", {0x87fb1bd6, 0x8ad6fa80, 0x10dbda30, 0xe8}, {0x82dbda90}},
      {"lop3.b32 r, r, r, r, 27", {0x87fb1bd6, 0x8ad6fa80, 0x10dbda30, 0x1b}, {0x7520c56f}},
      {"lop3.and.b32 r|p, r, r, r, 150, p", {0x80808080, 0x82157465, 0xf2bb421e, 0x96, 1}, {0xf02eb6fb, 1}},
      {"lop3.or.b32 r|p, r, r, r, 64, p", {0, 0, 0, 0x40, 0}, {0, 0}},
      {"shl.b32 r, r, r", {0xffffffff, 0x20}, {0}},
      {"shl.b64 l, l, r", {1, 0x3f}, {0x8000000000000000}},
      {"shr.s32 r, r, r", {0x80000000, 0x100}, {0xffffffff}},
      {"shr.u64 l, l, r", {0xffffffffffffffff, 0x40}, {0}},
      {"shr.s16 h, h, r", {0x8000, 8}, {0xff80}},
      {"shf.l.clamp.b32 r, r, r, r", {1, 0x80000000, 0x21}, {1}},
      {"shf.l.wrap.b32 r, r, r, r", {0x80000000, 1, 0x21}, {3}},
      {"shf.r.wrap.b32 r, r, r, r", {1, 0xffffffff, 0x1f}, {0xfffffffe}},
  });
}

TEST_CASE("bit fields are cut at the edge of the word") {
  check_examples({
      {"bfe.s32 r, r, r, r", {0x80000000, 0x1f, 8}, {0xffffffff}},
      {"bfe.u32 r, r, r, r", {0x25ddad2b, 0x101, 5}, {0x15}},
      {"bfe.u64 l, l, r, r", {0x65d54153a4f25ece, 0x101, 6}, {0}},
      {"bfe.s64 l, l, r, r", {0xffffffffffffffff, 8, 0}, {0}},
      {"bfi.b32 r, r, r, r, r", {0xffffffff, 0, 0x1f, 0x1f}, {0x80000000}},
      {"bfi.b64 l, l, l, r, r", {0x5d31152fb0eef48a, 0xba4119e030ea4e80, 0x1b, 0x1f}, {0xb98777a450ea4e80}},
      {"bmsk.clamp.b32 r, r, r", {8, 0x21}, {0xffffff00}},
      {"bmsk.wrap.b32 r, r, r", {8, 0x21}, {0x100}},
      {"szext.wrap.s32 r, r, r", {0x80, 8}, {0xffffff80}},
      {"szext.clamp.u32 r, r, r", {0xffffffff, 0x21}, {0xffffffff}},
      {"szext.wrap.u32 r, r, r", {0xffffffff, 0x20}, {0}},
      {"popc.b64 r, l", {0xffffffffda4819ab}, {0x2f}},
      {"clz.b32 r, r", {0}, {0x20}},
      {"clz.b64 r, l", {1}, {0x3f}},
      {"brev.b32 r, r", {0x325c300}, {0xc3a4c0}},
      {"brev.b64 l, l", {0x56da885e9d68d070}, {0xe0b16b97a115b6a}},
      {"bfind.s32 r, r", {0xffffffff}, {0xffffffff}},
      {"bfind.s64 r, l", {0xffffffffffffff7f}, {7}},
      {"bfind.shiftamt.u32 r, r", {0x100}, {0x17}},
      {"fns.b32 r, r, r, r", {0x80808080, 0, 2}, {0xf}},
      {"fns.b32 r, r, r, r", {0x80808080, 0x1f, 0xfffffffe}, {0x17}},
      {"fns.b32 r, r, r, r", {0x80808080, 1, 0}, {0xffffffff}},
      {"fns.b32 r, r, r, r", {0x80808080, 0xf, 0}, {0xf}},
  });
}

TEST_CASE("bytes are permuted, packed and unpacked") {
  check_examples({
      {"prmt.b32 r, r, r, r", {0x87fb1bd6, 0x8ad6fa80, 0x10dbda30}, {0xffff87d6}},
      {"prmt.b32.f4e r, r, r, r", {0x32c44ab5, 0x90f5e470, 0xb34f7ef5}, {0x7032c44a}},
      {"prmt.b32.b4e r, r, r, r", {0x87fb1bd6, 0x8ad6fa80, 0x10dbda30}, {0xfad68ad6}},
      {"prmt.b32.rc8 r, r, r, r", {0x87fb1bd6, 0x8ad6fa80, 0x10dbda30}, {0xd6d6d6d6}},
      {"prmt.b32.ecl r, r, r, r", {0x32c44ab5, 0x90f5e470, 0xb34f7ef5}, {0x32c44a4a}},
      {"prmt.b32.ecr r, r, r, r", {0x87fb1bd6, 0x8ad6fa80, 0x10dbda30}, {0xd6d6d6d6}},
      {"prmt.b32.rc16 r, r, r, r", {0x87fb1bd6, 0x8ad6fa80, 0x10dbda30}, {0x1bd61bd6}},
      {"mov.b64 l, {r, r}", {0x2beef2a6, 0x5a42a157}, {0x5a42a1572beef2a6}},
      {"mov.b64 l, {h, h, h, h}", {0x5b1a, 0xa3f0, 0xf109, 0x4b24}, {0x4b24f109a3f05b1a}},
      {"mov.b32 {h, h}, r", {0x325c300}, {0xc300, 0x325}},
      {"cvt.pack.sat.s16.s32 r, r, r", {0x80000000, 0x7f}, {0x8000007f}},
      {"cvt.pack.sat.u4.s32.b32 r, r, r, r", {1, 0x80, 0xffffffff}, {0xffffff1f}},
  });
}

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

TEST_CASE("scalar video instructions follow the assembler") {
  check_examples({
      {"vadd.s32.s32.s32.sat r, r, r", {0x7fffffff, 1}, {0x7fffffff}},
      {"vadd.u32.u32.u32.sat r, r, r", {0xffffffff, 1}, {0}},
      {"vsub.s32.s32.s32.sat r.h0, r, r, r", {0, 1, 0}, {0x7fff}},
      {"vadd.u32.u32.u32 r.h1, r, r, r", {0xae34dbcf, 0xd6562a70, 0x1030ce72}, {0x848bce72}},
      {"vsub.s32.s32.u32 r.b2, r.b2, r.b0, r", {0xae34dbcf, 0xd6562a70, 0x1030ce72}, {0x10c4ce72}},
      {"vabsdiff.u32.s32.u32.add r, r.b2, r.b0, r", {0xae34dbcf, 0xd6562a70, 0x1030ce72}, {0x1030ceae}},
      {"vmin.s32.u32.s32.max r, r, r, r", {0xae34dbcf, 0xd6562a70, 0x1030ce72}, {0x1030ce72}},
      {"vmax.u32.u32.u32.min r, r, r, r", {0xae34dbcf, 0xd6562a70, 0x1030ce72}, {0x1030ce72}},
      {"vshl.u32.u32.u32.sat.wrap r, r, r", {0xffffffff, 1}, {0xffffffff}},
      {"vshr.s32.s32.u32.clamp r, r, r", {0x80000000, 0xffffffff}, {0xffffffff}},
      {"vset.s32.u32.lt.add r, r, r, r", {0xffffffff, 0, 1}, {2}},
      {"vmad.s32.s32.s32 r, -r, r, r", {0xae34dbcf, 0xd6562a70, 0x1030ce72}, {0x4b76ade2}},
      {"vmad.u32.u32.u32.po.shr7 r, r.h0, r.b1, r", {0xae34dbcf, 0xd6562a70, 0x1030ce72}, {0x20a9bc}},
      {"vmad.s32.s32.u32.sat.shr15 r, r, r, -r", {0x11012121, 0x9d183f38, 0x111f0120}, {0x80000000}},
  });
}

TEST_CASE("SIMD video instructions select, mask and accumulate lanes") {
  check_examples({
      {"vadd4.u32.u32.u32.sat r, r, r, r", {0xae34dbcf, 0xd6562a70, 0x1030ce72}, {0xff8affff}},
      {"vsub2.s32.s32.s32.sat r, r, r, r", {0xae34dbcf, 0xd6562a70, 0x1030ce72}, {0xd7deb15f}},
      {"vavrg4.s32.s32.s32 r, r, r, r", {0xae34dbcf, 0xd6562a70, 0x1030ce72}, {0xc2450320}},
      {"vavrg2.u32.u32.u32 r.h0, r.h20, r.h13, r", {0xae34dbcf, 0xd6562a70, 0x1030ce72}, {0x1030d913}},
      {"vabsdiff4.u32.u32.u32.add r, r, r, r", {0xae34dbcf, 0xd6562a70, 0x1030ce72}, {0x1030cfcc}},
      {"vmin4.s32.s32.u32 r.b21, r.b5606, r.b1272, r", {0xae34dbcf, 0xd6562a70, 0x1030ce72}, {0x1034cf72}},
      {"vmax2.u32.s32.u32.add r.h0, r.h23, r.h20, r", {0xae34dbcf, 0xd6562a70, 0x1030ce72}, {0x1031aa41}},
      {"vset4.u32.s32.ge r.b2, r.b6723, r.b0267, r", {0xae34dbcf, 0xd6562a70, 0x1030ce72}, {0x1001ce72}},
      {"vset2.s32.s32.lt.add r, r, r, r", {0xae34dbcf, 0xd6562a70, 0x1030ce72}, {0x1030ce74}},
  });
}

TEST_CASE("atomics depend on the memory that they update") {
  check_atomics({
      {"atom.global.add.u32 r, [l], r", {0xffffffff, 2}, {1}},
      {"atom.global.min.s32 r, [l], r", {1, 0xffffffff}, {0xffffffff}},
      {"atom.shared.max.u64 l, [l], l", {1, 0xffffffffffffffff}, {0xffffffffffffffff}},
      {"atom.global.inc.u32 r, [l], r", {1, 2}, {2}},
      {"atom.global.inc.u32 r, [l], r", {2, 2}, {0}},
      {"atom.global.dec.u32 r, [l], r", {0, 2}, {2}},
      {"atom.global.dec.u32 r, [l], r", {0x80, 2}, {2}},
      {"atom.global.dec.u32 r, [l], r", {2, 2}, {1}},
      {"atom.global.and.b32 r, [l], r", {0xd62ac03f, 0x7a12fea2}, {0x5202c022}},
      {"atom.global.or.b64 l, [l], l", {0x11c92da7737a997f, 0x6a679340d4e7de5}, {0x17ef7db77f7efdff}},
      {"atom.global.xor.b32 r, [l], r", {0xd62ac03f, 0x7a12fea2}, {0xac383e9d}},
      {"atom.global.exch.b32 r, [l], r", {1, 2}, {2}},
      {"atom.global.cas.b16 h, [l], h, h", {1, 1, 0x8000}, {0x8000}},
      {"atom.global.cas.b16 h, [l], h, h", {0, 1, 0x8000}, {0}},
      {"atom.global.add.f32 r, [l], r", {1, 1}, {0}},
      {"atom.shared.add.f32 r, [l], r", {1, 1}, {2}},
      {"atom.global.add.noftz.f16 h, [l], h", {1, 1}, {2}},
      {"atom.global.add.noftz.bf16x2 r, [l], r", {0xbfcb8157, 0xbfd94e40}, {0xc0524e40}},
      {"red.global.min.noftz.v2.f16 [l], {h, h}", {0x7e01, 0x3c00}, {0x3c00}},
      {"atom.global.add.f64 l, [l], l", {0, 0x7ff0000000000004}, {0x7ff0000000000004}},
      {"atom.shared.add.f64 l, [l], l", {0, 0x7ff0000000000004}, {0x7ff8000000000004}},
  });
}

TEST_CASE("moves of 128 bits, of vectors and to a sink keep the pieces in order") {
  check_examples({
      {"mov.b128 q, {l, l}", {1, 2}, {1, 2}},
      {"mov.b128 {l, l}, q", {1, 2}, {1, 2}},
      {"mov.b128 q, {r, r, r, r}", {1, 2, 3, 4}, {0x200000001, 0x400000003}},
      {"mov.b128 {r, r, r, r}, q", {0x200000001, 0x400000003}, {1, 2, 3, 4}},
      {"mov.b64 {_, r}, l", {0x200000001}, {1, 2}},
      {"mov.b64 {h, h, h, h}, l", {0x4000300020001}, {1, 2, 3, 4}},
  });
}

TEST_CASE("instructions that involve memory, control or other threads have no lane function") {
  for (const std::string statement : {"ld.global.u32 r, [l]", "atom.global.add.f32 r, [l], r", "cvta.global.u64 l, l",
                                      "shfl.sync.up.b32 r, r, r, r, r", "redux.sync.add.s32 r, r, r", "ret"}) {
    CHECK_MESSAGE((ops::lane_function(instruction_of(statement)) == nullptr), statement);
  }
}

TEST_CASE("a quotient and a remainder make up the dividend") {
  for (const std::string type : {".s64", ".u64"}) {
    const Statement quotient("div" + type + " l, l, l");
    const Statement remainder("rem" + type + " l, l, l");
    for_random_pairs([&](Bits a, Bits b) { CHECK((b == 0 || quotient(a, b) * b + remainder(a, b) == a)); });
  }
}

TEST_CASE("carry chains add and subtract 64 bits in halves") {
  const Statement add_low("add.cc.u32 r, r, r");
  const Statement add_high("addc.u32 r, r, r");
  const Statement subtract_low("sub.cc.u32 r, r, r");
  const Statement subtract_high("subc.u32 r, r, r");
  for_random_pairs([&](Bits a, Bits b) {
    const auto chain = [&](const Statement& first, const Statement& second) {
      const Values low = first.results({a & 0xffffffff, b & 0xffffffff});
      return (second(a >> 32, b >> 32, low[1]) << 32) | low[0];
    };
    CHECK(chain(add_low, add_high) == a + b);
    CHECK(chain(subtract_low, subtract_high) == a - b);
  });
}

TEST_CASE("a field that is inserted can be extracted, and bits that are reversed twice return") {
  const Statement insert("bfi.b64 l, l, l, r, r");
  const Statement extract("bfe.u64 l, l, r, r");
  const Statement reverse("brev.b64 l, l");
  for_random_pairs([&](Bits a, Bits b) {
    const Bits position = b % 64;
    const Bits length = (b >> 6) % (65 - position);
    CHECK(extract(insert(a, b, position, length), position, length) == (a & ops::low_bits(length)));
    CHECK(insert(extract(b, position, length), b, position, length) == b);
    CHECK(reverse(reverse(a)) == a);
    CHECK(std::countl_zero(reverse(a)) == std::countr_zero(a));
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
