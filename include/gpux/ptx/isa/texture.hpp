// The forms of PTX's instructions on textures and surfaces, in the notation of form.hpp.
#pragma once

namespace gpux::detail::ptx::isa {

inline constexpr const char* texture = R"(
.mip     = .base .level .grad;
.dtype   = .u32 .s32 .f16 .f32;
.ctype   = .s32 .f32;
.channel = .r .g .b .a;
.whole   = .u32 .s32 .f32;
.extent  = .width .height .depth;

lod    = lod:2 if .level;
line   = d[v]{|p}, [t, c]:2[1], lod, dx:.f32 if .grad, dy:.f32 if .grad{, offset:.s32};
lines  = d[v]{|p}, [t, c]:2[2], lod, dx:.f32 if .grad, dy:.f32 if .grad{, offset:.s32};
plane  = d[v]{|p}, [t, c]:2[2], lod, dx:.f32[2] if .grad, dy:.f32[2] if .grad{, offset:.s32[2]};
planes = d[v]{|p}, [t, c]:2[4], lod, dx:.f32[2] if .grad, dy:.f32[2] if .grad{, offset:.s32[2]};
volume = d[v]{|p}, [t, c]:2[4], lod, dx:.f32[4] if .grad, dy:.f32[4] if .grad{, offset:.s32[4]};
cube   = d[v]{|p}, [t, c]:2[4], lod, dx:.f32[4] if .grad, dy:.f32[4] if .grad;

tex{.mip}.1d.v4.dtype.ctype              line;
tex{.mip}.1d.v2.f16x2.ctype              line;
tex{.mip}.a1d.v4.dtype.ctype             lines;
tex{.mip}.a1d.v2.f16x2.ctype             lines;
tex{.mip}.2d.v4.dtype.ctype              plane;
tex{.mip}.2d.v2.f16x2.ctype              plane;
tex{.mip}.a2d.v4.dtype.ctype             planes;
tex{.mip}.a2d.v2.f16x2.ctype             planes;
tex{.mip}.3d.v4.dtype.ctype              volume;
tex{.mip}.3d.v2.f16x2.ctype              volume;
tex{.mip}(.cube|.acube).v4.dtype.f32     cube;
tex{.mip}(.cube|.acube).v2.f16x2.f32     cube;
tld4.channel.2d.v4.whole.f32             plane;
tld4.channel.a2d.v4.whole.f32            planes;
tld4.channel(.cube|.acube).v4.whole.f32  cube;

unknown tex{.mip}(.2d|.a2d|.cube|.acube).v4.f32.f32     d[v]{|p}, [t, c], lod, compare;
unknown tex{.mip}(.1d|.a1d|.2d|.a2d).v4.f32.f32         d[v]{|p}, [t, c], lod, offset, compare;
unknown tld4.channel(.2d|.a2d|.cube|.acube).v4.f32.f32  d[v]{|p}, [t, c], compare;
unknown tld4.channel(.2d|.a2d).v4.f32.f32               d[v]{|p}, [t, c], offset, compare;

txq{.level}.extent.b32   d, [t], level:.s32 if .level;
suq.extent.b32           d, [s];
)";

inline constexpr const char* surface = R"(
.load   = .ca .cg .cs .cv;
.store  = .wb .cg .cs .wt;
.vec    = .v2 .v4;
.type   = .b8 .b16 .b32 .b64;
.mode   = .trap .clamp .zero;
.op     = .add .min .max .and .or;
.number = .u32 .s32 .b32 .u64 .s64;

one  = [s, c]:.s32[1];
two  = [s, c]:.s32[2];
four = [s, c]:.s32[4];

suld.b.1d{.load}{.vec}.type{.mode}            d[v]+, one;
suld.b(.2d|.a1d){.load}{.vec}.type{.mode}     d[v]+, two;
suld.b(.3d|.a2d){.load}{.vec}.type{.mode}     d[v]+, four;
sust.b.1d{.store}{.vec}.type{.mode}           one, a[v]+;
sust.b(.2d|.a1d){.store}{.vec}.type{.mode}    two, a[v]+;
sust.b(.3d|.a2d){.store}{.vec}.type{.mode}    four, a[v]+;
sust.p.1d{.vec}.b32{.mode}                    one, a[v];
sust.p(.2d|.a1d){.vec}.b32{.mode}             two, a[v];
sust.p(.3d|.a2d){.vec}.b32{.mode}             four, a[v];
sured.b.op.1d.number{.mode}                   one, a;
sured.b.op.2d.number{.mode}                   two, a;
sured.b.op.3d.number{.mode}                   four, a;
)";

}  // namespace gpux::detail::ptx::isa
