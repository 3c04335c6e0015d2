// How threads part, meet and wait for one another.
#include <cstdint>
#include <string>

#include "host/interpreter/small_kernel.hpp"

namespace gpux::test {
namespace {

/// With the fast paths and without, which must agree.
Words result_of(SmallKernel small) {
  Words words = run(small).value();
  small.fast_paths = false;
  CHECK(run(small).value() == words);
  return words;
}

constexpr Launch one_warp{.grid = 1, .block = 32};

TEST_CASE("a lock passes between the lanes of a warp and between blocks") {
  for (const int threads : {1, 4}) {
    CHECK(result_of({.statements = R"(
              lock: atom.acquire.gpu.global.cas.b32 a, [buffer], 0, 1; setp.ne.u32 p, a, 0; @p bra lock;
              ld.global.u32 a, [buffer+4]; add.u32 a, a, 1; st.global.u32 [buffer+4], a;
              st.release.gpu.global.u32 [buffer], 0;)",
                     .shape = {.grid = 3, .block = 40},
                     .buffer = Words(2),
                     .threads = threads}) == Words{0, 120});
  }
}

TEST_CASE("a lane that spins on plain loads lets the others run") {
  CHECK(result_of({.statements = R"(
            setp.eq.u32 p, tid, 1; @p bra signal;
            wait: ld.global.u32 a, [buffer+4]; setp.eq.u32 p, a, 0; @p bra wait;
            signal: st.global.u32 [mine], 7;)",
                   .shape = {.grid = 1, .block = 2},
                   .buffer = Words(2)}) == Words{7, 7});
}

TEST_CASE("on one worker, each block may wait for the next") {
  CHECK(result_of({.statements = R"(
            wait: ld.volatile.global.u32 a, [mine+4]; setp.eq.u32 p, a, 0; @p bra wait;
            add.u32 a, a, 1; st.volatile.global.u32 [mine], a;)",
                   .shape = {.grid = 50, .block = 1},
                   .buffer = tabulate(51, [](unsigned i) { return i / 50; })}) ==
        tabulate(51, [](unsigned i) { return 51 - i; }));
}

TEST_CASE("a grid meets at a barrier of its own making") {
  for (const int threads : {1, 4}) {
    CHECK(result_of({.statements = R"(
              setp.ne.u32 q, tid, 0; @q bra met; red.global.add.u32 [buffer+5120], 1;
              wait: atom.global.add.u32 a, [buffer+5120], 0; setp.lt.u32 p, a, 20; @p bra wait;
              met: bar.sync 0; ld.volatile.global.u32 a, [buffer+5120]; st.global.u32 [mine], a;)",
                     .shape = {.grid = 20, .block = 64},
                     .buffer = Words(1281),
                     .threads = threads}) == Words(1281, 20));
  }
}

TEST_CASE("a volatile vector is never seen half written") {
  // The delay lets each worker take a block of its own.
  CHECK(run({.statements = R"(
            mov.u32 i, 0;
            delay: add.u32 i, i, 1; setp.lt.u32 p, i, 1000000; @p bra delay;
            mov.u64 z, 0; setp.eq.u32 q, block, 0;
            again: add.u64 z, z, 1; @q st.volatile.global.v2.u64 [buffer], {z, z};
            ld.volatile.global.v2.u64 {x, y}, [buffer]; setp.ne.u64 p, x, y; @p trap;
            setp.lt.u64 p, z, 100000; @p bra again;)",
             .shape = {.grid = 4, .block = 1},
             .threads = 4})
            .has_value());
}

TEST_CASE("shuffles meet across branches, and wait for lanes in a loop") {
  CHECK(result_of({.statements = R"(
            and.b32 a, tid, 1; setp.eq.u32 p, a, 0; @p bra even;
            add.u32 b, tid, 100; shfl.sync.bfly.b32 c, b, 1, 31, -1; bra done;
            even: mov.u32 i, 0;
            count: add.u32 i, i, 1; setp.le.u32 p, i, tid; @p bra count;
            shfl.sync.bfly.b32 d, i, 1, 31, -1; mov.u32 c, d;
            done: st.global.u32 [mine], c;)",
                   .shape = one_warp}) == tabulate(32, [](unsigned i) { return i % 2 == 0 ? i + 101 : i; }));
}

TEST_CASE("a warp comes together after a loop that updates volatile memory, as old reductions expect") {
  CHECK(result_of({.statements = R"(
            .shared .b32 sums[32]; mov.u32 b, sums; mad.lo.u32 b, tid, 4, b; st.volatile.shared.u32 [b], 0; mov.u32 i, 0;
            sum: ld.volatile.shared.u32 a, [b]; add.u32 a, a, 1; st.volatile.shared.u32 [b], a;
            add.u32 i, i, 1; setp.le.u32 p, i, tid; @p bra sum;
            ld.volatile.shared.u32 a, [sums+124]; st.global.u32 [mine], a;)",
                   .shape = one_warp}) == Words(32, 32));
}

TEST_CASE("threads that exit release those that wait for them") {
  CHECK(result_of({.statements = R"(
            setp.ge.u32 p, tid, 20; @p bra end;
            vote.sync.ballot.b32 a, 1, -1; bar.red.popc.u32 b, 0, 1; add.u32 a, a, b; st.global.u32 [mine], a;
            end:)",
                   .shape = {.grid = 1, .block = 70},
                   .buffer = Words(20)}) == Words(20, 0xF'FFFF + 20));
}

TEST_CASE("a warp that arrives and exits counts once") {
  CHECK(result_of({.statements = R"(
            mov.u32 a, %warpid; setp.eq.u32 p, a, 0; @p bar.arrive 1, 96; @p exit;
            setp.eq.u32 p, a, 1; @p bra slow;
            bar.sync 1, 96; ld.global.u32 a, [buffer]; st.global.u32 [buffer+4], a; exit;
            slow: mov.u32 i, 0;
            delay: nanosleep.u32 1; add.u32 i, i, 1; setp.lt.u32 p, i, 100; @p bra delay;
            st.global.u32 [buffer], 7; bar.arrive 1, 96;)",
                   .shape = {.grid = 1, .block = 96},
                   .buffer = Words(2)}) == Words{7, 7});
}

TEST_CASE("an asynchronous copy lands when its group is waited for, and not before") {
  CHECK(result_of({.statements = R"(
            .shared .align 8 .b32 tile[2]; st.shared.u64 [tile], 0;
            cp.async.ca.shared.global [tile], [buffer], 4; cp.async.commit_group;
            cp.async.ca.shared.global [tile+4], [buffer+4], 4, 1; cp.async.commit_group;
            ld.shared.u64 x, [tile]; cp.async.wait_group 1;
            ld.shared.u64 y, [tile]; cp.async.wait_all;
            ld.shared.u64 z, [tile];
            st.global.v2.u64 [buffer], {x, y}; st.global.u64 [buffer+16], z;)",
                   .buffer = {5, 0x1234, 1, 1, 1, 1}}) == Words{0, 0, 5, 0, 5, 0x34});
}

TEST_CASE("an mbarrier waits for the copies that were tied to it") {
  CHECK(result_of({.statements = R"(
            .shared .b32 tile[32]; .shared .b64 full;
            setp.eq.u32 p, tid, 0; @p mbarrier.init.shared.b64 [full], 32; bar.sync 0;
            mov.u32 b, tile; mad.lo.u32 a, tid, 4, b; cp.async.ca.shared.global [a], [mine], 4;
            cp.async.mbarrier.arrive.shared.b64 [full]; mbarrier.arrive.shared.b64 x, [full];
            wait: mbarrier.test_wait.shared.b64 p, [full], x; @!p bra wait;
            mad.lo.s32 a, tid, -4, b; ld.shared.u32 a, [a+124]; st.global.u32 [mine], a;)",
                   .shape = one_warp,
                   .buffer = tabulate(32, [](unsigned i) { return i; })}) ==
        tabulate(32, [](unsigned i) { return 31 - i; }));
}

std::uint32_t tangle(std::uint32_t n) {
  if (n < 2) return n;
  return (n % 2 == 0 ? 3 * tangle(n - 1) : tangle(n - 1) ^ n) + tangle(n - 2);
}

TEST_CASE("threads at different depths of a recursion keep their registers and frames") {
  CHECK(result_of({.statements = "rem.u32 a, tid, 13; call (b), tangle, (a); add.u32 b, b, a; st.global.u32 [mine], b;",
                   .before = R"(.func (.reg .b32 sum) tangle(.reg .b32 n) {
                       .reg .pred small, even; .reg .b32 a, b; .reg .b64 self; .local .b32 kept;
                       mov.u32 sum, n; setp.lt.u32 small, n, 2; @small ret;
                       st.local.u32 [kept], n; and.b32 a, n, 1; setp.eq.u32 even, a, 0;
                       sub.u32 a, n, 1; call (b), tangle, (a);
                       @even mul.lo.u32 b, b, 3; @!even xor.b32 b, b, n;
                       ld.local.u32 a, [kept]; sub.u32 a, a, 2; mov.u64 self, tangle;
                       type: .callprototype (.reg .b32 _) _ (.reg .b32 _); call (a), self, (a), type;
                       add.u32 sum, a, b; })",
                   .shape = {.grid = 2, .block = 45},
                   .buffer = Words(90)}) == tabulate(90, [](unsigned i) { return tangle(i % 45 % 13) + i % 45 % 13; }));
}

TEST_CASE("isspacep tells the state space of a generic address") {
  const auto spaces_of = [](const std::string& make_address) {
    return result_of({.statements = ".local .b32 own;" + make_address + R"(
                          isspacep.global p, x; @p st.global.u32 [buffer], 1;
                          isspacep.shared p, x; @p st.global.u32 [buffer+4], 1;
                          isspacep.local p, x; @p st.global.u32 [buffer+8], 1;
                          isspacep.const p, x; @p st.global.u32 [buffer+12], 1;
                          isspacep.param p, x; @p st.global.u32 [buffer+16], 1;)",
                      .before = ".shared .b32 tile; .const .b32 weight;",
                      .buffer = Words(5)});
  };
  CHECK(spaces_of("mov.u64 x, buffer;") == Words{1, 0, 0, 0, 0});
  CHECK(spaces_of("cvta.shared.u64 x, tile;") == Words{0, 1, 0, 0, 0});
  CHECK(spaces_of("cvta.local.u64 x, own;") == Words{0, 0, 1, 0, 0});
  CHECK(spaces_of("cvta.const.u64 x, weight;") == Words{0, 0, 0, 1, 0});
  CHECK(spaces_of("cvta.param.u64 x, argument;") == Words{1, 0, 0, 0, 1});
}

TEST_CASE("the members of a packed struct pass to a function unaligned") {
  CHECK(result_of({.statements = ".param .align 8 .b8 packed[16]; st.param.u64 [packed+1], 0x500000003;"
                                 "call (a), upper_half, (packed); st.global.u32 [mine], a;",
                   .before = ".func (.reg .b32 half) upper_half(.param .align 8 .b8 packed[16]) {"
                             "ld.param.u32 half, [packed+5]; }",
                   .buffer = Words(1)}) == Words{5});
}

TEST_CASE("an address in a 16-bit register has 16 bits") {
  CHECK(result_of({.statements = R"(
            .shared .b32 cell; st.shared.u32 [cell], 9; mov.u32 a, cell; cvt.u16.u32 h, a;
            add.u16 h, h, 65535; add.u16 h, h, 1; ld.shared.u32 a, [h]; st.global.u32 [mine], a;)",
                   .buffer = Words(1)}) == Words{9});
}

}  // namespace
}  // namespace gpux::test
