// Matching statements against the table of forms, and the operands that come of it.
#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include "ptx/helpers.hpp"

namespace gpux::detail::ptx {
namespace {

using test::error_of;
using test::in_kernel;
using test::parsed;

const std::string declarations =
    ".global .u32 g[8]; .shared .u32 tile[8]; .global .texref picture; "
    ".func (.reg .b32 y) twice(.param .f32 x); ";

Function kernel_of(const std::string& statements) {
  return parsed(in_kernel(statements, declarations)).functions.back();
}

/// Such as "0>r.u32 1<#5.u32": each operand's position, role, kind, value and type.
std::string operands_of(const Instruction& instruction) {
  constexpr std::array<std::string_view, 8> kinds{"r", "#", "%", "local", "global", "function", "label", "_"};
  constexpr std::array<std::string_view, 3> roles{"<", ">", "@"};
  std::string text;
  for (const Operand& operand : instruction.operands) {
    text += concat(text.empty() ? "" : " ", std::to_string(operand.position),
                   roles.at(static_cast<std::size_t>(operand.role)), operand.negated ? "!" : "",
                   kinds.at(static_cast<std::size_t>(operand.kind)),
                   operand.value != 0 ? std::to_string(operand.value) : "", name_of(operand.type));
  }
  return text;
}

TEST_CASE("each operand gets its role and type") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"mad.wide.s16 r0, h0, -1, r1;", "0>r.s32 1<r.s16 2<#65535.s16 3<r.s32"},
      {"shl.b64 d0, d1, 3;", "0>r.b64 1<r.b64 2<#3.u32"},
      {"setp.and.lt.f32 p|_, f, 1.0, !q;", "0>r.pred 0>_.pred 1<r.f32 2<#1065353216.f32 3<!r.pred"},
      {"ld.global.v2.s8 {r0, _}, [d0+8];", "0>r.s8 0>_.s8 1@r8.u64"},
      {"ld.shared.u32 u, [r0];", "0>r.u32 1@r.u32"},
      {"st.global.L2::cache_hint.u32 g[3], 1, d0;", "0@global12.u64 1<#1.u32 2<r.b64"},
      {"cvt.u64.u32 d0, %envreg2;", "0>r.u64 1<%2.u32"},
      {"mov.b64 {r0, r1}, d0;", "0>r.b32 0>r.b32 1<r.b64"},
      {"mov.b128 wide, {d0, 5};", "0>r.b64 0>r.b64 1<r.b64 1<#5.b64"},
      {"mov.v4.u32 {r0, r1, r2, r3}, %tid;", "0>r.u32 0>r.u32 0>r.u32 0>r.u32 1<%.u32 1<%.u32 1<%.u32 1<#.u32"},
      {"mov.pred p, -1;", "0>r.pred 1<#1.pred"},
      {"addc.cc.u32 u, s, 1;", "0>r.u32 1<r.u32 2<#1.u32 3<r.pred 3>r.pred"},
      {"cp.async.cg.shared.global [r0], [g], 16, p;", "0@r.u32 1@global.u64 2<#16.s32 3<r.pred"},
      {"bar.sync 1, 64;", "0<#1.u32 1<#64.u32"},
      {"call (u), twice, (1.0);", "0>r.u32 1<function.u64 2<#1065353216.f32"},
      {"{ .param .b32 x; call (_), twice, (x); }", "0>_.b32 1<function.u64 2<local.b32"},
      {"a: t: .branchtargets a, a; brx.idx u, t;", "0<r.u32 1<label 1<label"},
      {"wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {r0, r1, r2, r3}, d0, d1, p, 1, 1;",
       "0>r.f32 0>r.f32 0>r.f32 0>r.f32 1<r.b64 2<r.b64 3<r.pred 4<#1.s32 5<#1.s32 6<r.f32 6<r.f32 6<r.f32 6<r.f32"},
  };
  for (const auto& [statement, operands] : cases) CHECK(operands_of(kernel_of(statement).body.at(0)) == operands);
}

TEST_CASE("an instruction records its words") {
  const Instruction load = kernel_of("@!q ld.f32.v2.volatile.shared::cta {r0, r1}, [r2];").body.at(0);
  CHECK((load.opcode == "ld"_op && load.space == Space::shared && load.vector == 2 && load.type() == Type::f32));
  CHECK((load.has(".volatile"_mod) && load.modifiers.count() == 1));
  CHECK((load.guard && load.guard->negated));

  const Instruction product =
      kernel_of("mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 {r0,r1}, {r2}, {r3}, {0,0};").body.at(0);
  CHECK(product.types == std::array{Type::s32, Type::u8, Type::s8, Type::s32});
  CHECK(product.layouts == std::array{Layout::row, Layout::column});
  CHECK((product.shape.m == 8 && product.shape.n == 8 && product.shape.k == 16));

  const Selector selector = kernel_of("vadd4.u32.u32.u32 u, r0.b7531, r1, r2;").body.at(0).operands.at(1).selector;
  CHECK((selector.element_bits == 8 && selector.count == 4 && selector.digits[0] == 1 && selector.digits[3] == 7));
}

TEST_CASE("a generic access to a variable is one in its space") {
  CHECK(kernel_of("ld.u32 u, [tile+4];").body.at(0).space == Space::shared);
}

TEST_CASE("a cluster's shared memory is the block's") {
  CHECK(kernel_of("isspacep.shared::cluster p, d0;").body.at(0).space == Space::shared);
}

TEST_CASE("a vector register is its elements") {
  const auto body = kernel_of(".reg .v4 .f32 v; ld.v4.f32 v, [d0]; add.f32 v.x, v.b, v.w;").body;
  CHECK(body[1].operands[0].index == body[0].operands[0].index);
  CHECK(body[1].operands[1].index == body[0].operands[2].index);
  CHECK(body[1].operands[2].index == body[0].operands[3].index);
}

TEST_CASE("arithmetic in an operand becomes instructions") {
  std::string steps;
  for (const Instruction& step : kernel_of("ld.global.u32 u, g[s + 5];").body) {
    steps += concat(name_of(step.opcode), " ", operands_of(step), "; ");
  }
  CHECK(steps ==
        "add 0>r.u32 1<r.u32 2<#5.u32; cvt 0>r.u64 1<r.u32; mov 0>r.u64 1<global.u64; "
        "mad 0>r.u64 1<r.u64 2<#4.u64 3<r.u64; ld 0>r.u32 1@r.u64; ");
}

TEST_CASE("operands that do not fit are refused") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"add.u32 u, u;", "3:1: add.u32 takes 3 operands, not 2"},
      {"bar.sync;", "3:1: bar.sync takes 1 or 2 operands, not 0"},
      {"add.u32 u, f, 1;", "3:12: operand 2 of add.u32 has the type .u32, but 'f' is .f32"},
      {"add.u32 d0, u, 1;", "3:9: operand 1 of add.u32 has the type .u32, but 'd0' is .b64"},
      {"ld.u32 h0, [d0];", "3:8: operand 1 of ld.u32 has the type .u32, but 'h0' is .b16"},
      {"neg.f32 f, 1;",
       "3:12: operand 2 of neg.f32 has the type .f32, but the constant is an integer; write it with a decimal point"},
      {"neg.f16 h0, 1.0;", "3:13: operand 2 of neg.f16 has the type .f16, which no constant can have"},
      {"mov.u32 1, u;", "3:9: operand 1 of mov.u32 is a result, so it must be a register"},
      {"not.b32 u, -u;", "3:13: operand 2 of not.b32 cannot be negated"},
      {"not.b32 u, %tid.x;",
       "3:12: operand 2 of not.b32 must be a register or a constant; mov '%tid' into a register first"},
      {"ld.v4.u32 {r0, r1}, [d0];", "3:12: operand 1 of ld.v4.u32 must be a vector of 4 elements"},
      {"ld.u32 u, d0;", "3:11: operand 2 of ld.u32 must be an address, such as [%rd1+4]"},
      {"ld.u32 u, [r0];", "3:12: operand 2 of ld.u32 is a generic address, which needs a 64-bit register"},
      {"ld.shared.u32 u, [g];",
       "3:19: operand 2 of ld.shared.u32 is in .global space, which the instruction does not name"},
      {"st.param.u64 [argument], 0;",
       "3:15: operand 1 of st.param.u64 is a kernel's parameter, which cannot be written"},
      {"cp.async.ca.shared.global [r0], [d0], 2;", "3:39: operand 3 of cp.async.ca.shared.global must be 4 or 8 or 16"},
      {"vadd2.u32.u32.u32 u, u.h40, u, u;", "3:22: operand 2 of vadd2.u32.u32.u32 cannot have this selector"},
      {"@u ret;", "3:2: 'u' guards an instruction, so it must be a .pred register"},
      {"call (u), twice;", "3:11: 'twice' has 1 parameter, but the call has 0"},
      {"call (u), twice, (d0);", "3:19: 'd0' has 8 bytes, but 'twice' declares 4 here"},
  };
  for (const auto& [statement, message] : cases) {
    CHECK(error_of(in_kernel(statement, declarations)) == "t.ptx:" + message);
  }
}

TEST_CASE("a form that gpux lacks is named, and the rest still parses") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"cvt.rs.f16x2.f32 r0, f, f, r1;", "the modifier .rs of cvt.rs.f16x2.f32"},
      {"add.u8 c0, c0, c0;", "the type .u8 of add.u8"},
      {"add.sat.u32 u, u, u;", "add.sat.u32"},
      {"barrier.cluster.wait;", "the modifier .cluster of barrier.cluster.wait"},
      {"ld.global.v4.u64 {d0, d1, d2, d3}, [d0];", "ld.global.v4.u64"},
      {"max.f32 f, f, f, f;", "max.f32 with 4 operands"},
      {"tex.1d.v4.f32.s32 {f, f, f, f}, [picture, {s}];", "the texture, sampler or surface reference picture"},
      {"tex.2d.v4.f32.f32 {f, f, f, f}, [d0, {f, f}], f;", "tex.2d.v4.f32.f32 with 3 operands"},
      {"txq.array_size.b32 r0, [d0];", "the modifier .array_size of txq.array_size.b32"},
      {"mov.u64 d0, picture;", "the texture, sampler or surface reference picture"},
  };
  for (const auto& [statement, what] : cases) {
    const Function kernel = kernel_of(statement + " ret;");
    REQUIRE(kernel.unknown_forms.size() == 1);
    CHECK(kernel.unknown_forms[0].what == what);
    CHECK(kernel.unknown_forms[0].line == 3);
    CHECK(kernel.body.size() == 1);
  }
}

TEST_CASE("the tables are well formed, and the vocabulary has their words") {
  for (const char* const table : form_tables) {
    Cursor cursor(table);
    for (const Form& form : FormReader(cursor).read()) {
      for (const Slot& slot : form.slots) {
        for (const std::string_view word : slot.choices) {
          Instruction instruction;
          CHECK_MESSAGE(apply_word(word, instruction), std::string(word));
        }
      }
    }
    CHECK(cursor.mistake().value_or(Mistake{}).cause == "");
  }
}

std::string example_of(const Pattern& pattern) {
  switch (pattern.kind) {
    case Pattern::Kind::address: return "[d0]";
    case Pattern::Kind::coordinates: return "[d0, {" + test::repeated("r0,", pattern.count - 1) + "r0}]";
    case Pattern::Kind::label: return "here";
    case Pattern::Kind::labels: return "table";
    case Pattern::Kind::constant: return std::to_string(pattern.values.empty() ? 8 : pattern.values.back());
    default: break;
  }
  const std::array<std::string, 5> by_width{"c0", "h0", "r0", "d0", "wide"};
  const std::string one = pattern.type == Type::pred ? "p" : by_width.at(std::bit_width(bytes_of(pattern.type) / 2));
  if (pattern.count > 1) return "{" + test::repeated(one + ",", pattern.count - 1) + one + "}";
  return pattern.second_result == Presence::never ? one : one + "|q";
}

/// One choice from each slot. The words whose order is free come first, and shuffled.
Words random_words(const Form& form, std::mt19937& random) {
  Words words;
  for (const Slot& slot : form.slots) {
    if (!slot.is_optional || random() % 2 == 0) words.push_back(slot.choices[random() % slot.choices.size()]);
  }
  if (form.opcode == "createpolicy"_op) return words;  // Its two priorities are told apart by their order.
  const auto is_free = [](auto word) { return sequence_of(word) == Sequence::none; };
  Words ordered = words;
  std::erase_if(ordered, is_free);
  std::erase_if(words, std::not_fn(is_free));
  std::ranges::shuffle(words, random);
  words.insert(words.end(), ordered.begin(), ordered.end());
  return words;
}

TEST_CASE("every form can be written, with its modifiers in any order") {
  std::mt19937 random(1);
  std::string statements = "here: table: .branchtargets here;\n";
  std::size_t count = 0;
  for (std::size_t opcode = 0; opcode < opcode_names.size(); ++opcode) {
    for (const Form& form : forms_of(static_cast<Opcode>(opcode))) {
      if (!form.is_known || form.opcode == "call"_op) continue;
      Words words = random_words(form, random);
      std::string shape;
      for (std::string_view& word : words) {
        if (word.starts_with(".m64nN")) word = shape = concat(".m64n64", word.substr(6));
      }
      const Mnemonic mnemonic = match_mnemonic(form.opcode, words);
      if (is_too_wide(mnemonic.model)) continue;
      std::string operands;
      for (const Pattern& pattern : overload_of(form, words, mnemonic.model).patterns) {
        operands += (operands.empty() ? " " : ", ") + example_of(pattern);
      }
      statements += concat(mnemonic.spelling, operands, ";\n");
      ++count;
    }
  }
  const Function kernel = kernel_of(statements);
  for (const UnknownForm& form : kernel.unknown_forms) FAIL_CHECK(form.what);
  CHECK(kernel.body.size() == count);
  CHECK(count > 350);
}

}  // namespace
}  // namespace gpux::detail::ptx
