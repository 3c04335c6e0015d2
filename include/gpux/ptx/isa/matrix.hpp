// The forms of PTX's matrix instructions, in the notation of form.hpp.
#pragma once

namespace gpux::detail::ptx::isa {

/// In `wmma.mma` with two types, and so with `.f16` inputs, each input is eight registers whatever the shape.
inline constexpr const char* wmma = R"(
.layout = .row .col;
.space  = .global .shared;
.k16    = .m16n16k16 .m8n32k16 .m32n8k16;
.acc    = .f16 .f32;
.int8   = .s8 .u8;
.int4   = .s4 .u4;
.rnd    = .rn .rz .rm .rp;

wmma.load(.a|.b).sync{.aligned}.layout.k16{.space}.f16              d:.b32[8], [a]{, stride:.u32};
wmma.load.a.sync{.aligned}.layout.k16{.space}(.int8|.bf16)          d[mk/32], [a]{, stride:.u32};
wmma.load.b.sync{.aligned}.layout.k16{.space}(.int8|.bf16)          d[kn/32], [a]{, stride:.u32};
wmma.load(.a|.b).sync{.aligned}.layout.m16n16k8{.space}.tf32        d[mk/32], [a]{, stride:.u32};
wmma.load(.a|.b).sync{.aligned}.layout.m8n8k4{.space}.f64           d[mk/32], [a]{, stride:.u32};
wmma.load.a.sync{.aligned}.row.m8n8k32{.space}.int4                 d[mk/32], [a]{, stride:.u32};
wmma.load.b.sync{.aligned}.col.m8n8k32{.space}.int4                 d[kn/32], [a]{, stride:.u32};
wmma.load.a.sync{.aligned}.row.m8n8k128{.space}.b1                  d[mk/32], [a]{, stride:.u32};
wmma.load.b.sync{.aligned}.col.m8n8k128{.space}.b1                  d[kn/32], [a]{, stride:.u32};
wmma.load.c.sync{.aligned}.layout.k16{.space}(.acc|.s32)            d[mn/32], [a]{, stride:.u32};
wmma.load.c.sync{.aligned}.layout.m16n16k8{.space}.f32              d[mn/32], [a]{, stride:.u32};
wmma.load.c.sync{.aligned}.layout.m8n8k4{.space}.f64                d[mn/32], [a]{, stride:.u32};
wmma.load.c.sync{.aligned}.layout(.m8n8k32|.m8n8k128){.space}.s32   d[mn/32], [a]{, stride:.u32};

wmma.store.d.sync{.aligned}.layout.k16{.space}(.acc|.s32)            [a], r[mn/32]{, stride:.u32};
wmma.store.d.sync{.aligned}.layout.m16n16k8{.space}.f32              [a], r[mn/32]{, stride:.u32};
wmma.store.d.sync{.aligned}.layout.m8n8k4{.space}.f64                [a], r[mn/32]{, stride:.u32};
wmma.store.d.sync{.aligned}.layout(.m8n8k32|.m8n8k128){.space}.s32   [a], r[mn/32]{, stride:.u32};

wmma.mma.sync{.aligned}.layout.layout.k16.acc.acc   d[mn/32], a:.b32[8], b:.b32[8], c:2[mn/32];

operands = d[mn/32], a:2[mk/32], b:3[kn/32], c:4[mn/32];
wmma.mma.sync{.aligned}.layout.layout.k16.s32.s8.s8.s32{.satfinite}      operands;
wmma.mma.sync{.aligned}.layout.layout.k16.s32.u8.u8.s32{.satfinite}      operands;
wmma.mma.sync{.aligned}.layout.layout.k16.f32.bf16.bf16.f32              operands;
wmma.mma.sync{.aligned}.layout.layout.m16n16k8.f32.tf32.tf32.f32         operands;
wmma.mma.sync{.aligned}.layout.layout.m8n8k4{.rnd}.f64.f64.f64.f64       operands;
wmma.mma.sync{.aligned}.row.col.m8n8k32.s32.s4.s4.s32{.satfinite}        operands;
wmma.mma.sync{.aligned}.row.col.m8n8k32.s32.u4.u4.s32{.satfinite}        operands;
wmma.mma(.xor|.and).popc.sync{.aligned}.row.col.m8n8k128.s32.b1.b1.s32   operands;
)";

inline constexpr const char* mma = R"(
.layout = .row .col;
.acc    = .f16 .f32;
.f8     = .e4m3 .e5m2;
.int8   = .s8 .u8;
.int4   = .s4 .u4;
.rnd    = .rn .rz .rm .rp;
.sparse = .sp .sp::ordered_metadata;

// Each eight lanes compute a product of their own.
operands = d[mn/8], a:2[mk/8], b:3[kn/8], c:4[mn/8];
mma.sync.aligned.m8n8k4.layout.layout.acc.f16.f16.f16   operands;
mma.sync.aligned.m8n8k4.layout.layout.f32.f16.f16.f32   operands;

operands = d[mn/32], a:2[mk/32], b:3[kn/32], c:4[mn/32];
mma.sync.aligned(.m16n8k8|.m16n8k16).row.col.f16.f16.f16.f16                              operands;
mma.sync.aligned(.m16n8k8|.m16n8k16).row.col.f32.f16.f16.f32                              operands;
mma.sync.aligned(.m16n8k8|.m16n8k16).row.col.f32.bf16.bf16.f32                            operands;
mma.sync.aligned(.m16n8k4|.m16n8k8).row.col.f32.tf32.tf32.f32                             operands;
mma.sync.aligned(.m16n8k16|.m16n8k32).row.col.f16.f8.f8.f16                               operands;
mma.sync.aligned(.m16n8k16|.m16n8k32).row.col.f32.f8.f8.f32                               operands;
mma.sync.aligned(.m8n8k4|.m16n8k4|.m16n8k8|.m16n8k16).row.col{.rnd}.f64.f64.f64.f64       operands;
mma.sync.aligned(.m8n8k16|.m16n8k16|.m16n8k32).row.col{.satfinite}.s32.int8.int8.s32      operands;
mma.sync.aligned(.m8n8k32|.m16n8k32|.m16n8k64).row.col{.satfinite}.s32.int4.int4.s32      operands;
mma.sync.aligned(.m8n8k128|.m16n8k128|.m16n8k256).row.col.s32.b1.b1.s32(.xor|.and).popc   operands;

// The selector names the lanes, of each four, that hold the metadata.
operands = d[mn/32], a:2[mk/64], b:3[kn/32], c:4[mn/32], metadata:.b32;
mma.sparse.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16                  operands, #0|1|2|3;
mma.sparse.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32                  operands, #0|1|2|3;
mma.sparse.sync.aligned.m16n8k32.row.col.f16.f16.f16.f16                  operands, #0|1;
mma.sparse.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32                  operands, #0|1;
mma.sparse.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32                operands, #0|1|2|3;
mma.sparse.sync.aligned.m16n8k32.row.col.f32.bf16.bf16.f32                operands, #0|1;
mma.sparse.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32                 operands, #0|1|2|3;
mma.sparse.sync.aligned.m16n8k16.row.col.f32.tf32.tf32.f32                operands, #0|1;
mma.sparse.sync.aligned.m16n8k64.row.col.f32.f8.f8.f32                    operands, #0;
mma.sparse.sync.aligned.m16n8k32.row.col{.satfinite}.s32.int8.int8.s32    operands, #0|1;
mma.sparse.sync.aligned.m16n8k64.row.col{.satfinite}.s32.int8.int8.s32    operands, #0;
mma.sparse.sync.aligned.m16n8k64.row.col{.satfinite}.s32.int4.int4.s32    operands, #0|1;
mma.sparse.sync.aligned.m16n8k128.row.col{.satfinite}.s32.int4.int4.s32   operands, #0;

ldmatrix.sync.aligned.m8n8.x1{.trans}{.shared}.b16   d:.b32[1], [a];
ldmatrix.sync.aligned.m8n8.x2{.trans}{.shared}.b16   d:.b32[2], [a];
ldmatrix.sync.aligned.m8n8.x4{.trans}{.shared}.b16   d:.b32[4], [a];
stmatrix.sync.aligned.m8n8.x1{.trans}{.shared}.b16   [a], r:.b32[1];
stmatrix.sync.aligned.m8n8.x2{.trans}{.shared}.b16   [a], r:.b32[2];
stmatrix.sync.aligned.m8n8.x4{.trans}{.shared}.b16   [a], r:.b32[4];
movmatrix.sync.aligned.m8n8.trans.b16                d:.b32, a:.b32;
)";

/// A is in shared memory or in registers. After `keep`, which says whether to add to `d`, floating-point forms have the
/// signs of A and B, and 16-bit ones whether each matrix in shared memory is transposed.
inline constexpr const char* wgmma = R"(
.acc  = .f16 .f32;
.f8   = .e4m3 .e5m2;
.int8 = .s8 .u8;
keep  = keep:.pred;
signs = #1|-1, #1|-1;

in_memory    = d[mn/128], a:.b64, b:.b64;
in_registers = d[mn/128], a:2[mk/128], b:.b64;
wgmma.mma_async.sync{.aligned}.m64nNk16.acc.f16.f16                 in_memory, keep, signs, #0|1, #0|1;
wgmma.mma_async.sync{.aligned}.m64nNk16.acc.f16.f16                 in_registers, keep, signs, #0|1;
wgmma.mma_async.sync{.aligned}.m64nNk16.f32.bf16.bf16               in_memory, keep, signs, #0|1, #0|1;
wgmma.mma_async.sync{.aligned}.m64nNk16.f32.bf16.bf16               in_registers, keep, signs, #0|1;
wgmma.mma_async.sync{.aligned}.m64nNk8.f32.tf32.tf32                in_memory, keep, signs;
wgmma.mma_async.sync{.aligned}.m64nNk8.f32.tf32.tf32                in_registers, keep, signs;
wgmma.mma_async.sync{.aligned}.m64nNk32.acc.f8.f8                   in_memory, keep, signs;
wgmma.mma_async.sync{.aligned}.m64nNk32.acc.f8.f8                   in_registers, keep, signs;
wgmma.mma_async.sync{.aligned}.m64nNk32{.satfinite}.s32.int8.int8   in_memory, keep;
wgmma.mma_async.sync{.aligned}.m64nNk32{.satfinite}.s32.int8.int8   in_registers, keep;
wgmma.mma_async.sync{.aligned}.m64nNk256.s32.b1.b1.and.popc         in_memory, keep;
wgmma.mma_async.sync{.aligned}.m64nNk256.s32.b1.b1.and.popc         in_registers, keep;

in_memory    = d[mn/128], a:.b64, b:.b64, metadata:.b32;
in_registers = d[mn/128], a:2[mk/256], b:.b64, metadata:.b32;
wgmma.mma_async.sp.sync{.aligned}.m64nNk32.acc.f16.f16                 in_memory, #0|1, keep, signs, #0|1, #0|1;
wgmma.mma_async.sp.sync{.aligned}.m64nNk32.acc.f16.f16                 in_registers, #0|1, keep, signs, #0|1;
wgmma.mma_async.sp.sync{.aligned}.m64nNk32.f32.bf16.bf16               in_memory, #0|1, keep, signs, #0|1, #0|1;
wgmma.mma_async.sp.sync{.aligned}.m64nNk32.f32.bf16.bf16               in_registers, #0|1, keep, signs, #0|1;
wgmma.mma_async.sp.sync{.aligned}.m64nNk16.f32.tf32.tf32               in_memory, #0|1, keep, signs;
wgmma.mma_async.sp.sync{.aligned}.m64nNk16.f32.tf32.tf32               in_registers, #0|1, keep, signs;
wgmma.mma_async.sp.sync{.aligned}.m64nNk64.acc.f8.f8                   in_memory, #0, keep, signs;
wgmma.mma_async.sp.sync{.aligned}.m64nNk64.acc.f8.f8                   in_registers, #0, keep, signs;
wgmma.mma_async.sp.sync{.aligned}.m64nNk64{.satfinite}.s32.int8.int8   in_memory, #0, keep;
wgmma.mma_async.sp.sync{.aligned}.m64nNk64{.satfinite}.s32.int8.int8   in_registers, #0, keep;

wgmma.fence.sync.aligned;
wgmma.commit_group.sync.aligned;
wgmma.wait_group.sync.aligned   #groups;
)";

}  // namespace gpux::detail::ptx::isa
