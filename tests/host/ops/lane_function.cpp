// One-thread instructions on integers and bits, against values that a Hopper GPU gave and properties that must hold.
#include <bit>
#include <cstdint>
#include <initializer_list>

#include <gpux/host/ops/atomic.hpp>

#include "statement.hpp"

namespace gpux::test::statement {
namespace {

/// The sources are the old value, the operand and any replacement; the result is the new value.
void check_atomics(std::initializer_list<Example> examples) {
  for (const auto& [statement, sources, results] : examples) {
    const ptx::Instruction instruction = instruction_of(statement);
    const Bits updated = ops::atomic_update(instruction, instruction.space, sources[0], sources[1], sources.back());
    CHECK_MESSAGE(updated == results[0], statement);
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

}  // namespace
}  // namespace gpux::test::statement
