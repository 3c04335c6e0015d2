// The forms of PTX's instructions on memory and addresses, in the notation of form.hpp.
#pragma once

namespace gpux::detail::ptx::isa {

inline constexpr const char* access = R"(
.type     = .b8 .b16 .b32 .b64 .u8 .u16 .u32 .u64 .s8 .s16 .s32 .s64 .f32 .f64 .b128;
.vec      = .v2 .v4;
.space    = .global .shared .local .const .param;
.writable = .global .shared .local .param;
.scope    = .cta .cluster .gpu .sys;
.evict    = .L1::evict_normal .L1::evict_unchanged .L1::evict_first .L1::evict_last .L1::no_allocate;
.ahead    = .L2::64B .L2::128B .L2::256B;
.hint     = .L2::cache_hint;

ld{.weak}{.space}{.ca|.cg|.cs|.lu|.cv|.evict}{.hint}{.ahead}{.vec}.type          d[v]+, [a], policy:.b64 if .hint;
ld.global.nc{.ca|.cg|.cs|.evict}{.hint}{.ahead}{.vec}.type                       d[v]+, [a], policy:.b64 if .hint;
ld.volatile{.global|.shared|.local}{.ahead}{.vec}.type                           d[v]+, [a];
ld(.relaxed|.acquire).scope{.global|.shared}{.evict}{.hint}{.ahead}{.vec}.type   d[v]+, [a], policy:.b64 if .hint;
ld.mmio.relaxed.sys{.global}.type                                                d+, [a];
ldu{.global}{.vec}.type                                                          d[v]+, [a];

st{.weak}{.writable}{.wb|.cg|.cs|.wt|.evict}{.hint}{.vec}.type           [a], b[v]+, policy:.b64 if .hint;
st.volatile{.global|.shared|.local}{.vec}.type                           [a], b[v]+;
st(.relaxed|.release).scope{.global|.shared}{.evict}{.hint}{.vec}.type   [a], b[v]+, policy:.b64 if .hint;
st.mmio.relaxed.sys{.global}.type                                        [a], b+;

cp.async.ca.shared.global{.hint}{.ahead}   [to], [from]:.global, #4|8|16, policy:.b64 if .hint;
cp.async.ca.shared.global{.hint}{.ahead}   [to], [from]:.global, #4|8|16, size:.u32, policy:.b64 if .hint;
cp.async.ca.shared.global{.hint}{.ahead}   [to], [from]:.global, #4|8|16, ignore:.pred, policy:.b64 if .hint;
cp.async.cg.shared.global{.hint}{.ahead}   [to], [from]:.global, #16, policy:.b64 if .hint;
cp.async.cg.shared.global{.hint}{.ahead}   [to], [from]:.global, #16, size:.u32, policy:.b64 if .hint;
cp.async.cg.shared.global{.hint}{.ahead}   [to], [from]:.global, #16, ignore:.pred, policy:.b64 if .hint;
cp.async.commit_group;
cp.async.wait_group                        #groups;
cp.async.wait_all;

cvta.space.u64            d, &a;
cvta.to.space.u64         d, a;
isspacep.space            p, a:.u64;
alloca(.u32|.u64)         d, size{, #alignment:.u32};
stacksave(.u32|.u64)      d;
stackrestore(.u32|.u64)   a;
)";

inline constexpr const char* atomic = R"(
.sem    = .relaxed .acquire .release .acq_rel;
.rsem   = .relaxed .release;
.scope  = .cta .cluster .gpu .sys;
.space  = .global .shared;
.hint   = .L2::cache_hint;
.logic  = .and .or .xor;
.vop    = .add .min .max;
.number = .u32 .s32 .u64 .f32 .f64;
.int    = .u32 .s32 .u64 .s64;
.half   = .f16 .bf16;
.pair   = .f16x2 .bf16x2;

atom{.sem}{.scope}{.space}.logic{.hint}(.b32|.b64)               d, [a], b, policy:.b64 if .hint;
atom{.sem}{.scope}{.space}.exch{.hint}(.b32|.b64|.b128)          d, [a], b, policy:.b64 if .hint;
atom{.sem}{.scope}{.space}.cas(.b16|.b32|.b64|.b128)             d, [a], b, c;
atom{.sem}{.scope}{.space}.add{.hint}.number                     d, [a], b, policy:.b64 if .hint;
atom{.sem}{.scope}{.space}.add.noftz{.hint}(.half|.pair)         d, [a], b, policy:.b64 if .hint;
atom{.sem}{.scope}{.space}(.inc|.dec){.hint}.u32                 d, [a], b, policy:.b64 if .hint;
atom{.sem}{.scope}{.space}(.min|.max){.hint}.int                 d, [a], b, policy:.b64 if .hint;
atom{.sem}{.scope}{.global}.add{.hint}(.v2|.v4).f32              d[v], [a], b[v], policy:.b64 if .hint;
atom{.sem}{.scope}{.global}.vop.noftz{.hint}(.v2|.v4|.v8).half   d[v], [a], b[v], policy:.b64 if .hint;
atom{.sem}{.scope}{.global}.vop.noftz{.hint}(.v2|.v4).pair       d[v], [a], b[v], policy:.b64 if .hint;

red{.rsem}{.scope}{.space}.logic{.hint}(.b32|.b64)               [a], b, policy:.b64 if .hint;
red{.rsem}{.scope}{.space}.add{.hint}.number                     [a], b, policy:.b64 if .hint;
red{.rsem}{.scope}{.space}.add.noftz{.hint}(.half|.pair)         [a], b, policy:.b64 if .hint;
red{.rsem}{.scope}{.space}(.inc|.dec){.hint}.u32                 [a], b, policy:.b64 if .hint;
red{.rsem}{.scope}{.space}(.min|.max){.hint}.int                 [a], b, policy:.b64 if .hint;
red{.rsem}{.scope}{.global}.add{.hint}(.v2|.v4).f32              [a], b[v], policy:.b64 if .hint;
red{.rsem}{.scope}{.global}.vop.noftz{.hint}(.v2|.v4|.v8).half   [a], b[v], policy:.b64 if .hint;
red{.rsem}{.scope}{.global}.vop.noftz{.hint}(.v2|.v4).pair       [a], b[v], policy:.b64 if .hint;
)";

inline constexpr const char* cache = R"(
.primary   = .L2::evict_last .L2::evict_normal .L2::evict_first .L2::evict_unchanged;
.secondary = .L2::evict_first .L2::evict_unchanged;

prefetch{.global|.local}(.L1|.L2)                      [a];
prefetch{.global}(.L2::evict_last|.L2::evict_normal)   [a];
prefetchu.L1                                           [a];
applypriority{.global}.L2::evict_normal                [a], #128;
discard{.global}.L2                                    [a], #128;
createpolicy.range{.global}.primary{.secondary}.b64    d, [a], size:.u32, total:.u32;
createpolicy.fractional.primary{.secondary}.b64        d{, fraction:.f32};
createpolicy.cvt.L2.b64                                d, property;
)";

}  // namespace gpux::detail::ptx::isa
