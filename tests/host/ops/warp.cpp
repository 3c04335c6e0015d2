// Shuffles, votes, reductions and the moves of 8 × 8 matrices.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>

#include <doctest/doctest.h>

#include "warp_statement.hpp"

namespace gpux::test {
namespace {

namespace ops = detail::host::ops;

Row lane_numbers() {
  return row_of([](unsigned lane) { return lane; });
}

/// Its 16-bit elements hold their own indices.
TestWarp with_numbered_memory() {
  TestWarp warp;
  warp.memory.bytes.resize(512);
  for (unsigned i = 0; i < 256; ++i) warp.memory.set_element(i, 16, i);
  return warp;
}

}  // namespace

TEST_CASE("a shuffle stays in its segment, as CUDA C++ describes for each width") {
  using enum ops::ShuffleMode;
  for (unsigned width = 1; width <= 32; width *= 2) {
    const unsigned segments = (32 - width) << 8;
    for (unsigned lane = 0; lane < 32; ++lane) {
      for (unsigned b = 0; b < 32; ++b) {
        const unsigned place = lane % width;
        const unsigned first = lane - place;
        CHECK(shuffle_source(index, lane, b + 64, segments | 31).lane == first + b % width);
        CHECK(shuffle_source(up, lane, b, segments).lane == (b <= place ? lane - b : lane));
        CHECK(shuffle_source(down, lane, b, segments | 31).lane == (place + b < width ? lane + b : lane));
        CHECK(shuffle_source(butterfly, lane, b, segments | 31).lane == ((lane ^ b) < first + width ? lane ^ b : lane));
      }
    }
  }
}

TEST_CASE("a shuffle says whether its source was in range") {
  const Rows out = TestWarp{}.run("shfl.sync.down.b32 %r0|%p0, %r1, 3, 31, -1", {lane_numbers()});
  CHECK(out[0] == row_of([](unsigned lane) { return lane < 29 ? lane + 3 : lane; }));
  CHECK(out[1] == row_of([](unsigned lane) { return lane < 29 ? 1U : 0U; }));
}

TEST_CASE("a shuffle from a lane that takes no part gives zero") {
  const Rows out = TestWarp{.members = 0xFFFF}.run("shfl.sync.down.b32 %r0, %r1, 8, 31, -1", {lane_numbers()});
  CHECK(out[0][7] == 15);
  CHECK(out[0][8] == 0);
}

TEST_CASE("a vote counts only members") {
  TestWarp warp{.members = 0x0F0F};
  const auto vote = [&](const std::string& kind, std::uint32_t ayes) {
    const Row voices = row_of([ayes](unsigned lane) { return ayes >> lane & 1; });
    return warp.run("vote.sync." + kind + ", %p1, 0x0F0F", {voices})[0][8];
  };
  CHECK(vote("ballot.b32 %r0", 0x00FF) == 0x000F);
  CHECK(vote("all.pred %p0", 0x0F0F) == 1);
  CHECK(vote("all.pred %p0", 0xFFFE) == 0);
  CHECK(vote("any.pred %p0", 0x0800) == 1);
  CHECK(vote("any.pred %p0", 0xF0F0) == 0);
  CHECK(vote("uni.pred %p0", 0x0000) == 1);
  CHECK(vote("uni.pred %p0", 0x0F0F) == 1);
  CHECK(vote("uni.pred %p0", 0x0001) == 0);
}

TEST_CASE("match finds the members that hold the same bits") {
  const Row values = row_of([](unsigned lane) { return std::uint64_t{lane / 4} << 32; });
  const Row any = TestWarp{.members = 0x7E}.run("match.any.sync.b64 %r0, %d0, 0x7E", {values})[0];
  CHECK(any[1] == 0x0E);
  CHECK(any[6] == 0x70);
  CHECK(TestWarp{.members = 0x70}.run("match.all.sync.b64 %r0|%p0, %d0, 0x70", {values}) ==
        Rows{uniform(0x70), uniform(1)});
  CHECK(TestWarp{.members = 0x78}.run("match.all.sync.b64 %r0|%p0, %d0, 0x78", {values}) ==
        Rows{uniform(0), uniform(0)});
}

TEST_CASE("redux of two members is the operation on their values") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    const Row values = row_of([&](unsigned) { return random() >> 32; });
    const std::size_t low = random() % 16;
    const std::size_t high = 16 + random() % 16;
    const auto a = static_cast<std::uint32_t>(values[low]);
    const auto b = static_cast<std::uint32_t>(values[high]);
    const bool a_is_less = static_cast<std::int32_t>(a) < static_cast<std::int32_t>(b);

    TestWarp warp{.members = 1U << low | 1U << high};
    const auto reduce = [&](const std::string& kind) {
      return warp.run("redux.sync." + kind + " %r0, %r1, %r2", {values, uniform(warp.members)})[0][high];
    };
    CHECK(reduce("add.s32") == a + b);
    CHECK(reduce("min.u32") == std::min(a, b));
    CHECK(reduce("max.u32") == std::max(a, b));
    CHECK(reduce("min.s32") == (a_is_less ? a : b));
    CHECK(reduce("max.s32") == (a_is_less ? b : a));
    CHECK(reduce("and.b32") == (a & b));
    CHECK(reduce("or.b32") == (a | b));
    CHECK(reduce("xor.b32") == (a ^ b));
  }
  CHECK(TestWarp{}.run("redux.sync.add.u32 %r0, %r1, -1", {lane_numbers()})[0] == uniform(496));
}

TEST_CASE("elect picks the lowest member") {
  const Row only_lane_4 = row_of([](unsigned lane) { return lane == 4 ? 1U : 0U; });
  CHECK(TestWarp{.members = 0xF0}.run("elect.sync %r0|%p0, 0xF0", {}) == Rows{uniform(4), only_lane_4});
  CHECK(TestWarp{.members = 0xF0}.run("elect.sync _|%p0, 0xF0", {}).back() == only_lane_4);
}

TEST_CASE("ldmatrix deals each row out to four lanes, and stmatrix puts it back") {
  const Row addresses = row_of([](unsigned lane) { return (31 - lane) * 16; });
  const auto element = [](unsigned row, unsigned column) { return (23 - row) * 8 + column; };  // Of the second matrix.
  for (const std::string transposed : {"", ".trans"}) {
    const std::string form = ".sync.aligned.m8n8.x4" + transposed + ".shared.b16 ";
    TestWarp source = with_numbered_memory();
    const Rows tiles = source.run("ldmatrix" + form + registers(4) + ", [%r9]", {addresses});
    CHECK(tiles[1] == row_of([&](unsigned lane) {
            const unsigned line = lane / 4;
            const unsigned along = lane % 4 * 2;
            return transposed.empty() ? element(line, along) | element(line, along + 1) << 16
                                      : element(along, line) | element(along + 1, line) << 16;
          }));

    TestWarp target;
    target.memory.bytes.resize(512);
    target.run("stmatrix" + form + "[%r9], " + registers(4), joined({{addresses}, tiles}));
    CHECK(target.memory.bytes == source.memory.bytes);
  }
}

TEST_CASE("ldmatrix needs aligned addresses, but only from the lanes that give a row") {
  TestWarp warp = with_numbered_memory();
  const Row addresses = row_of([](unsigned lane) { return lane < 8 ? 16 * lane : 8U; });
  warp.run("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [%r1]", {addresses});
  CHECK(warp.memory.faults == 0);
  warp.run("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r0, %r1}, [%r1]", {addresses});
  CHECK(warp.memory.faults == 8);
}

TEST_CASE("movmatrix transposes as ldmatrix.trans does") {
  TestWarp warp = with_numbered_memory();
  const Row addresses = row_of([](unsigned lane) { return 16 * lane; });
  const Rows plain = warp.run("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [%r1]", {addresses});
  CHECK(warp.run("movmatrix.sync.aligned.m8n8.trans.b16 %r0, %r1", plain) ==
        warp.run("ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%r0}, [%r1]", {addresses}));
}

TEST_CASE("other instructions have no warp function") {
  for (const char* statement : {"add.u32 %r0, %r1, 1", "activemask.b32 %r0", "wgmma.fence.sync.aligned"}) {
    CHECK(!ops::warp_function(parse_statement(statement)));
  }
}

}  // namespace gpux::test
