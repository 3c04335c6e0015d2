#include "forms.hpp"

#include "text.hpp"

namespace difftest {
namespace {

using enum Family;

constexpr const char* integer = "(T:u16|s16|u32|s32|u64|s64)";
constexpr const char* wide_integer = "(T:u32|s32|u64|s64)";
constexpr const char* narrow_integer = "(T:u32|s32)";
constexpr const char* sign = "(.u32|.s32)";
constexpr const char* rounding = "(.rn|.rz|.rm|.rp)";
constexpr const char* to_integer = "(.rni|.rzi|.rmi|.rpi)";
constexpr const char* float_order = "(eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan)";
constexpr const char* integer_order = "(eq|ne|lt|le|gt|ge)";
constexpr const char* unary = " >T, <T";
constexpr const char* binary = " >T, <T, <T";
constexpr const char* ternary = " >T, <T, <T, <T";

class Table {
 public:
  template <class... Parts>
  void add(Family family, const Parts&... parts) {
    forms.push_back({family, join(parts...)});
  }

  std::vector<Form> forms;
};

void add_integer_forms(Table& t) {
  t.add(plain, "(add|sub|min|max|mul.lo|mul.hi).", integer, binary);
  t.add(registers, "(div|rem).", integer, binary);
  t.add(plain, "(div|rem).", integer, " >T, <T, (1|2|3|7|16|641|32767)");
  t.add(plain, "(mad.lo|mad.hi|sad).", integer, ternary);
  t.add(plain, "(abs|neg).(T:s16|s32|s64)", unary);
  t.add(plain, "(add.sat|sub.sat|min.relu|max.relu).(T:s32)", binary);
  t.add(registers, "(add|min|max).(T:u16x2|s16x2)", binary);
  t.add(registers, "(min|max).relu.(T:s16x2)", binary);
  t.add(plain, "mul.wide.(T:u16|s16|u32|s32) >W, <T, <T");
  t.add(plain, "mad.wide.(T:u16|s16|u32|s32) >W, <T, <T, <W");
  t.add(plain, "mul24.(lo|hi).", narrow_integer, binary);
  t.add(plain, "mad24.(lo|hi).", narrow_integer, ternary);
  t.add(plain, "(mad|mad24).hi.sat.(T:s32)", ternary);
  t.add(plain, "(dp4a|dp2a.lo|dp2a.hi)", sign, ".", narrow_integer, ternary);
  t.add(plain, "add.cc.", wide_integer, binary, "; addc.cc.T", binary, "; addc.T", binary);
  t.add(plain, "sub.cc.", wide_integer, binary, "; subc.cc.T", binary, "; subc.T", binary);
  t.add(plain, "mad.(lo|hi).cc.", wide_integer, ternary, "; madc.(lo|hi).cc.T", ternary, "; madc.(lo|hi).T", ternary);
}

void add_bit_forms(Table& t) {
  t.add(plain, "(and|or|xor).(T:pred|b16|b32|b64)", binary);
  t.add(plain, "(not|mov).(T:pred|b16|b32|b64)", unary);
  t.add(plain, "cnot.(T:b16|b32|b64)", unary);
  t.add(plain, "lop3.(T:b32)", ternary, ", (0x01|0x1E|0x80|0x96|0xCA|0xE8|0xFE|0x6D)");
  t.add(registers, "lop3.(and|or).(T:b32) >T|>pred, <T, <T, <T, (0x80|0x02), <pred");
  t.add(plain, "shl.(T:b16|b32|b64) >T, <T, <count");
  t.add(plain, "shr.(T:b16|b32|b64|u16|s16|u32|s32|u64|s64) >T, <T, <count");
  t.add(plain, "shf.(l|r).(clamp|wrap).b32 >b32, <b32, <b32, <count");
  t.add(plain, "(popc|clz).(T:b32|b64) >u32, <T");
  t.add(plain, "brev.(T:b32|b64)", unary);
  t.add(plain, "bfind(|.shiftamt).", wide_integer, " >u32, <T");
  t.add(registers, "bfe.", wide_integer, " >T, <T, <count, <count");
  t.add(plain, "bfi.(T:b32|b64) >T, <T, <T, <count, <count");
  // The assembler makes -1 of `bfe.s32` from a known position above 31.
  t.add(plain, "bfe.", wide_integer, " >T, <T, (0|5|24|31), (0|1|8|32)");
  t.add(plain, "bmsk.(clamp|wrap).b32 >b32, <count, <count");
  t.add(plain, "szext.(clamp|wrap).", narrow_integer, " >T, <T, <count");
  t.add(plain, "prmt.(T:b32)(|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16)", ternary);
  t.add(plain, "and.b32 %t, <count, 31; shr.s32 %u, <s32, 28; fns.b32 >b32, <b32, %t, %u");
  t.add(registers, "mov.b32 >(b32|f32|f16x2|bf16x2), <(b32|f32|f16x2|bf16x2|index)");
  t.add(registers, "mov.b64 >(b64|f64), <(b64|f64|index64)");
  t.add(registers, "mov.(T:b32) >T, {<(b16|f16|bf16)*2}; mov.b32 {>(b16|f16|bf16)*2}, <T");
  t.add(registers, "mov.(T:b64) >T, {<(b32*2|b16*4)}; mov.b64 {>(b32*2|b16*4)}, <T");
}

void add_float_forms(Table& t) {
  t.add(plain, "(add|sub|mul)", rounding, "(|.ftz)(|.sat).(T:f32)", binary);
  t.add(plain, "(add|sub|mul|div)", rounding, ".(T:f64)", binary);
  t.add(plain, "(fma|mad)", rounding, "(|.ftz)(|.sat).(T:f32)", ternary);
  t.add(plain, "(fma|mad)", rounding, ".(T:f64)", ternary);
  t.add(plain, "div", rounding, "(|.ftz).(T:f32)", binary);
  t.add(plain, "(sqrt|rcp)", rounding, "(|.ftz).(T:f32)", unary);
  t.add(plain, "(sqrt|rcp)", rounding, ".(T:f64)", unary);
  t.add(plain, "rcp", rounding, ".ftz.(T:f64)", unary);
  t.add(registers, "(add|sub|mul).rn(|.ftz)(|.sat).(T:f16|f16x2)", binary);
  t.add(registers, "(add|sub|mul).rn.(T:bf16|bf16x2)", binary);
  t.add(registers, "fma.rn(|.ftz)(|.sat|.relu).(T:f16|f16x2)", ternary);
  t.add(registers, "fma.rn(|.relu).(T:bf16|bf16x2)", ternary);
  t.add(registers, "fma.rn.oob(|.relu).(T:f16|f16x2|bf16|bf16x2)", ternary);
  t.add(alone, "(add|sub|mul).(T:f16|f16x2|bf16|bf16x2|f32|f64)", binary);
  t.add(plain, "(abs|neg)(|.ftz).(T:f32|f16|f16x2)", unary);
  t.add(plain, "(abs|neg).(T:f64|bf16|bf16x2)", unary);
  t.add(plain, "(min|max)(|.ftz)(|.NaN)(|.xorsign.abs).(T:f32|f16|f16x2)", binary);
  t.add(plain, "(min|max)(|.NaN)(|.xorsign.abs).(T:bf16|bf16x2)", binary);
  t.add(plain, "(min|max).(T:f64)", binary);
  t.add(plain, "copysign.(T:f32|f64)", binary);
  t.add(plain, "testp.(finite|infinite|number|notanumber|normal|subnormal).(T:f32|f64) >pred, <T");
}

void add_comparison_forms(Table& t) {
  t.add(plain, "setp.", integer_order, ".", integer, " >pred, <T, <T");
  t.add(plain, "setp.(lo|ls|hi|hs).(T:u16|u32|u64) >pred|>pred, <T, <T");
  t.add(plain, "setp.(eq|ne)(.and|.or|.xor).(T:b16|b32|b64) >pred|>pred, <T, <T, (|!)<pred");
  t.add(plain, "setp.(lt|ge)(.and|.or|.xor).(T:s16|u32|s64|f64|bf16) >pred, <T, <T, (|!)<pred");
  t.add(plain, "setp.", float_order, ".(T:f16|bf16|f32|f64) >pred, <T, <T");
  t.add(plain, "setp.", float_order, "(.and|.or|.xor).ftz.(T:f16|f32) >pred, <T, <T, (|!)<pred");
  t.add(plain, "setp.", float_order, ".(T:f16x2|bf16x2) >pred|>pred, <T, <T");
  t.add(plain, "set.", integer_order, ".(U:u32|s32|f32).", integer, " >U, <T, <T");
  t.add(plain, "set.(eq|ne)(.and|.or|.xor).(U:s32|f32).(T:b16|b32|b64) >U, <T, <T, (|!)<pred");
  t.add(plain, "set.", float_order, ".(U:u32|s32|f32).(T:f32|f64) >U, <T, <T");
  // The optimiser makes +0 of a following `neg` of these two.
  t.add(alone, "set.", integer_order, ".(U:f16|bf16).", integer, " >U, <T, <T");
  t.add(alone, "set.", float_order, ".(U:f16|bf16).(T:f32|f64) >U, <T, <T");
  t.add(plain, "set.", float_order, "(.and|.or|.xor).ftz.(U:u32|f32).(T:f32) >U, <T, <T, (|!)<pred");
  t.add(plain, "set.", float_order, ".(U:u16|s16|u32|s32).(T:f16|bf16) >U, <T, <T");
  t.add(plain, "set.", float_order, "(|.ftz).(T:f16x2).T", binary);
  // The assembler widens this result without clearing the upper half of its register, unless it passes through memory.
  t.add(plain, "set.", float_order, "(|.ftz).f16.f16 %w, <f16, <f16; st.volatile.shared.b16 [%shared], %w; ",
        "ld.volatile.shared.b16 >f16, [%shared]");
  t.add(plain, "set.", float_order, ".(U:u32|s32).(T:f16x2|bf16x2) >U, <T, <T");
  t.add(plain, "set.", float_order, ".(T:bf16x2).T", binary);
  t.add(plain, "selp.(T:b16|u32|s64|f32|f64)", binary, ", <pred");
  t.add(plain, "slct.(T:b16|u32|s64|f32|f64).(U:s32|f32)", binary, ", <U");
  t.add(plain, "slct.ftz.(T:b32).f32", binary, ", <f32");
}

void add_conversion_forms(Table& t) {
  constexpr const char* operands = " >T, <U";
  constexpr const char* to_any_integer = ".(T:u8|s8|u16|s16|u32|s32|u64|s64)";
  constexpr const char* from_any_integer = ".(U:u8|s8|u16|s16|u32|s32|u64|s64)";
  t.add(registers, "cvt", to_any_integer, from_any_integer, operands);
  t.add(registers, "cvt.(u8|s8|u16|s16)", from_any_integer, " >b32, <U");
  t.add(registers, "cvt.(T:u32|s64).(u8|s8|u16|s16) >T, <b32");
  t.add(registers, "cvt.sat.(T:u8|s8).(U:u16|s16|u32|s32|u64|s64)", operands);
  t.add(registers, "cvt.sat.(T:u16|s16).(U:u32|s32|u64|s64)", operands);
  t.add(registers, "cvt.sat.(T:u32|s32).(U:u64|s64)", operands);
  t.add(registers, "cvt.sat.(T:u64).(U:s8|s16|s32|s64)", operands);
  t.add(registers, "cvt.sat.(T:s32).(U:u32)", operands, "; cvt.sat.U.T >U, <T; cvt.sat.s64.u64 >s64, <u64");
  t.add(registers, "cvt.pack.sat.(u16|s16).s32 >b32, <s32, <s32");
  t.add(registers, "cvt.pack.sat.(u8|s8|u4|s4|u2|s2).s32.b32 >b32, <s32, <s32, <b32");
  t.add(registers, "cvt", to_integer, "(|.sat)", to_any_integer, ".(U:f16|f32|f64)", operands);
  t.add(registers, "cvt", to_integer, ".ftz", to_any_integer, ".(U:f32)", operands);
  t.add(registers, "cvt", to_integer, ".", integer, ".(U:bf16)", operands);
  t.add(registers, "cvt", rounding, "(|.sat).(T:f16|f32|f64)", from_any_integer, operands);
  t.add(registers, "cvt", rounding, ".(T:bf16).(U:u16|s16|u32|s32|u64|s64)", operands);
  t.add(registers, "cvt", to_integer, "(|.sat).(T:f16|f32|f64).T", unary);
  t.add(registers, "cvt", to_integer, ".(T:bf16).T", unary);
  t.add(registers, "cvt(.rni.ftz|.rzi.ftz|.rmi.ftz|.rpi.ftz|.ftz|.sat|.ftz.sat).(T:f32).T", unary);
  t.add(registers, "cvt.sat.(T:f16|f64).T", unary);
  t.add(registers, "cvt(|.sat).(T:f32|f64).(U:f16)", operands);
  t.add(registers, "cvt.(T:f32|f64).(U:bf16)", operands);
  t.add(registers, "cvt.ftz.f32.bf16 >f32, <bf16; cvt", rounding, ".ftz.bf16.f32 >bf16, <f32");
  t.add(registers, "cvt(|.ftz)(|.sat).(T:f64).(U:f32)", operands);
  t.add(registers, "cvt", rounding, "(|.ftz)(|.sat).f32.f64 >f32, <f64");
  t.add(registers, "cvt", rounding, "(|.ftz)(|.sat).f16.f32 >f16, <f32");
  t.add(registers, "cvt", rounding, "(|.sat).f16.f64 >f16, <f64");
  t.add(registers, "cvt", rounding, ".(T:bf16).(U:f16|f32|f64)", operands);
  t.add(registers, "cvt", rounding, ".(T:f16).(U:bf16)", operands);
  t.add(registers, "cvt(.rn|.rz)(|.relu)(|.satfinite).(T:f16|bf16).f32 >T, <f32");
  t.add(registers, "cvt(.rn|.rz)(|.relu)(|.satfinite).(T:f16x2|bf16x2).f32 >T, <f32, <f32");
  t.add(registers, "cvt(.rna|.rna.satfinite|.rn|.rz|.rn.relu|.rz.relu).tf32.f32 >f32, <f32");
  t.add(registers, "cvt.rn.satfinite(|.relu).(T:e4m3x2|e5m2x2).f32 >T, <f32, <f32");
  t.add(registers, "cvt.rn.satfinite(|.relu).(T:e4m3x2|e5m2x2).f16x2 >T, <f16x2");
  t.add(registers, "cvt.rn(|.relu).f16x2.(T:e4m3x2|e5m2x2) >f16x2, <T");
}

void add_video_forms(Table& t) {
  const std::string signs = join(sign, sign, sign);
  constexpr const char* part = "<b32(|.b0|.b3|.h0|.h1)";
  const std::string parts = join(", ", part, ", ", part);
  const std::string shift_parts = join(", ", part, ", <count(|.b0|.h0)");
  constexpr const char* merge = " >b32(.b0|.b2|.h0|.h1)";
  const std::string scalar = join("(vadd|vsub|vabsdiff|vmin|vmax)", signs, "(|.sat)");
  const std::string shift = join("(vshl|vshr)", sign, sign, ".u32(|.sat)(.clamp|.wrap)");
  const std::string compare = join(sign, sign, ".", integer_order);
  for (const auto& [name, sources] : {std::pair{scalar, parts}, {shift, shift_parts}, {"vset" + compare, parts}}) {
    t.add(registers, name, " >b32", sources);
    t.add(registers, name, "(.add|.min|.max) >b32", sources, ", <b32");
    t.add(registers, name, merge, sources, ", <b32");
  }
  t.add(registers, "vmad", signs, "(|.po)(|.sat)(|.shr7|.shr15) >b32", parts, ", <b32");
  t.add(registers, "vmad", signs, "(|.sat)(|.shr7|.shr15) >b32, -", part, ", (|-)", part, ", <b32");
  t.add(registers, "vmad", signs, "(|.sat)(|.shr7|.shr15) >b32", parts, ", -<b32");

  constexpr const char* halves = " >b32(|.h0|.h1), <b32(|.h01|.h32|.h20), <b32(|.h23|.h11), <b32";
  constexpr const char* bytes = " >b32(|.b0|.b31|.b210), <b32(|.b0123|.b7250), <b32(|.b4567|.b1166), <b32";
  t.add(registers, "(vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2)", signs, "(|.sat|.add)", halves);
  t.add(registers, "(vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4)", signs, "(|.sat|.add)", bytes);
  t.add(registers, "vset2", compare, "(|.add)", halves);
  t.add(registers, "vset4", compare, "(|.add)", bytes);
}

void add_memory_forms(Table& t) {
  constexpr const char* space = "(S:global|shared|local)";
  constexpr const char* narrow = "(T:u8|s8|u16|s16|u32|s32|b64|f32|f64)";
  t.add(memory, "st.", space, ".", narrow, " [%S+8], <T; ld.S.(u8|s8|u16|s16|u32|s32) >b64, [%S+8]");
  t.add(memory, "st.", space, ".v2.(T:b16|b32|b64) [%S+(0|16)], {<T*2}; ld.S.v4.(U:u8|s8|s16|f32) {>U*4}, [%S]");
  t.add(memory, "st(|.volatile).v4.(T:b8|b16|b32) [%generic+16], {<T*4}; ld.v2.(U:s8|u32|f64) {>U*2}, [%generic+16]");
  t.add(memory, "and.b64 %a, <b64, 24; add.u64 %a, %a, %S; st.", space, ".(T:b16|b32|b64) [%a], <T; ",
        "and.b64 %a, <index64, 24; add.u64 %a, %a, %S; ld.S.T >T, [%a]");

  constexpr const char* scope = "(|.relaxed.cta|.acq_rel.gpu)";
  const auto add_atomic = [&](const char* operations, const char* sources) {
    t.add(memory, "st.(S:global|shared).B [%S], <T; atom", scope, ".S.", operations, " >T, [%S], ", sources,
          "; ld.S.B >T, [%S]");
  };
  t.add(memory, "st.(S:global|shared).B [%S], <T; red.S.(add|min|max).(T:u32|s32|u64) [%S], <T; ld.S.B >T, [%S]");
  t.add(memory, "st.(S:global|shared).B [%S], <T; red.S.(and|or|xor).(T:b32|b64) [%S], <T; ld.S.B >T, [%S]");
  add_atomic("(add|min|max).(T:u32|s32|u64)", "<T");
  add_atomic("(min|max).(T:s64)", "<T");
  add_atomic("(inc|dec).(T:u32)", "<T");
  add_atomic("(and|or|xor|exch).(T:b32|b64)", "<T");
  add_atomic("cas.(T:b16|b32|b64)", "<T, <T");
  add_atomic("add.(T:f32|f64)", "<T");
  add_atomic("add.noftz.(T:f16|bf16|f16x2|bf16x2)", "<T");
  t.add(memory,
        "st.B [%generic_atomic], <T; red.add.(T:u32|u64|f32) [%generic_atomic], <T; ld.B >T, [%generic_atomic]");
  t.add(memory, "st.global.v4.b32 [%global], {<f32*4}; atom.global.add.v4.f32 {>f32*4}, [%global], {<f32*4}; ",
        "ld.global.v4.b32 {>f32*4}, [%global]");
  t.add(memory, "st.global.v2.B [%global], {<T*2}; red.global.(add|min|max).noftz.v2.(T:f16|bf16|f16x2|bf16x2) ",
        "[%global], {<T*2}; ld.global.v2.B {>T*2}, [%global]");
}

void add_warp_forms(Table& t) {
  t.add(members, "vote.sync.(all|any|uni).pred >pred, (|!)<pred, %members");
  t.add(members, "vote.sync.ballot.b32 >b32, (|!)<pred, %members");
  t.add(members, "and.(T:b32) %t, <T, (1|7|-1); match.any.sync.T >b32, %t, %members");
  t.add(members, "match.any.sync.b64 >b32, <b64, %members");
  t.add(members, "and.b32 %t, <b32, (0|1); match.all.sync.b32 >b32|>pred, %t, %members");
  t.add(members, "redux.sync.(add|min|max).", narrow_integer, " >T, <T, %members");
  t.add(members, "redux.sync.(and|or|xor).b32 >b32, <b32, %members");
  t.add(members, "elect.sync _|>pred, %members");
  t.add(whole_warp,
        "shfl.sync.(up|down|bfly|idx).b32 >b32|>pred, <b32, <count, (0|31|7|0x1800|0x181F|0x1C02|<b32), -1");
  t.add(whole_warp, "movmatrix.sync.aligned.m8n8.trans.b16 >b32, <b32");
  for (const int count : {1, 2, 4}) {
    const std::string shape = join(".sync.aligned.m8n8.x", count, "(|.trans).shared.b16 ");
    t.add(whole_warp, "st.shared.v4.b32 [%shared], {<b32*4}; bar.warp.sync -1; ldmatrix", shape, "{>b32*", count,
          "}, [%shared]; bar.warp.sync -1");
    t.add(whole_warp, "bar.warp.sync -1; stmatrix", shape, "[%shared], {<b32*", count,
          "}; bar.warp.sync -1; ld.shared.v4.b32 {>b32*4}, [%shared]");
  }
}

void add_matrix_forms(Table& t) {
  // The registers of D and C, of A and of B.
  const auto add_mma = [&](const char* shape, const char* types, const char* sum, const char* a, const char* b) {
    t.add(whole_warp, "mma.sync.aligned.", shape, types, " {>", sum, "}, {<", a, "}, {<", b, "}, {<", sum, "}");
  };
  constexpr const char* bytes = "(|.satfinite).s32(.u8|.s8)(.u8|.s8).s32";
  constexpr const char* nibbles = "(|.satfinite).s32(.u4|.s4)(.u4|.s4).s32";
  add_mma("m8n8k4(.row|.col)(.row|.col)", ".f16.f16.f16.f16", "f16x2*4", "f16x2*2", "f16x2*2");
  add_mma("m8n8k4(.row|.col)(.row|.col)", ".f32.f16.f16.f32", "f32*8", "f16x2*2", "f16x2*2");
  add_mma("m16n8k8.row.col", ".f16.f16.f16.f16", "f16x2*2", "f16x2*2", "f16x2");
  add_mma("m16n8k16.row.col", ".f16.f16.f16.f16", "f16x2*2", "f16x2*4", "f16x2*2");
  add_mma("m16n8k8.row.col", ".f32.f16.f16.f32", "f32*4", "f16x2*2", "f16x2");
  add_mma("m16n8k16.row.col", ".f32.f16.f16.f32", "f32*4", "f16x2*4", "f16x2*2");
  add_mma("m16n8k8.row.col", ".f32.bf16.bf16.f32", "f32*4", "bf16x2*2", "bf16x2");
  add_mma("m16n8k16.row.col", ".f32.bf16.bf16.f32", "f32*4", "bf16x2*4", "bf16x2*2");
  add_mma("m16n8k4.row.col", ".f32.tf32.tf32.f32", "f32*4", "f32*2", "f32");
  add_mma("m16n8k8.row.col", ".f32.tf32.tf32.f32", "f32*4", "f32*4", "f32*2");
  // The assembler's code for this one writes D before it has read all of C, so they must not share registers.
  t.add(alone,
        "mma.sync.aligned.m16n8k32.row.col.f32(.e4m3|.e5m2)(.e4m3|.e5m2).f32 {>f32*4}, {<b32*4}, {<b32*2}, {<f32*4}");
  // Sums at the foot of the subnormals, which random operands do not reach.
  t.add(alone, "and.b32 %t, <b32, (0x8F008F00|0x8BFF8BFF); and.b32 %u, <b32, (0x8C008C00|0x80038003); ",
        "mov.b32 %low, 0; mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {>f16x2*2}, {%t, %u}, {%t}, {%low, %low}");
  add_mma("m8n8k4.row.col", ".f64.f64.f64.f64", "f64*2", "f64", "f64");
  add_mma("m16n8k8.row.col", ".f64.f64.f64.f64", "f64*4", "f64*4", "f64*2");
  add_mma("m8n8k16.row.col", bytes, "s32*2", "b32", "b32");
  add_mma("m16n8k16.row.col", bytes, "s32*4", "b32*2", "b32");
  add_mma("m16n8k32.row.col", bytes, "s32*4", "b32*4", "b32*2");
  add_mma("m8n8k32.row.col", nibbles, "s32*2", "b32", "b32");
  add_mma("m16n8k64.row.col", nibbles, "s32*4", "b32*4", "b32*2");
  add_mma("m8n8k128.row.col", ".s32.b1.b1.s32(.and|.xor).popc", "s32*2", "b32", "b32");
  add_mma("m16n8k256.row.col", ".s32.b1.b1.s32(.and|.xor).popc", "s32*4", "b32*4", "b32*2");

  const auto add_sparse = [&](const char* shape, const char* types, const char* sum, const char* factor) {
    t.add(whole_warp, "selp.b32 %t, 0x4E9D8C4E, 0xD8C49E89, <pred; mma.sp.sync.aligned.", shape, ".row.col", types,
          " {>", sum, "}, {<", factor, "}, {<", factor, "}, {<", sum, "}, %t, (0|1)");
  };
  add_sparse("m16n8k16", ".f16.f16.f16.f16", "f16x2*2", "f16x2*2");
  add_sparse("m16n8k32", ".f32.bf16.bf16.f32", "f32*4", "bf16x2*4");
  add_sparse("m16n8k32", bytes, "s32*4", "b32*2");
}

}  // namespace

const std::vector<Form>& forms() {
  static const std::vector<Form> all = [] {
    Table table;
    for (const auto add : {add_integer_forms, add_bit_forms, add_float_forms, add_comparison_forms,
                           add_conversion_forms, add_video_forms, add_memory_forms, add_warp_forms, add_matrix_forms}) {
      add(table);
    }
    return table.forms;
  }();
  return all;
}

}  // namespace difftest
