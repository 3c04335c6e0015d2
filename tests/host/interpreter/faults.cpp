// What the engine says of kernels that go wrong, that it cannot run, or that pass its limits.
#include <string>
#include <vector>

#include <gpux/host/kernel/limits.hpp>

#include "host/interpreter/small_kernel.hpp"

namespace gpux::test {
namespace {

namespace host = detail::host;
using doctest::Contains;
using std::to_string;

constexpr const char* system_calls =
    ".extern .func (.param .b64 r) malloc(.param .b64 size); .extern .func free(.param .b64 address); "
    ".extern .func __assertfail(.param .b64 text, .param .b64 file, .param .b32 line, .param .b64 function, "
    ".param .b64 unit); ";

/// With the fast paths and without, which must agree up to the first address.
std::string report_of(SmallKernel small) {
  std::string report = error_of(small);
  small.fast_paths = false;
  CHECK(error_of(small).starts_with(report.substr(0, report.find("0x"))));
  return report;
}

TEST_CASE("a report names the access, the buffer, the thread, the block and both lines") {
  CHECK(report_of({.statements = ".loc 1 16 3\nst.global.u32 [mine], tid;",
                   .before = ".file 1 \"add.cu\"",
                   .shape = {.grid = 3, .block = 20}}) ==
        "[out-of-bounds] write of 4 bytes, 0 bytes past the end of a 128-byte buffer (argument 1)\n"
        "  in k, thread (12,0,0) of block (1,0,0)\n"
        "  at add.cu:16 (t.ptx:4: st.global.u32 [mine], tid)");
  CHECK(report_of({.statements = "mov.u32 a, %ctaid.y; setp.eq.u32 p, a, 2; setp.eq.and.u32 p, tid, 23, p; @p trap;",
                   .shape = {.grid = {2, 3}, .block = {3, 5, 2}}})
            .ends_with("thread (2,2,1) of block (0,2,0)\n  at t.ptx:3: @p trap"));
}

TEST_CASE("unchecked, an atomic may use the whole word in which a variable ends, and nothing else may") {
  const std::string variables = ".global .align 4 .b16 three[3]; .shared .align 4 .b16 one;";
  CHECK(run({.statements = R"(
                st.shared.u16 [one], 5; ld.volatile.shared.u32 a, [one]; add.u32 b, a, 1; atom.shared.cas.b32 a, [one], a, b;
                ld.volatile.global.u32 a, [three+4]; add.u32 b, a, 2; atom.global.cas.b32 a, [three+4], a, b;
                ld.shared.u16 a, [one]; ld.global.u16 b, [three+4]; st.global.v2.u32 [buffer], {a, b};)",
             .before = variables,
             .shape = {.grid = 1, .block = 1},
             .buffer = Words(2)})
            .value() == Words{6, 2});
  for (const char* statements : {"ld.global.u32 a, [three+4];", "st.volatile.shared.u32 [one], 1;",
                                 "atom.global.cas.b32 a, [three+8], 0, 1;", "atom.shared.cas.b32 a, [one+4], 0, 1;"}) {
    CHECK(report_of({.statements = statements, .before = variables}).starts_with("[out-of-bounds]"));
  }
}

TEST_CASE("each state space is checked, through its own addresses and generic ones") {
  struct Case {
    const char* statements;
    const char* report;
  };
  const std::vector<Case> cases{
      {"ld.global.u32 a, [buffer+-4];", "read of 4 bytes, 4 bytes before the start of a 128-byte buffer"},
      {"ld.u8 a, [buffer+128];", "read of 1 byte, 0 bytes past the end of a 128-byte buffer"},
      {"red.global.add.u32 [buffer+132], 1;", "atomic update of 4 bytes, 4 bytes past the end"},
      {"mov.u64 x, 0; st.u32 [x+8], 1;", "the null address 0x8"},
      {"st.global.u64 [table+8], 1;", "starting 4 bytes before the end of a 12-byte variable table"},
      {"ld.const.u32 a, [weights+12];", "0 bytes past the end of a 12-byte constant variable weights"},
      {"st.shared.u32 [tile+16], 1;", "0 bytes past the end of 16 bytes of shared memory"},
      {"cvta.shared.u64 x, tile; ld.u32 a, [x+-4];", "4 bytes before the start of 16 bytes of shared memory"},
      {".local .b32 own[2]; st.local.u32 [own+8], 1;", "0 bytes past the end of 8 bytes of local memory"},
      {".local .b32 own[2]; cvta.local.u64 x, own; ld.u32 a, [x+12];",
       "4 bytes past the end of 8 bytes of local memory"},
      {"mov.u64 x, argument; ld.param.u32 a, [x+8];", "8 bytes of parameter memory"},
      {"cvta.param.u64 x, argument; st.u32 [x], 1;", "read-only"},
      {"cvta.shared.u64 x, tile; ld.global.u32 a, [x];", "far from any buffer"},
      {"cp.async.ca.shared.global [tile], [buffer+128], 4;", "0 bytes past the end of a 128-byte buffer"},
      {"mbarrier.init.b64 [buffer], 1;", "must lie in shared memory"},
      {"call (x), malloc, (24); st.u32 [x+24], 1;", "past the end of a 24-byte block of the device heap"},
      {"call (x), malloc, (24); call free, (x); call free, (x);", "already freed"},
      {"call (x), malloc, (24); st.u32 [x], 1; call free, (x); st.u32 [x], 1;", "write of 4 bytes"},
  };
  const std::string variables = ".global .align 8 .b32 table[3]; .const .b32 weights[3]; .shared .b32 tile[4];";
  for (const auto& [statements, expected] : cases) {
    const std::string report = report_of({.statements = statements, .before = system_calls + variables});
    CAPTURE(report);
    CHECK(report.starts_with("[out-of-bounds]"));
    CHECK(report.c_str() == Contains(expected));
  }
}

TEST_CASE("each other kind of fault has its word") {
  const auto faults = [](const std::string& statements, const char* report) {
    const std::string texts = ".global .b8 text[] = {110, 62, 48, 0}; .global .b8 name[] = {102, 0};";
    return fails(run({.statements = statements, .before = system_calls + texts}), Errc::kernel_fault, report);
  };
  CHECK(faults("ld.global.u32 a, [buffer+2];", "[misaligned] read of 4 bytes at offset 2"));
  CHECK(faults("st.global.v4.u32 [buffer+8], {a, a, a, a};", "not aligned to 16 bytes"));
  CHECK(faults("trap;", "[trap]"));
  CHECK(faults("add.u32 a, tid, 16; bar.sync a;", "[barrier] there is no barrier 16"));
  CHECK(faults("movmatrix.sync.aligned.m8n8.trans.b16 a, b;", "needs all 32 lanes"));
  CHECK(faults("mov.u64 x, text; mov.u64 y, name; call __assertfail, (x, y, 7, y, 1);",
               "[assert] assertion `n>0` failed at f:7"));
  CHECK(faults("any: .callprototype _ (); call buffer, any;", "[illegal-instruction] call of 0x"));
  CHECK(faults("table: .branchtargets end; brx.idx 1, table; end:", "entry 1 of a table of 1 target"));
  CHECK(faults("mov.u64 x, 4096; stackrestore.u64 x;", "[stack-overflow] stackrestore"));
}

TEST_CASE("the first faulty block is reported however many threads run the grid") {
  SmallKernel small{.statements = R"(
      setp.gt.u32 p, block, 37; selp.u32 i, 1, 20000, p;
      delay: sub.u32 i, i, 1; setp.ne.u32 q, i, 0; @q bra delay;
      setp.ge.u32 p, block, 37; @p trap;)",
                    .shape = {.grid = 200, .block = 8}};
  const std::string alone = error_of(small);
  CHECK(alone.c_str() == Contains("block (37,0,0)"));
  small.threads = 4;
  for (int i = 0; i < 5; ++i) CHECK(error_of(small) == alone);
}

TEST_CASE("a fault ends the blocks that wait for the faulty one") {
  CHECK(fails(run({.statements = "setp.eq.u32 p, block, 5; @p trap;"
                                 "wait: ld.volatile.global.u32 a, [buffer]; setp.eq.u32 p, a, 0; @p bra wait;",
                   .shape = {.grid = 8, .block = 32}}),
              Errc::kernel_fault, "block (5,0,0)"));
}

TEST_CASE("a deadlock says who waits where") {
  const std::string barriers = report_of(
      {.statements = "setp.lt.u32 p, tid, 32;\n@p bar.sync 1;\n@!p bar.sync 2;", .shape = {.grid = 1, .block = 96}});
  CHECK(barriers.starts_with("[deadlock]"));
  CHECK(barriers.c_str() == Contains("threads 0-31 wait at t.ptx:4: @p bar.sync 1"));
  CHECK(barriers.c_str() == Contains("threads 32-95 wait at t.ptx:5: @!p bar.sync 2"));
  CHECK(report_of({.statements = "setp.lt.u32 p, tid, 4;\n@p shfl.sync.idx.b32 a, tid, 0, 31, -1;\nbar.sync 0;",
                   .shape = {.grid = 1, .block = 32}})
            .c_str() == Contains("threads 0-3 wait at t.ptx:4"));
}

TEST_CASE("what is not implemented is refused by name, if the kernel can reach it") {
  const std::string functions = ".extern .func missing(); .func newer() { tcgen05.fence::before_thread_sync; }";
  CHECK(fails(run({.statements = "call newer;", .before = functions}), Errc::unsupported, "tcgen05"));
  CHECK(fails(run({.statements = "call missing;", .before = functions}), Errc::unsupported, "function missing"));
  CHECK(fails(run({.statements = "\ncvt.rs.f16x2.f32 a, b, c, d;"}), Errc::unsupported, "t.ptx:4"));
  CHECK(run({.statements = "ret;", .before = functions}).has_value());
}

TEST_CASE("variables may fill their state spaces, and no more") {
  const auto array = [](const char* space, auto size) { return space + (" .b8 v[" + to_string(size) + "];"); };
  CHECK(run({.statements = "", .before = array(".const", host::most_constant_bytes)}).has_value());
  CHECK(fails(run({.statements = "", .before = array(".const", host::most_constant_bytes + 1)}), Errc::compile_failed,
              "constant variables"));
  CHECK(run({.statements = array(".local", host::most_stack_bytes) + "st.local.u8 [v], 1;"}).has_value());
  CHECK(fails(run({.statements = array(".local", host::most_stack_bytes + 1) + "st.local.u8 [v], 1;"}),
              Errc::compile_failed, "local memory"));
  CHECK(fails(run({.statements = array(".shared", host::most_static_shared_bytes) + "st.shared.u8 [v], 1;"}),
              Errc::compile_failed, "shared memory"));
}

TEST_CASE("malloc gives null while the heap is full") {
  CHECK(run({.statements = "call (x), malloc, (" + to_string(host::device_heap_bytes) + R"();
                 call (y), malloc, (1); call free, (x); call (z), malloc, (1);
                 set.ne.u32.u64 a, x, 0; set.ne.u32.u64 b, y, 0; set.ne.u32.u64 c, z, 0;
                 call (x), malloc, (-1); set.ne.u32.u64 d, x, 0; st.global.v4.u32 [buffer], {a, b, c, d};)",
             .before = system_calls,
             .buffer = Words(4)})
            .value() == Words{~0U, 0, ~0U, 0});
}

TEST_CASE("an aligned allocation is aligned, or null") {
  CHECK(run({.statements = R"(
                 call (x), __cuda_syscall_aligned_malloc, (4, 4096); st.u32 [x], 1; call free, (x);
                 call (y), __cuda_syscall_aligned_malloc, (4, 0x4000000000000000);
                 and.b64 x, x, 4095; st.global.v2.u64 [buffer], {x, y};)",
             .before = std::string(system_calls) + ".extern .func (.param .b64 r) __cuda_syscall_aligned_malloc("
                                                   ".param .b64 size, .param .b64 alignment);",
             .buffer = Words(4, 1)})
            .value() == Words(4));
}

TEST_CASE("calls and the stack have limits") {
  const std::string descend =
      ".func descend(.reg .b32 n) { .reg .pred p; sub.u32 n, n, 1; setp.ne.u32 p, n, 0; "
      "@p call descend, (n); }";
  const auto to_depth = [&](unsigned depth) {
    return run({.statements = "call descend, (" + to_string(depth) + ");", .before = descend});
  };
  CHECK(to_depth(host::deepest_call).has_value());
  CHECK(fails(to_depth(host::deepest_call + 1), Errc::kernel_fault, "[stack-overflow] calls nest"));
  CHECK(fails(run({.statements = "alloca.u64 x, -8;"}), Errc::kernel_fault, "[stack-overflow]"));
  CHECK(fails(run({.statements = "call big;", .before = ".func big() { .local .b8 v[200000]; call big; }"}),
              Errc::kernel_fault, "[stack-overflow]"));
}

TEST_CASE("the registers that a recursion saves count as stack") {
  const std::string hoard = ".func hoard(.reg .b32 n) { .reg .pred p; .reg .b32 r<200>;" +
                            numbered("add.u32 r#, n, 1;", 200) + "sub.u32 n, n, 1; setp.ne.u32 p, n, 0;" +
                            "@p call hoard, (n);" + numbered("add.u32 n, n, r#;", 200) + "}";
  const auto to_depth = [&](unsigned depth) {
    return run(
        {.statements = "call hoard, (" + to_string(depth) + ");", .before = hoard, .shape = {.grid = 1, .block = 16}});
  };
  CHECK(to_depth(100).has_value());
  CHECK(fails(to_depth(4000), Errc::kernel_fault, "[stack-overflow]"));
}

TEST_CASE("a kernel that holds too many values is refused") {
  const unsigned count = host::most_live_values + 1;
  CHECK(fails(run({.statements = ".reg .b32 r<" + to_string(count) + ">;" + numbered("add.u32 a, a, r#;", count)}),
              Errc::unsupported, "limit"));
}

TEST_CASE("many values that stay live across many blocks are refused") {
  CHECK(fails(run({.statements = ".reg .b32 r<20000>;" + numbered("@p add.u32 r#, a, 1; add.u32 a, a, r#;", 20000)}),
              Errc::unsupported, "limit"));
}

TEST_CASE("a kernel's own parameter cannot be passed on as a call's") {
  const std::string functions = ".func take(.param .b64 v) { ret; } .func (.param .b64 v) give() { ret; }";
  CHECK(fails(run({.statements = "call take, (argument);", .before = functions}), Errc::compile_failed, "t.ptx:3"));
  CHECK(fails(run({.statements = "call (argument), give;", .before = functions}), Errc::compile_failed, "t.ptx:3"));
}

TEST_CASE("a call through a pointer of the wrong type stays within the stack") {
  CHECK(run({.statements = "mov.u64 x, open; cast: .callprototype (.param .b32 _) _ (.param .b32 _);"
                           "call (a), x, (0x7fff0000), cast;",
             .before = ".func (.param .b32 result) open(.param .b8 rest[]) { ret; }"})
            .has_value());
}

}  // namespace
}  // namespace gpux::test
