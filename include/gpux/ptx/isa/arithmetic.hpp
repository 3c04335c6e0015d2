// The forms of PTX's integer, bit and floating-point instructions, in the notation of form.hpp.
#pragma once

namespace gpux::detail::ptx::isa {

inline constexpr const char* integer = R"(
.int    = .u16 .u32 .u64 .s16 .s32 .s64;
.long   = .u32 .u64 .s32 .s64;
.int32  = .u32 .s32;
.narrow = .u16 .u32 .s16 .s32;
.half   = .hi .lo;

add(.int|.u16x2|.s16x2)   d, a, b;
add.sat.s32               d, a, b;
sub.int                   d, a, b;
sub.sat.s32               d, a, b;
mul.half.int              d, a, b;
mul.wide.narrow           d:wide, a, b;
mad.half.int              d, a, b, c;
mad.wide.narrow           d:wide, a, b, c:wide;
mad.hi.sat.s32            d, a, b, c;
mul24.half.int32          d, a, b;
mad24.half.int32          d, a, b, c;
mad24.hi.sat.s32          d, a, b, c;
sad.int                   d, a, b, c;
div.int                   d, a, b;
rem.int                   d, a, b;
abs(.s16|.s32|.s64)       d, a;
neg(.s16|.s32|.s64)       d, a;
min(.int|.u16x2|.s16x2)   d, a, b;
min.relu(.s32|.s16x2)     d, a, b;
max(.int|.u16x2|.s16x2)   d, a, b;
max.relu(.s32|.s16x2)     d, a, b;
dp4a.int32.int32          d, a, b:2, c;
dp2a.half.int32.int32     d, a, b:2, c;

add.cc.long           d, a, b;
addc{.cc}.long        d, a, b;
sub.cc.long           d, a, b;
subc{.cc}.long        d, a, b;
mad.half.cc.long      d, a, b, c;
madc.half{.cc}.long   d, a, b, c;
)";

inline constexpr const char* bitwise = R"(
.bits = .b16 .b32 .b64;
.long = .u32 .u64 .s32 .s64;
.mode = .clamp .wrap;

and(.pred|.bits)                           d, a, b;
or(.pred|.bits)                            d, a, b;
xor(.pred|.bits)                           d, a, b;
not(.pred|.bits)                           d, a;
cnot.bits                                  d, a;
lop3.b32                                   d, a, b, c, #table;
lop3(.or|.and).b32                         d|p, a, b, c, #table, condition:.pred;
shl.bits                                   d, a, b:.u32;
shr(.bits|.long|.u16|.s16)                 d, a, b:.u32;
shf(.l|.r).mode.b32                        d, a, b, c:.u32;
popc(.b32|.b64)                            d:.u32, a;
clz(.b32|.b64)                             d:.u32, a;
bfind{.shiftamt}.long                      d:.u32, a;
fns.b32                                    d, mask, base, offset;
brev(.b32|.b64)                            d, a;
bfe.long                                   d, a, b:.u32, c:.u32;
bfi(.b32|.b64)                             d, a, b, position:.u32, length:.u32;
szext.mode(.u32|.s32)                      d, a, b:.u32;
bmsk.mode.b32                              d, a, b;
prmt.b32{.f4e|.b4e|.rc8|.ecl|.ecr|.rc16}   d, a, b, c;
)";

inline constexpr const char* floating = R"(
.rnd  = .rn .rz .rm .rp;
.half = .f16 .f16x2;
.bf   = .bf16 .bf16x2;

add{.rnd}{.ftz}{.sat}.f32           d, a, b;
add{.rnd}.f64                       d, a, b;
add{.rn}{.ftz}{.sat}.half           d, a, b;
add{.rn}.bf                         d, a, b;
sub{.rnd}{.ftz}{.sat}.f32           d, a, b;
sub{.rnd}.f64                       d, a, b;
sub{.rn}{.ftz}{.sat}.half           d, a, b;
sub{.rn}.bf                         d, a, b;
mul{.rnd}{.ftz}{.sat}.f32           d, a, b;
mul{.rnd}.f64                       d, a, b;
mul{.rn}{.ftz}{.sat}.half           d, a, b;
mul{.rn}.bf                         d, a, b;
fma.rnd{.ftz}{.sat}.f32             d, a, b, c;
fma.rnd.f64                         d, a, b, c;
fma.rn{.ftz}{.sat|.relu}.half       d, a, b, c;
fma.rn{.relu}.bf                    d, a, b, c;
fma.rn.oob{.sat|.relu}.half         d, a, b, c;
fma.rn.oob{.relu}.bf                d, a, b, c;
mad.rnd{.ftz}{.sat}.f32             d, a, b, c;
mad.rnd.f64                         d, a, b, c;
div(.rnd|.approx|.full){.ftz}.f32   d, a, b;
div.rnd.f64                         d, a, b;

abs{.ftz}(.f32|.half)                     d, a;
abs(.f64|.bf)                             d, a;
neg{.ftz}(.f32|.half)                     d, a;
neg(.f64|.bf)                             d, a;
copysign(.f32|.f64)                       d, a, b;
min{.ftz}{.NaN}(.f32|.half)               d, a, b;
min{.ftz}{.NaN}.xorsign.abs(.f32|.half)   d, a, b;
min{.NaN}.bf                              d, a, b;
min{.NaN}.xorsign.abs.bf                  d, a, b;
min.f64                                   d, a, b;
max{.ftz}{.NaN}(.f32|.half)               d, a, b;
max{.ftz}{.NaN}.xorsign.abs(.f32|.half)   d, a, b;
max{.NaN}.bf                              d, a, b;
max{.NaN}.xorsign.abs.bf                  d, a, b;
max.f64                                   d, a, b;
unknown min{.ftz}{.NaN}.f32               d, a, b, c;
unknown max{.ftz}{.NaN}.f32               d, a, b, c;

rcp(.rnd|.approx){.ftz}.f32     d, a;
rcp.rnd{.ftz}.f64               d, a;
rcp.approx.ftz.f64              d, a;
sqrt(.rnd|.approx){.ftz}.f32    d, a;
sqrt.rnd.f64                    d, a;
rsqrt.approx{.ftz}(.f32|.f64)   d, a;
sin.approx{.ftz}.f32            d, a;
cos.approx{.ftz}.f32            d, a;
lg2.approx{.ftz}.f32            d, a;
ex2.approx{.ftz}.f32            d, a;
ex2.approx.half                 d, a;
ex2.approx.ftz.bf               d, a;
tanh.approx(.f32|.half|.bf)     d, a;
)";

inline constexpr const char* comparison = R"(
.bits     = .b16 .b32 .b64;
.signed   = .s16 .s32 .s64;
.unsigned = .u16 .u32 .u64;
.any_type = .bits .signed .unsigned .f32 .f64;
.bcmp     = .eq .ne;
.scmp     = .bcmp .lt .le .gt .ge;
.ucmp     = .scmp .lo .ls .hi .hs;
.fcmp     = .scmp .equ .neu .ltu .leu .gtu .geu .num .nan;
.bool     = .and .or .xor;
.dtype    = .u32 .s32 .f32 .f16 .bf16;
.int      = .u16 .s16 .u32 .s32;

setp.bcmp{.bool}.bits          p{|q}, a, b, c:.pred if .bool;
setp.scmp{.bool}.signed        p{|q}, a, b, c:.pred if .bool;
setp.ucmp{.bool}.unsigned      p{|q}, a, b, c:.pred if .bool;
setp.fcmp{.bool}{.ftz}.f32     p{|q}, a, b, c:.pred if .bool;
setp.fcmp{.bool}.f64           p{|q}, a, b, c:.pred if .bool;
setp.fcmp{.bool}{.ftz}.f16     p, a, b, c:.pred if .bool;
setp.fcmp{.bool}{.ftz}.f16x2   p{|q}, a, b, c:.pred if .bool;
setp.fcmp{.bool}.bf16          p, a, b, c:.pred if .bool;
setp.fcmp{.bool}.bf16x2        p{|q}, a, b, c:.pred if .bool;

set.bcmp{.bool}.dtype.bits                      d, a:2, b:2, c:.pred if .bool;
set.scmp{.bool}.dtype.signed                    d, a:2, b:2, c:.pred if .bool;
set.ucmp{.bool}.dtype.unsigned                  d, a:2, b:2, c:.pred if .bool;
set.fcmp{.bool}{.ftz}.dtype.f32                 d, a:2, b:2, c:.pred if .bool;
set.fcmp{.bool}.dtype.f64                       d, a:2, b:2, c:.pred if .bool;
set.fcmp{.bool}{.ftz}(.int|.f16|.bf16).f16      d, a:2, b:2, c:.pred if .bool;
set.fcmp{.bool}(.int|.bf16).bf16                d, a:2, b:2, c:.pred if .bool;
set.fcmp{.bool}{.ftz}(.u32|.s32|.f16x2).f16x2   d, a:2, b:2, c:.pred if .bool;
set.fcmp{.bool}(.u32|.s32|.bf16x2).bf16x2       d, a:2, b:2, c:.pred if .bool;

selp.any_type                                                                d, a, b, c:.pred;
slct.any_type.s32                                                            d, a, b, c:2;
slct{.ftz}.any_type.f32                                                      d, a, b, c:2;
testp(.finite|.infinite|.number|.notanumber|.normal|.subnormal)(.f32|.f64)   p, a;
)";

}  // namespace gpux::detail::ptx::isa
