// The forms of PTX's moves and conversions, in the notation of form.hpp.
#pragma once

namespace gpux::detail::ptx::isa {

inline constexpr const char* move = R"(
.type = .b16 .b32 .b64 .u16 .u32 .u64 .s16 .s32 .s64 .f32 .f64;

mov(.type|.pred|.b128)   d, &a;
mov(.v2|.v4).type        d[v], &a[v];
mov.b16                  d, &a:.b8[2];
mov.b32                  d, &a:.b16[2];
mov.b32                  d, &a:.b8[4];
mov.b64                  d, &a:.b32[2];
mov.b64                  d, &a:.b16[4];
mov.b128                 d, &a:.b32[4];
mov.b16                  d:.b8[2], a;
mov.b32                  d:.b16[2], a;
mov.b32                  d:.b8[4], a;
mov.b64                  d:.b32[2], a;
mov.b64                  d:.b16[4], a;
mov.b128                 d:.b32[4], a;
)";

inline constexpr const char* conversion = R"(
.int   = .u8 .u16 .u32 .u64 .s8 .s16 .s32 .s64;
.irnd  = .rni .rzi .rmi .rpi;
.rnd   = .rn .rz .rm .rp;
.rnd2  = .rn .rz;
.f8x2  = .e4m3x2 .e5m2x2;

cvt{.sat}.int.int               d+, &a:2+;
cvt.irnd{.ftz}{.sat}.int.f32    d+, a:2+;
cvt.irnd{.sat}.int(.f16|.f64)   d+, a:2+;
cvt.irnd.int.bf16               d+, a:2+;
cvt.rnd{.ftz}{.sat}.f32.int     d+, a:2+;
cvt.rnd{.sat}(.f16|.f64).int    d+, a:2+;
cvt.rnd.bf16.int                d+, a:2+;

cvt{.irnd}{.sat}.f16.f16         d+, a:2+;
cvt{.irnd}.bf16.bf16             d+, a:2+;
cvt{.irnd}{.ftz}{.sat}.f32.f32   d+, a:2+;
cvt{.irnd}{.sat}.f64.f64         d+, a:2+;
cvt{.rnd}.f16.bf16               d+, a:2+;
cvt{.rnd}.bf16.f16               d+, a:2+;

cvt{.ftz}{.sat}.f32.f16    d+, a:2+;
cvt{.rnd}{.ftz}.f32.bf16   d+, a:2+;
cvt{.ftz}{.sat}.f64.f32    d+, a:2+;
cvt{.sat}.f64.f16          d+, a:2+;
cvt{.rnd}.f64.bf16         d+, a:2+;

cvt.rnd{.ftz}{.sat}.f16.f32   d+, a:2+;
cvt.rnd{.ftz}.bf16.f32        d+, a:2+;
cvt.rnd{.ftz}{.sat}.f32.f64   d+, a:2+;
cvt.rnd{.sat}.f16.f64         d+, a:2+;
cvt.rnd.bf16.f64              d+, a:2+;

cvt.rnd2{.relu}{.satfinite}(.f16|.bf16).f32       d+, a:2+;
cvt.rnd2{.relu}{.satfinite}(.f16x2|.bf16x2).f32   d+, a:2+, b:2+;
cvt.rna{.satfinite}.tf32.f32                      d, a:2;
cvt.rnd2{.relu}.tf32.f32                          d, a:2;
cvt.rn.satfinite{.relu}.f8x2.f32                  d+, a:2, b:2;
cvt.rn.satfinite{.relu}.f8x2.f16x2                d+, a:2;
cvt.rn{.relu}.f16x2.f8x2                          d, a:2+;
cvt.pack.sat(.u16|.s16).s32                       d:.u32, a:2, b:2;
cvt.pack.sat(.u2|.s2|.u4|.s4|.u8|.s8).s32.b32     d:.u32, a:2, b:2, c:3;
)";

}  // namespace gpux::detail::ptx::isa
