// The forms of PTX's instructions that steer threads and let them meet, in the notation of form.hpp.
#pragma once

namespace gpux::detail::ptx::isa {

/// The operands of `call` follow its callee's declaration, not a form.
inline constexpr const char* control = R"(
bra{.uni}                                target:label;
brx.idx{.uni}                            index, targets:labels;
call{.uni};
ret{.uni};
exit;
trap;
brkpt;
nanosleep.u32                            time;
pmevent{.mask}                           #event;
setmaxnreg(.inc|.dec).sync.aligned.u32   #count;
griddepcontrol(.launch_dependents|.wait);
)";

inline constexpr const char* warp = R"(
.shuffle = .up .down .bfly .idx;

shfl.sync.shuffle.b32                   d{|p}, a, b, c, members;
shfl.shuffle.b32                        d{|p}, a, b, c;
vote.sync(.all|.any|.uni).pred          d, a, members:.b32;
vote.sync.ballot.b32                    d, a:.pred, members;
vote(.all|.any|.uni).pred               d, a;
vote.ballot.b32                         d, a:.pred;
match.any.sync(.b32|.b64)               d:.b32, a, members:.b32;
match.all.sync(.b32|.b64)               d:.b32{|p}, a, members:.b32;
redux.sync(.add|.min|.max)(.u32|.s32)   d, a, members:.b32;
redux.sync(.and|.or|.xor).b32           d, a, members;
elect.sync                              d|p, members:.b32;
activemask.b32                          d;
bar.warp.sync                           members:.b32;
)";

inline constexpr const char* barrier = R"(
.scope = .cta .cluster .gpu .sys;
.near  = .cta .cluster;

bar{.cta}.sync                               barrier{, threads};
bar{.cta}.arrive                             barrier, threads;
bar{.cta}.red.popc.u32                       d, barrier, c:.pred;
bar{.cta}.red.popc.u32                       d, barrier, threads, c:.pred;
bar{.cta}.red(.and|.or).pred                 p, barrier:.u32, c;
bar{.cta}.red(.and|.or).pred                 p, barrier:.u32, threads:.u32, c;
barrier{.cta}.sync{.aligned}                 barrier{, threads};
barrier{.cta}.arrive{.aligned}               barrier, threads;
barrier{.cta}.red.popc{.aligned}.u32         d, barrier, c:.pred;
barrier{.cta}.red.popc{.aligned}.u32         d, barrier, threads, c:.pred;
barrier{.cta}.red(.and|.or){.aligned}.pred   p, barrier:.u32, c;
barrier{.cta}.red(.and|.or){.aligned}.pred   p, barrier:.u32, threads:.u32, c;

membar(.cta|.gl|.sys);
membar.proxy.alias;
fence{.sc|.acq_rel|.acquire|.release}.scope;
fence.proxy.alias;
fence.proxy.async{.global|.shared};

.arrival = .arrive .arrive_drop;
.asem    = .release .relaxed;
.wsem    = .acquire .relaxed;

mbarrier.init{.shared}.b64                                        [a], count:.u32;
mbarrier.inval{.shared}.b64                                       [a];
mbarrier(.expect_tx|.complete_tx){.relaxed}{.near}{.shared}.b64   [a], bytes:.u32;
mbarrier.arrival{.asem}{.near}{.shared}.b64                       d, [a]{, count:.u32};
mbarrier.arrival.expect_tx{.asem}{.near}{.shared}.b64             d, [a], bytes:.u32;
mbarrier.arrival.noComplete{.asem}{.cta}{.shared}.b64             d, [a], count:.u32;
mbarrier.test_wait{.wsem}{.near}{.shared}.b64                     p, [a], state;
mbarrier.test_wait.parity{.wsem}{.near}{.shared}.b64              p, [a], parity:.u32;
mbarrier.try_wait{.wsem}{.near}{.shared}.b64                      p, [a], state{, time:.u32};
mbarrier.try_wait.parity{.wsem}{.near}{.shared}.b64               p, [a], parity:.u32{, time:.u32};
mbarrier.pending_count.b64                                        d:.u32, state;
cp.async.mbarrier.arrive{.noinc}{.shared}.b64                     [a];
)";

}  // namespace gpux::detail::ptx::isa
