// Seeded kernels must give the same result with the fast paths and without, and in a block as a thread at a time.
#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>

#include <gpux/core/message.hpp>

#include "host/interpreter/small_kernel.hpp"

namespace gpux::test {
namespace {

using detail::join;
using std::to_string;

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  int between(int least, int most) {
    return least + static_cast<int>(random_() % static_cast<unsigned>(most - least + 1));
  }

  template <class... Choices>
  std::string pick(const Choices&... choices) {
    const std::array<std::string, sizeof...(Choices)> all{choices...};
    return all[random_() % all.size()];
  }

  Dim3 block() {
    const int width = between(0, 2) == 0 ? 8 * between(1, 5) : between(1, 37);
    return {width, between(1, 4), between(1, 2)};
  }

  /// Sets `p` in all threads, in a range of them, in some columns or in a scattered few.
  std::string subset() {
    const std::string bound = to_string(between(1, 40));
    return pick("setp.eq.u32 p, tid, tid;", "setp.lt.u32 p, tid, " + bound + ";", "setp.ge.u32 p, tid, " + bound + ";",
                "mov.u32 i, %tid.x; setp.lt.u32 p, i, " + bound + ";",
                "and.b32 i, tid, " + bound + "; setp.eq.u32 p, i, 0;");
  }

 private:
  std::mt19937 random_;
};

/// Whether the kernel ran to its end.
bool check_agreement(SmallKernel small) {
  INFO(small.statements, "\nblock ", small.shape.block.x, ",", small.shape.block.y, ",", small.shape.block.z);
  const Expected<Words> fast = run(small);
  small.fast_paths = false;
  const Expected<Words> general = run(small);
  REQUIRE(fast.has_value() == general.has_value());
  if (fast) {
    REQUIRE(fast.value() == general.value());
  } else {
    REQUIRE(fast.error().code() == Errc::kernel_fault);
    REQUIRE(fast.error().message() == general.error().message());
  }
  return fast.has_value();
}

/// Each thread accesses an element of its own, so that the outermost ones lie at the buffer's ends or just beyond.
SmallKernel access_at_edges(Dice& dice) {
  const Dim3 block = dice.block();
  const auto width = static_cast<int>(block.x);
  const auto rows = static_cast<int>(block.y * block.z);
  const int element = 1 << dice.between(0, 3);
  const bool is_pair = dice.between(0, 3) == 0;
  const int size = is_pair ? 2 * element : element;
  const int step = size * dice.between(1, 2);
  const int pitch = step * (width + dice.between(0, 2));
  const int extent = (width - 1) * step + (rows - 1) * pitch + size;
  const auto words = static_cast<std::uint32_t>(extent + 3) / 4;
  const bool backwards = dice.between(0, 2) == 0;
  const int stray = dice.between(0, 2) == 0 ? dice.between(-2, 2) * size + dice.between(0, 5) / 5 : 0;

  const std::string sign = backwards ? "-" : "";
  const std::string type = dice.pick(".u", ".s") + to_string(8 * element);
  const std::string access = dice.pick("", ".global") + (is_pair ? ".v2" : "") + type;
  const std::string value = element == 8 || (element == 4 && dice.between(0, 1) == 0) ? "y" : "a";
  const std::string other = value == "y" ? "z" : "b";
  const std::string values = is_pair ? "{" + value + ", " + other + "}" : value;
  const std::string place = "[x+" + to_string(stray + (backwards ? extent - size : 0)) + "]";

  std::string text = "mov.u32 a, %tid.x; mov.u32 b, %tid.y; mov.u32 c, %tid.z;";
  text += "mad.lo.u32 b, c, " + to_string(block.y) + ", b; mul.lo.s32 a, a, " + sign + to_string(step) + ";";
  text += "mad.lo.s32 a, b, " + sign + to_string(pitch) + ", a; mad.wide.s32 x, a, 1, buffer;";
  text += dice.subset() + "@!p ret; ld" + access + " " + values + ", " + place + ";";
  text += "shr.u64 y, y, 3; shr.u32 a, a, 3; add.u32 a, a, tid;";
  text += "st" + access + " " + place + ", " + values + ";";
  return {.statements = text, .shape = {.grid = 1, .block = block}, .buffer = tabulate(words, [](std::uint32_t i) {
                                                                      return (i + 1) * 0x9E37'79B1U;
                                                                    })};
}

TEST_CASE("affine accesses at the ends of a buffer") {
  Dice dice(1);
  constexpr int kernels = 500;
  int finished = 0;
  for (int i = 0; i < kernels; ++i) finished += check_agreement(access_at_edges(dice)) ? 1 : 0;
  CHECK(finished > kernels / 2);
  CHECK(finished < kernels * 9 / 10);
}

/// One that mostly keeps values affine, and takes them across the ends of their types.
std::string integer_statement(Dice& dice) {
  const auto narrow = [&] { return dice.pick("a", "b", "c"); };
  const auto wide = [&] { return dice.pick("x", "y"); };
  const std::string edge =
      dice.pick("1", "-1", "3", "32", "-32", "255", "32760", "65530", "0x40000000", "0x7ffffff0", "-16", "0x80000000");
  const std::string sign = dice.pick(".u", ".s");
  const std::string to = narrow();
  const std::string from = narrow();
  const std::string second = dice.pick(edge, edge, narrow());
  const std::string wide_to = wide();
  const std::string wide_from = wide();
  const std::string relation = dice.pick(".lt", ".le", ".eq", ".gt");
  const std::string modular = dice.pick("add.u", "add.u", "sub.u", "mul.lo.u", "and.b", "or.b");
  const std::string amount = to_string(dice.between(0, 66));
  const std::string part = dice.pick("8", "16");
  return dice.pick(
      modular + "32 " + to + ", " + from + ", " + second + ";",
      modular + "32 " + to + ", " + from + ", " + second + ";",
      modular + "64 " + wide_to + ", " + wide_from + ", " + edge + ";",
      "mad.lo.u32 " + to + ", tid, " + edge + ", " + second + ";", "shl.b32 " + to + ", " + from + ", " + amount + ";",
      "shl.b64 " + wide_to + ", " + wide_from + ", " + amount + ";",
      "mad.wide" + sign + "32 " + wide_to + ", " + from + ", " + second + ", " + wide_from + ";",
      "cvt.s64" + sign + "32 " + wide_to + ", " + from + ";", "cvt.u32.u64 " + to + ", " + wide_from + ";",
      "cvt.s32" + sign + part + " " + to + ", " + from + ";",
      "cvt.u16.u32 h, " + from + ";" + modular + "16 h, h, 32760; mul.wide" + sign + "16 " + to + ", h, 3;",
      "setp" + relation + sign + "32 q, " + from + ", " + second + "; selp.u32 " + to + ", a, b, q;",
      "setp" + relation + sign + "64 q, " + wide_from + ", " + edge + "; @q not.b32 " + to + ", c;");
}

SmallKernel wrapping_arithmetic(Dice& dice) {
  const Dim3 block = dice.block();
  std::string text = "mov.u32 a, %tid.x; mov.u32 b, %tid.y; mov.u32 c, tid; cvt.u64.u32 x, a; mov.u64 y, -20;";
  text += "mov.u32 d, 0;\n";
  for (int part = 0; part < 6; ++part) {
    const std::string label = "skip" + to_string(part);
    text += "mov.u32 " + dice.pick("a, %tid.x;", "b, %tid.y;", "c, tid;") + dice.subset();
    text += "@!p bra " + label + ";";
    for (int i = 0; i < 5; ++i) text += integer_statement(dice);
    text +=
        "mad.lo.u32 d, d, 31, a; mad.lo.u32 d, d, 31, b; mad.lo.u32 d, d, 31, c; mov.b64 {i, _}, x;"
        "xor.b32 d, d, i; xor.b64 z, x, y; mov.b64 {_, i}, z; add.u32 d, d, i;\n" +
        label + ":";
  }
  return {.statements = text + "st.global.u32 [mine], d;",
          .shape = {.grid = 1, .block = block},
          .buffer = Words(static_cast<std::size_t>(block.x * block.y * block.z))};
}

TEST_CASE("affine values that wrap around, under divergence") {
  Dice dice(2);
  for (int i = 0; i < 300; ++i) REQUIRE(check_agreement(wrapping_arithmetic(dice)));
}

/// Branches in any direction while `fuel` lasts, and calls `f0` or `f1` while `depth` does. `meeting` waits for other
/// threads but changes no register.
std::string tangled_code(Dice& dice, const std::string& meeting) {
  constexpr int labels = 10;
  const auto reg = [&] { return "v" + to_string(dice.between(0, 5)); };
  std::string text = ".reg .b32 v<6>, fuel, lane; .reg .pred go; mov.u32 lane, %laneid; mov.u32 fuel, 12;";
  text += "mov.u32 v0, seed; mov.u32 v1, 1; mov.u32 v2, depth; add.u32 v3, seed, 9; mov.u32 v4, 4; mov.u32 v5, 5;\n";
  for (int label = 0; label < labels; ++label) {
    const std::string to = reg();
    const std::string from = reg();
    text += join({"L", label, ": mad", dice.pick(".lo", ".hi"), ".u32 ", reg(), ", ", from, ", 0x9e3779b1, ", to, ";"});
    text += join({"and.b32 ", to, ", ", from, ", 5; setp.ne.u32 go, ", to, ", 0;"});
    const std::string branch =
        join({"setp.gt.and.s32 go, fuel, 0, go; sub.s32 fuel, fuel, 1; @go bra L", dice.between(0, labels), ";"});
    const std::string call = join({"setp.gt.and.s32 go, depth, 0, go; sub.s32 depth, depth, 1; @go call (", to, "), f",
                                   dice.between(0, 1), ", (", from, ", depth);"});
    text += dice.pick(branch, branch, call, "@go " + meeting, "@go mov.u32 " + from + ", 3;",
                      "@go mad.lo.u32 " + from + ", seed, 3, fuel;", "nanosleep.u32 1; nanosleep.u32 1;");
    text += '\n';
  }
  return text + "L" + to_string(labels) + ":" + numbered("mad.lo.u32 seed, seed, 31, v#;", 4);
}

TEST_CASE("a thread's result does not depend on the paths that the others take") {
  Dice dice(3);
  for (int i = 0; i < 100; ++i) {
    const std::string meeting = dice.pick("barrier.sync 0;", "shfl.sync.idx.b32 v1, v1, lane, 31, -1;");
    const auto header = [](const char* name) {
      return ".func (.reg .b32 result) " + (name + std::string("(.reg .b32 seed, .reg .b32 depth)"));
    };
    SmallKernel small{.statements = ".reg .b32 seed, depth; add.u32 seed, tid, block; mov.u32 depth, 3;" +
                                    tangled_code(dice, meeting) + "st.global.u32 [mine], seed;",
                      .before = header("f1") + ";",
                      .shape = {.grid = 45, .block = 1},
                      .buffer = Words(45),
                      .fast_paths = false};
    for (const char* name : {"f0", "f1"}) {
      small.before += header(name) + "{" + tangled_code(dice, meeting) + "mov.u32 result, seed; }";
    }
    INFO(small.text());
    const Words apart = run(small).value();
    small.shape = {.grid = 1, .block = 45};
    REQUIRE(run(small).value() == apart);
    small.fast_paths = true;
    REQUIRE(run(small).value() == apart);
  }
}

}  // namespace
}  // namespace gpux::test
