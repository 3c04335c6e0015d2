// Writes kernels without races out of what the JIT reasons about: indices, addresses, branches, loops, barriers, calls.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>

#include <gpux/core/message.hpp>

#include "host/interpreter/small_kernel.hpp"

namespace gpux::test {

class RandomProgram {
 public:
  /// One in eight may also reach out of bounds, or miss its alignment.
  explicit RandomProgram(std::uint32_t seed) : random_(seed), is_careless_(seed % 8 == 7) {}

  SmallKernel kernel() {
    const Dim3 block =
        pick({Dim3(1), Dim3(5), Dim3(32), Dim3(64), Dim3(100), Dim3(128), Dim3(16, 4), Dim3(32, 3), Dim3(8, 8),
              Dim3(24, 3), Dim3(7, 9), Dim3(1, 40), Dim3(4, 4, 4), Dim3(3, 5, 2), Dim3(2, 16, 2)});
    threads_ = static_cast<unsigned>(block.x * block.y * block.z);
    uses_warps_ = below(3) == 0;
    start();
    for (unsigned i = 0; i < 8; ++i) statement(0, true);
    finish();
    const Words input = tabulate(input_words + blocks * threads_ * own_words, [&](unsigned i) {
      return i < input_words ? static_cast<std::uint32_t>(random_()) >> pick({0, 0, 22, 28}) : 0;
    });
    return {.statements = text_, .before = functions, .shape = {.grid = blocks, .block = block}, .buffer = input};
  }

 private:
  static constexpr unsigned blocks = 3;
  static constexpr unsigned input_words = 4096;  // Only read, but for the last, which is only added to.
  static constexpr unsigned own_words = 24;      // Of each thread: eight in columns, then sixteen in a row.
  static constexpr unsigned deepest = 3;

  static constexpr const char* functions =
      ".func (.param .b32 r) by_memory(.param .b32 m, .param .b64 n) { .reg .b32 a, b; .reg .b64 x; .reg .pred p; "
      "ld.param.b32 a, [m]; ld.param.b64 x, [n]; cvt.u32.u64 b, x; setp.lt.u32 p, a, b; @p bra low; add.u32 a, a, b; "
      "st.param.b32 [r], a; ret; low: st.param.b32 [r], b; ret; } "
      ".func (.reg .b32 r) by_register(.reg .b32 n) { .reg .pred p; .reg .b32 i; and.b32 i, n, 3; mov.b32 r, n; "
      "again: mad.lo.u32 r, r, 3, 1; sub.s32 i, i, 1; setp.ge.s32 p, i, 0; @p bra again; ret; }";

  unsigned below(unsigned limit) { return static_cast<unsigned>(random_() % limit); }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<unsigned>(choices.size()))];
  }

  /// Braces make the parts in order.
  void add(std::initializer_list<std::string> parts) {
    for (const std::string& part : parts) text_ += part;
    text_ += '\n';
  }

  std::string word() { return detail::concat('r', below(6)); }
  std::string wide() { return detail::concat('w', below(2)); }
  std::string small() { return pick({"0", "1", "2", "3", "4", "5", "8", "16", "31", "32"}); }
  std::string operand() {
    if (below(2) == 0) return word();
    return below(4) != 0 ? small() : pick({"-1", "-4", "-32", "0x7ffffff0", "0x80000000", "0x7fc00123", "1000", "63"});
  }
  std::string source() {
    return pick({"%tid.x", "%tid.x", "%tid.y", "%tid.z", "%ctaid.x", "%nctaid.x", "tid", "g", "0", "7"});
  }
  std::string sign() { return pick({".s32 ", ".u32 "}); }
  std::string label() { return detail::concat('l', labels_++); }

  void start() {
    const std::string threads = detail::concat(threads_);
    add({".reg .b32 g, r<6>, n<4>; .reg .b64 w<2>; .shared .align 16 .b32 tile[512]; .local .align 8 .b32 own[8];"});
    add({"mad.lo.u32 g, block, ", threads, ", tid; mov.u32 a, tile; mad.lo.u32 a, tid, 4, a; st.shared.u32 [a], g;"});
    text_ += numbered("mov.u32 a, own; mad.lo.u32 a, #, 4, a; st.local.u32 [a], #;", 8);
    for (unsigned i = 0; i < 6; ++i) add({"mov.u32 r", detail::concat(i), ", ", source(), ";"});
    add({"cvt.u64.u32 w0, g; mov.u64 w1, 5;"});
  }

  void finish() {
    add({"end: mov.b64 {a, b}, w0; mov.b64 {c, d}, w1; xor.b32 a, a, c; xor.b32 b, b, d;"});
    add({"mad.wide.u32 x, g, 64, buffer; add.u64 x, x, ", row_offset(), "; st.global.v2.u32 [x+32], {a, b};"});
    add({"st.global.v2.u32 [x+40], {r0, r1}; st.global.v4.u32 [x+48], {r2, r3, r4, r5};"});
  }

  [[nodiscard]] std::string row_offset() const { return detail::concat(4 * (input_words + 8 * blocks * threads_)); }

  /// `is_together` if all the threads that have not left are sure to come here.
  void statement(unsigned depth, bool is_together) {
    switch (below(depth < deepest ? 16 : 13)) {
      case 0: wide_arithmetic(); break;
      case 1: float_arithmetic(); break;
      case 2:
      case 3: load(); break;
      case 4: store(); break;
      case 5: use_local_memory(); break;
      case 6: is_together ? exchange() : leave_early(); break;
      case 7: uses_warps_ ? use_warp(is_together) : call(); break;
      case 8: add({"mov.u32 ", word(), ", ", source(), ";"}); break;
      case 13: branch(depth, is_together); break;
      case 14:
      case 15: loop(depth, is_together); break;
      default: arithmetic();
    }
  }

  void statements(unsigned depth, bool is_together) {
    for (unsigned count = 1 + below(3); count > 0; --count) statement(depth, is_together);
  }

  void compare() {
    add({"setp", pick({".lt", ".le", ".gt", ".ge", ".eq", ".ne"}), sign(), "p, ", operand(), ", ", word(), ";"});
  }

  void arithmetic() {
    const std::string operands = word() + ", ";
    switch (below(5)) {
      case 0:
        add({pick({"add", "sub", "mul.lo", "min", "max", "div", "rem"}), sign(), operands, word(), ", ", operand(),
             ";"});
        break;
      case 1:
        add({pick({"and.b32 ", "or.b32 ", "xor.b32 ", "shl.b32 ", "shr.u32 ", "shr.s32 "}), operands, word(), ", ",
             operand(), ";"});
        break;
      case 2: add({"mad.lo.s32 ", operands, word(), ", ", operand(), ", ", operand(), ";"}); break;
      case 3: add({"add.s32 ", operands, word(), ", ", operand(), ";"}); break;
      default: compare(); add({"selp.b32 ", operands, operand(), ", ", operand(), ", p;"});
    }
  }

  void wide_arithmetic() {
    add({"mad.wide", sign(), wide(), ", ", word(), ", ", operand(), ", ", wide(), ";"});
    if (below(2) == 0) add({pick({"add.s64 ", "sub.s64 ", "mul.lo.s64 "}), wide(), ", ", wide(), ", ", wide(), ";"});
    if (below(2) == 0)
      add({"shr.u64 x, ", wide(), ", ", pick({"0", "0", "2", "32"}), "; cvt.u32.u64 ", word(), ", x;"});
  }

  void float_arithmetic() {
    add({pick({"add.rn.f32 ", "mul.rn.f32 ", "max.f32 "}), word(), ", ", word(), ", ", word(), ";"});
  }

  /// Leaves a number below 128 in `a`, by a way that may keep its rule.
  void bound_index() {
    const std::string index = word();
    if (is_careless_ && below(4) == 0) {
      add({"mad.lo.s32 a, ", index, ", ", pick({"1", "-1", "40"}), ", ", pick({"0", "-2", "4000"}), ";"});
    } else if (below(2) == 0) {
      add({pick({"and.b32", "min.u32", "rem.u32"}), " a, ", index, ", 127;"});
    } else {
      add({"mov.u32 a, ", pick({"tid", "%tid.x", "%tid.y", "%ctaid.x"}), ";"});
    }
  }

  /// A guard may stand for a bound, so that idle lanes point anywhere.
  void load() {
    const unsigned form = below(6);
    const unsigned size = std::array{1U, 2U, 4U, 4U, 8U, 16U}[form];
    const bool is_guarded = below(3) == 0;
    is_guarded ? add({"mov.u32 a, ", word(), ";"}) : bound_index();
    add({is_guarded ? "setp.lt.u32 q, a, 128;" : "setp.eq.u32 q, a, a;"});
    const std::string stride = detail::concat(size * pick({1U, 1U, 1U, 2U, 3U, 7U}));
    add({"mov.u32 b, %nctaid.x; mul.lo.u32 b, b, ", detail::concat(size), "; mad.wide", sign(), "x, a, ",
         below(4) == 0 ? "b" : stride, ", buffer;"});
    const std::string address = detail::concat("[x+", below(4) * (is_careless_ && below(8) == 0 ? 1 : size), "];");
    const std::string head = detail::concat(is_guarded ? "@q ld" : "ld", pick({".global", ".global", ""}));
    if (form < 4) add({head, std::array{".u8 ", ".s16 ", ".u32 ", ".u32 "}[form], word(), ", ", address});
    if (form == 4) add({head, ".u64 ", wide(), ", ", address});
    if (form == 5) add({head, ".v4.u32 {r0, b, r2, r3}, ", address});
  }

  void store() {
    const unsigned place = below(8);
    if (below(4) == 0) {
      add({"red.global.add.u32 [buffer+", detail::concat(4 * input_words - 4), "], ", word(), ";"});
    } else if (below(2) == 0) {
      add({"mad.wide.s32 x, g, 4, buffer; st.global.u32 [x+",
           detail::concat(4 * (input_words + place * blocks * threads_)), "], ", word(), ";"});
    } else {
      add({"mad.wide.u32 x, g, 64, buffer; add.u64 x, x, ", row_offset(), "; and.b32 a, ", word(),
           ", 28; cvt.u64.u32 y, a;"});
      add({below(2) == 0 ? "add.u64 x, x, y;" : "", "st", pick({".u8", ".u16", ".u32"}), " [x], ", word(), ";"});
    }
  }

  void use_local_memory() {
    add({"and.b32 a, ", operand(), is_careless_ && below(8) == 0 ? ", 61" : ", 28",
         "; cvt.u64.u32 y, a; mov.u64 x, own;"});
    const bool is_generic = below(3) == 0;
    add({is_generic ? "cvta.local.u64 x, x;" : "", "add.u64 x, x, y;"});
    const std::string form = detail::concat(is_generic ? "" : ".local", pick({".u8 ", ".s16 ", ".u32 ", ".u32 "}));
    below(2) == 0 ? add({"ld", form, word(), ", [x];"}) : add({"st", form, "[x], ", word(), ";"});
  }

  void exchange() {
    add({"mov.u32 c, tile; mad.lo.u32 d, tid, 4, c; bar.sync 0;"});
    compare();
    add({pick({"", "@p "}), "st.shared.u32 [d], ", word(), ";"});
    add({below(3) == 0 ? "bar.red.popc.u32 " + word() + ", 0, p;" : "bar.sync 0;"});
    bound_index();
    add({"mad.lo.u32 d, a, ", pick({"4", "4", "8"}), ", c; setp.lt.s32 q, a, ",
         detail::concat(is_careless_ ? 5000 : 128), ";"});
    add({"@q ld.shared.u32 ", word(), ", [d]; @q ld.shared.u32 ", word(), ", [d+", pick({"4", "64", "512"}), "];"});
  }

  /// Those that skip to the end meet no more barriers on the way.
  void leave_early() {
    compare();
    add({pick({"@p bra end;", "@p ret;"})});
  }

  void use_warp(bool is_together) {
    add({is_together ? "mov.b32 c, -1;" : "activemask.b32 c;"});
    compare();
    if (below(3) == 0) {
      add({"vote.sync.ballot.b32 ", word(), ", p, c;"});
    } else {
      add({"shfl.sync", pick({".up", ".down", ".bfly", ".idx"}), ".b32 ", word(), ", ", word(), ", ", operand(), ", ",
           pick({"31", "0", "0x101f"}), ", c;"});
    }
  }

  void call() {
    if (below(2) == 0) {
      add({"call (", word(), "), by_register, (", word(), ");"});
      return;
    }
    add({"{ .param .b32 m; .param .b64 n; .param .b32 r; st.param.b32 [m], ", word(), "; st.param.b64 [n], ", wide(),
         ";"});
    add({"call (r), by_memory, (m, n); ld.param.b32 ", word(), ", [r]; }"});
  }

  void branch(unsigned depth, bool is_together) {
    const std::string otherwise = label();
    const std::string join = label();
    const bool is_uniform = below(4) == 0;
    is_uniform ? add({"setp.eq.u32 p, block, 1;"}) : compare();
    add({"@p bra ", otherwise, ";"});
    statements(depth + 1, is_together && is_uniform);
    add({"bra ", join, "; ", otherwise, ":"});
    if (below(2) == 0) statements(depth + 1, is_together && is_uniform);
    add({join, ":"});
  }

  void loop(unsigned depth, bool is_together) {
    const std::string again = label();
    const std::string done = label();
    const std::string count = detail::concat('n', depth);
    const bool is_uniform = below(2) == 0;
    add({"and.b32 ", count, ", ", is_uniform ? pick<std::string>({"block", "2"}) : word(), ", 3; ", again, ":"});
    statements(depth + 1, is_together && is_uniform);
    if (!is_uniform && below(2) == 0) {
      compare();
      add({"@p bra ", done, ";"});
      statements(depth + 1, false);
    }
    add({"sub.s32 ", count, ", ", count, ", 1; setp.ge.s32 p, ", count, ", 0; @p bra ", again, "; ", done, ":"});
  }

  std::mt19937 random_;
  bool is_careless_;
  bool uses_warps_ = false;
  unsigned threads_ = 1;
  unsigned labels_ = 0;
  std::string text_;
};

}  // namespace gpux::test
