// Whole kernels as compiled code: they must do what they do in the interpreter, and mostly stay compiled.
#include <cstdint>
#include <string>
#include <string_view>

#include "host/interpreter/small_kernel.hpp"
#include "host/jit/random_program.hpp"
#include "support/llvm.hpp"
#include "support/setting.hpp"

namespace gpux::test {
namespace {

struct Ending {
  Words words;
  std::string error;
  unsigned hand_overs = 0;
};

Ending ending_in(HostEngine engine, SmallKernel small) {
  Ending ending;
  small.engine = engine;
  small.on_hand_over = [&](std::string_view) { ++ending.hand_overs; };
  const Expected<Words> result = run(small);
  if (result) ending.words = *result;
  if (!result) ending.error = result.error().message();
  return ending;
}

/// The JIT's, which must be the interpreter's.
Ending ending_of(const SmallKernel& small) {
  const Ending expected = ending_in(HostEngine::interpreter, small);
  Ending ending = ending_in(HostEngine::jit, small);
  REQUIRE_MESSAGE(ending.error == expected.error, small.text());
  REQUIRE_MESSAGE(ending.words == expected.words, small.text());
  return ending;
}

Words compiled_result(const SmallKernel& small) {
  const Ending ending = ending_of(small);
  CHECK(ending.error == "");
  CHECK(ending.hand_overs == 0);
  return ending.words;
}

Words handed_over_result(const SmallKernel& small) {
  const Ending ending = ending_of(small);
  CHECK(ending.error == "");
  CHECK(ending.hand_overs > 0);
  return ending.words;
}

bool faults_with(const SmallKernel& small, std::string_view part) {
  return ending_of(small).error.find(part) != std::string::npos;
}

TEST_SUITE("compiled kernels" * doctest::skip(!has_jit())) {
  TEST_CASE("random programs end alike in both engines") {
    const std::uint32_t first = setting("GPUX_TEST_SEED", 0);
    const std::uint32_t count = setting("GPUX_TEST_COUNT", 48);
    for (std::uint32_t seed = first; seed < first + count; ++seed) {
      CAPTURE(seed);
      const std::string error = ending_of(RandomProgram(seed).kernel()).error;
      CHECK_MESSAGE((error.empty() || (seed % 8 == 7 && error.starts_with('['))), error);
    }
  }

  TEST_CASE("an index may wrap within a warp before it is widened") {
    CHECK(compiled_result({.statements = R"(
              add.u32 a, tid, 0x7ffffff0; mul.wide.s32 x, a, 1; shr.u64 x, x, 32; cvt.u32.u64 a, x;
              sub.u32 b, tid, 1; mad.wide.u32 y, b, 4, buffer; setp.ne.u32 p, tid, 0; @p st.global.u32 [y], a;)",
                           .shape = {.grid = 1, .block = 32}}) ==
          tabulate(32, [](unsigned i) { return i >= 15 && i < 31 ? ~0U : 0; }));
  }

  TEST_CASE("a choice that the shape of the block decides is a constant") {
    CHECK(compiled_result({.statements = R"(
              ld.global.u32 b, [mine]; mov.u32 d, %tid.y; setp.eq.u32 p, d, 0; selp.b32 a, 7, b, p; setp.eq.u32 q, b, tid; selp.b32 c, 2, 2, q;
              bar.sync 0; add.u32 a, a, c; st.global.u32 [mine], a;)",
                           .shape = {.grid = 1, .block = 32}}) == Words(32, 9));
  }

  TEST_CASE("what is known of a value's bits on one side of a branch does not hold after it") {
    CHECK(compiled_result({.statements = R"(
              ld.global.u32 b, [mine]; and.b32 c, tid, 1; setp.eq.u32 p, c, 0; @p bra whole; ld.global.u8 a, [mine]; bra join;
              whole: xor.b32 a, b, c; join: shr.u32 a, a, 8; st.global.u32 [mine], a;)",
                           .shape = {.grid = 1, .block = 2},
                           .buffer = Words(2, 0x1234)}) == Words{0x12, 0});
  }

  TEST_CASE("lanes that have left by one arm do not come back in the other, whichever of two branches parted them") {
    CHECK(compiled_result({.statements = R"(
              setp.eq.u32 p, block, 0; @p bra second; setp.lt.u32 q, tid, 1; @q bra one; bra other;
              second: setp.lt.u32 q, tid, 2; @q bra one; bra other;
              one: red.global.add.u32 [mine], 1; ret; other: red.global.add.u32 [mine], 16;)",
                           .shape = {.grid = 2, .block = 3},
                           .buffer = Words(6)}) == Words{1, 1, 16, 1, 16, 16});
  }

  TEST_CASE("a join that a constant branch leaves with one way in is skipped when no lane takes that") {
    CHECK(compiled_result({.statements = R"(
              setp.gt.u32 p, tid, 999; @p bra met; mov.u32 a, %tid.y; setp.eq.u32 q, a, 0; @q bra end;
              met: st.global.u32 [buffer], 1; shfl.sync.idx.b32 a, tid, 0, 31, -1; end: st.global.u32 [mine+4], 2;)",
                           .shape = {.grid = 1, .block = 64},
                           .buffer = Words(65)}) == tabulate(65, [](unsigned i) { return i == 0 ? 0U : 2U; }));
  }

  TEST_CASE("some lanes may replace bits of a register with those of one that lies in memory") {
    CHECK(compiled_result({.statements = R"(
              ld.global.u32 a, [mine]; popc.b32 b, a; not.b32 a, a; bar.sync 0; popc.b32 b, b; and.b32 c, b, 1;
              setp.eq.u32 p, c, 0; @p copysign.f32 b, a, b; st.global.u32 [mine], b;)",
                           .shape = {.grid = 1, .block = 2},
                           .buffer = Words{1, 7}}) == Words{1, 0x80000002});
  }

  TEST_CASE("a long loop that uses what its atomics give does not count as waiting") {
    CHECK(compiled_result({.statements = R"(
              mov.u32 i, 0; mov.u32 d, 0; again: atom.global.max.u32 a, [buffer+4], i; setp.ge.u32 q, a, i; @q bra next;
              add.u32 d, d, 1; next: add.u32 i, i, 1; setp.lt.u32 p, i, 5000; @p bra again; st.global.u32 [buffer], d;)",
                           .buffer = Words(2)}) == Words{4999, 4999});
  }

  TEST_CASE("what lanes bring out of a loop in different rounds is their own") {
    CHECK(compiled_result({.statements = R"(
              mov.u32 i, 0; again: add.u32 i, i, 3; setp.lt.u32 p, i, tid; @p bra again; st.global.u32 [mine], i;)",
                           .shape = {.grid = 1, .block = 32}}) ==
          tabulate(32, [](unsigned i) { return i == 0 ? 3 : (i + 2) / 3 * 3; }));
  }

  TEST_CASE("a NaN that was computed is the GPU's, and one that was loaded is kept, on either side of a barrier") {
    CHECK(compiled_result({.statements = R"(
              ld.global.u32 a, [mine]; setp.eq.u32 p, tid, 0; @p add.f32 a, a, a; mul.f32 b, a, a; bar.sync 0;
              st.global.u32 [mine], a; st.global.u32 [mine+8], b;)",
                           .shape = {.grid = 1, .block = 2},
                           .buffer = Words(4, 0xff800001)}) == Words{0x7fffffff, 0xff800001, 0x7fffffff, 0x7fffffff});
  }

  TEST_CASE("threads may leave before and between barriers") {
    CHECK(compiled_result({.statements = R"(
              setp.ge.u32 p, tid, 50; @p bra late; bar.sync 0; setp.lt.u32 p, tid, 10; @p ret;
              bar.red.popc.u32 a, 0, !p; st.global.u32 [mine], a; ret; late: st.global.u32 [mine], 1;)",
                           .shape = {.grid = 1, .block = 64},
                           .buffer = Words(64)}) ==
          tabulate(64, [](unsigned i) { return (i >= 10 && i < 50 ? 40U : 0) + (i >= 50 ? 1 : 0); }));
  }

  TEST_CASE("calls through a pointer and tables of branches stay compiled") {
    CHECK(compiled_result({.statements = R"(
              targets: .branchtargets even, odd; and.b32 a, tid, 1; brx.idx a, targets;
              even: mov.u64 x, twice; bra go; odd: mov.u64 x, negated;
              go: shape: .callprototype (.reg .b32 _) _ (.reg .b32 _); call (b), x, (tid), shape;
              st.global.u32 [mine], b;)",
                           .before = ".func (.reg .b32 r) twice(.reg .b32 n) { add.u32 r, n, n; } "
                                     ".func (.reg .b32 r) negated(.reg .b32 n) { neg.s32 r, n; }",
                           .shape = {.grid = 1, .block = 32}}) ==
          tabulate(32, [](unsigned i) { return i % 2 == 0 ? 2 * i : 0 - i; }));
  }

  TEST_CASE("ragged gathers, which run a thread at a time, keep their barriers and their faults") {
    SmallKernel small{.statements = R"(
              ld.global.u32 a, [mine]; mov.u32 d, 0; and.b32 i, a, 3;
              again: mad.wide.u32 x, a, 4, buffer; ld.global.nc.u32 a, [x]; mad.wide.u32 x, a, 4, buffer;
              ld.global.nc.u32 a, [x]; add.u32 d, d, a; sub.s32 i, i, 1; setp.ge.s32 p, i, 0; @p bra again;
              bar.sync 0; st.global.u32 [mine], d;)",
                      .shape = {.grid = 1, .block = 40},
                      .buffer = tabulate(40, [](unsigned i) { return (i + 1) % 40; })};
    CHECK(compiled_result(small)[0] == 3 + 5);
    small.buffer[39] = 41;
    CHECK(faults_with(small, "thread (39,0,0)"));
  }

  TEST_CASE("the interpreter takes over in a recursive call, with the frames that were inlined") {
    CHECK(handed_over_result(
              {.statements = "call (a), sum, (tid); st.global.u32 [mine], a;",
               .before = ".func (.reg .b32 r) sum(.reg .b32 n) { .local .b32 kept; .reg .pred p; .reg .b32 m; "
                         "st.local.u32 [kept], n; mov.u32 r, 0; setp.eq.u32 p, n, 0; @p ret; sub.u32 m, n, 1; "
                         "call (r), sum, (m); ld.local.u32 m, [kept]; add.u32 r, r, m; add.u32 r, r, n; }",
               .shape = {.grid = 1, .block = 32}}) == tabulate(32, [](unsigned i) { return i * (i + 1); }));
  }

  TEST_CASE("of functions that call one another through pointers, the first call is compiled, and not every chain") {
    const std::string call_next =
        "and.b32 m, n, 7; mul.wide.u32 y, m, 8; mov.u64 f, table; add.u64 f, f, y; ld.global.u64 f, [f]; "
        "type: .callprototype (.reg .b32 _) _ (.reg .b32 _); call (r), f, (n), type; ";
    std::string declarations;
    std::string definitions;
    for (int i = 0; i < 8; ++i) {
      const std::string head = detail::concat(".func (.reg .b32 r) f", i, "(.reg .b32 k)");
      declarations += head + "; ";
      definitions +=
          detail::concat(head, "{ .reg .pred q; .reg .b32 m, n; .reg .b64 f, y; mov.u32 r, 0; ",
                         "setp.eq.u32 q, k, 0; @q ret; sub.u32 n, k, 1; ", call_next, "add.u32 r, r, ", i, "; } ");
    }
    const auto from = [&](int depth) {
      return SmallKernel{
          .statements = detail::concat("{ .reg .b32 m, n, r; .reg .b64 f, y; mov.u32 n, ", depth, "; ", call_next,
                                       "st.global.u32 [mine], r; }"),
          .before = declarations + ".global .u64 table[8] = {f0, f1, f2, f3, f4, f5, f6, f7}; " + definitions,
          .shape = {.grid = 1, .block = 2},
          .buffer = Words(2, 99)};
    };
    CHECK(compiled_result(from(0)) == Words(2, 0));
    CHECK(handed_over_result(from(7)) == Words(2, 28));
  }

  TEST_CASE("it takes over when threads meet from different places") {
    for (const std::string meeting : {"bar.sync 0;", "bar.warp.sync -1;"}) {
      for (const std::string bit : {"1", "32"}) {
        const Ending ending = ending_of(
            {.statements = detail::concat(
                 "and.b32 a, tid, ", bit, "; setp.eq.u32 p, a, 0; @p bra other; add.u32 b, tid, 100; ", meeting,
                 " bra done; other: mul.lo.u32 b, tid, 2; ", meeting, " done: st.global.u32 [mine], b;"),
             .shape = {.grid = 1, .block = 64},
             .buffer = Words(64)});
        CHECK(ending.words[33] == 133);
        CHECK(ending.hand_overs == (bit == "32" && meeting != "bar.sync 0;" ? 0 : 1));
      }
    }
  }

  TEST_CASE("it takes over in a loop with two entries, and in one that waits for a later warp") {
    CHECK(handed_over_result({.statements = R"(
              mov.u32 a, 0; setp.eq.u32 p, tid, 0; @p bra second;
              first: add.u32 a, a, 1; second: add.u32 a, a, 10; setp.lt.u32 p, a, 30; @p bra first;
              st.global.u32 [mine], a;)",
                              .shape = {.grid = 1, .block = 2},
                              .buffer = Words(2)}) == Words{32, 33});
    CHECK(handed_over_result({.statements = R"(
              setp.eq.u32 p, tid, 63; @p st.volatile.global.u32 [buffer+256], 9;
              wait: ld.volatile.global.u32 a, [buffer+256]; setp.eq.u32 p, a, 0; @p bra wait; st.global.u32 [mine], a;)",
                              .shape = {.grid = 1, .block = 64},
                              .buffer = Words(65)}) == Words(65, 9));
  }

  TEST_CASE("a block that waits across its barriers lets a later one run") {
    CHECK(compiled_result({.statements = R"(
              setp.eq.u32 p, block, 1; @p st.global.u32 [buffer], 5;
              wait: bar.sync 0; ld.global.u32 a, [buffer]; setp.eq.u32 p, a, 0; @p bra wait; st.global.u32 [mine+4], a;)",
                           .shape = {.grid = 2, .block = 1},
                           .buffer = Words(3)}) == Words(3, 5));
  }

  TEST_CASE("one access may reach global, shared and local memory, lane by lane and in turns") {
    CHECK(compiled_result({.statements = R"(
              .shared .align 8 .b64 tile[32]; .local .align 8 .b64 own[2]; mov.u32 i, 0; mov.u32 d, 0;
              again: add.u32 a, tid, i; rem.u32 a, a, 3; mad.wide.u32 x, tid, 8, buffer; add.u64 x, x, 128;
              cvta.shared.u64 y, tile; mad.wide.u32 y, tid, 8, y; setp.eq.u32 p, a, 1; selp.b64 x, y, x, p;
              cvta.local.u64 y, own; setp.eq.u32 p, a, 2; selp.b64 x, y, x, p;
              st.v2.u32 [x], {tid, i}; ld.u64 z, [x]; ld.s8 c, [x+4]; mov.b64 {a, b}, z; add.u32 d, d, a; add.u32 d, d, b;
              add.u32 d, d, c; add.u32 i, i, 1; setp.lt.u32 p, i, 4; @p bra again; st.global.u32 [mine], d;)",
                           .shape = {.grid = 1, .block = 32},
                           .buffer = Words(96)})[31] == 4 * 31 + 2 * 6);
  }

  TEST_CASE("the fault that is reported is the first in step, though a lower warp runs first") {
    CHECK(faults_with({.statements = "mov.u64 x, mine; again: ld.global.u32 a, [x]; add.u64 x, x, 512; bra again;",
                       .shape = {.grid = 1, .block = 128},
                       .buffer = Words(1000)},
                      "thread (104,0,0)"));
    CHECK(faults_with({.statements = "ld.global.u32 a, [mine]; trap;", .shape = {.grid = 1, .block = 64}},
                      "[out-of-bounds]"));
  }

  TEST_CASE("of accesses to shared memory that are checked together, the first to be wrong is reported") {
    CHECK(faults_with({.statements = R"(.shared .align 4 .b32 tile[64]; mov.u32 a, tile; mad.lo.u32 a, tid, 4, a;
              ld.shared.u32 b, [a]; ld.global.u32 c, [mine+64];
              st.shared.u32 [a+30000], b;)",
                       .shape = {.grid = 1, .block = 32}},
                      "read of 4 bytes"));
  }

  TEST_CASE("the automatic engine changes to compiled code within a long launch, and leaves a short one alone") {
    // Only compiled code hands the last block over, at its loop with two entries.
    SmallKernel small{.statements = R"(
              mov.u32 i, 0; mov.u32 a, tid; work: popc.b32 b, a; mad.lo.u32 a, a, 5, b; add.u32 i, i, 1; setp.lt.u32 p, i, 2000;
              @p bra work; mov.u32 b, %nctaid.x; add.u32 c, block, 1; setp.ne.u32 p, b, c; @p ret;
              setp.eq.u32 p, tid, 0; @p bra second; first: add.u32 i, i, 1; second: add.u32 i, i, 1;
              setp.lt.u32 p, i, 2009; @p bra first; st.global.u32 [buffer], 1;)",
                      .shape = {.grid = 1, .block = 2}};
    CHECK(ending_in(HostEngine::automatic, small).hand_overs == 0);
    small.shape = {.grid = 20'000, .block = 32};
    const Ending ending = ending_in(HostEngine::automatic, small);
    CHECK(ending.hand_overs == 1);
    CHECK(ending.words.at(0) == 1);
  }
}

}  // namespace
}  // namespace gpux::test
