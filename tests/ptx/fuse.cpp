// Which sums are fused with which products. Each expectation is what ptxas 13.0 makes of the same text for sm_90.
#include <algorithm>
#include <map>
#include <string>

#include <doctest/doctest.h>

#include <gpux/ptx/fuse.hpp>

#include "ptx/helpers.hpp"

namespace gpux::test {
namespace {

using namespace detail::ptx;  // NOLINT(google-build-using-namespace)

/// The statements can read `a` to `e`, a kernel parameter `k` and a predicate `p`. `out x` stores a register.
Function fused(std::string statements) {
  for (std::size_t at = 0; (at = statements.find("out ")) != std::string::npos;) {
    statements.replace(at, 4, "st.global.b32 [0], ");
  }
  const std::string start =
      ".reg .b32 a, b, c, d, e, k, m, n, x, y; ld.global.b32 a, [0]; ld.global.b32 b, [4]; ld.global.b32 c, [8]; "
      "ld.global.b32 d, [12]; ld.global.b32 e, [16]; ld.param.b32 k, [argument]; setp.eq.b32 p, e, 0;";
  Function function = parsed(in_kernel(start + statements)).functions.back();
  fuse_multiply_adds(function);
  return function;
}

/// What each store writes, as a formula, following the text from top to bottom.
std::string stored(const std::string& statements) {
  std::map<std::uint32_t, std::string> formulas;
  const auto formula = [&](const Operand& operand) {
    return operand.kind == Operand::Kind::reg ? formulas[operand.index] : "#";
  };
  std::string_view loaded = "abcdek";
  std::string result;
  for (const Instruction& instruction : fused(statements).body) {
    const auto& operands = instruction.operands;
    if (instruction.opcode == "st"_op) result += (result.empty() ? "" : " ") + formula(operands[1]);
    if (operands.empty() || operands[0].role != Operand::Role::write) continue;
    std::string value = formula(operands[1]);
    if (instruction.opcode == "ld"_op) {
      value = loaded.front();
      loaded.remove_prefix(1);
    } else if (instruction.opcode != "mov"_op) {
      for (std::size_t i = 2; i < operands.size(); ++i) value += ',' + formula(operands[i]);
      value.insert(0, std::string(name_of(instruction.opcode)) + '(').push_back(')');
    }
    formulas[operands[0].index] = value;
  }
  return result;
}

std::string after_product(const std::string& statements) { return stored("mul.f32 m, a, b; " + statements); }

TEST_CASE("a product is fused if every use is a sum") {
  CHECK(after_product("add.f32 x, c, m; out x;") == "fma(a,b,c)");
  CHECK(after_product("sub.f32 x, m, c; sub.f32 y, d, m; out x; out y;") == "fma(a,b,neg(c)) fma(neg(a),b,d)");
  CHECK(after_product("neg.f32 n, m; mov.b32 y, n; sub.f32 x, c, y; out x;") == "fma(a,b,c)");
  CHECK(after_product("add.f32 x, m, c; out x; out m;") == "add(mul(a,b),c) mul(a,b)");
  CHECK(after_product("add.f32 x, m, m; out x;") == "add(mul(a,b),mul(a,b))");
  CHECK(after_product("add.f32 x, m, c; mul.f32 y, m, d; out x;") == "fma(a,b,c)");
}

TEST_CASE("modifiers and guards decide what may be fused") {
  CHECK(after_product("add.sat.f32 x, m, c; out x;") == "fma(a,b,c)");
  CHECK(after_product("add.rn.f32 x, m, c; out x;") == "add(mul(a,b),c)");
  CHECK(after_product("add.ftz.f32 x, m, c; out x;") == "add(mul(a,b),c)");
  CHECK(after_product("@p add.f32 c, m, c; out c;") == "fma(a,b,c)");
  CHECK(after_product("@p add.f32 m, m, c; out m;") == "add(mul(a,b),c)");
  CHECK(stored("@p mul.f32 d, a, b; add.f32 x, d, c; out x;") == "add(mul(a,b),c)");
}

TEST_CASE("a factor that is overwritten keeps its old value") {
  CHECK(stored("mul.f32 a, a, b; mov.b32 b, d; add.f32 a, a, b; out a;") == "fma(a,b,d)");
}

TEST_CASE("a sum of two products takes the one with fewer uses, or else the first") {
  CHECK(after_product("mul.f32 n, c, d; add.f32 x, n, m; out x;") == "fma(c,d,mul(a,b))");
  CHECK(after_product("mul.f32 n, c, d; add.f32 y, m, e; add.f32 x, m, n; out x; out y;") ==
        "fma(c,d,mul(a,b)) add(mul(a,b),e)");
  CHECK(stored("mul.f16x2 m, a, b; mul.f16x2 n, c, d; add.f16x2 y, m, e; add.f16x2 x, m, n; out x; out y;") ==
        "fma(c,d,mul(a,b)) fma(a,b,e)");
}

TEST_CASE("only a product with a constant factor crosses a branch") {
  for (const std::string border : {"@p bra L; out d; L:", "@p out d;", "div.rn.f32 y, d, e; out d;"}) {
    const std::string rest = border + " add.f32 x, m, c; out x;";
    CAPTURE(border);
    CHECK(after_product(rest) == "d add(mul(a,b),c)");
    CHECK(stored("mul.f32 m, a, 11.0; " + rest) == "d fma(a,#,c)");
    CHECK(stored("mul.f32 m, k, a; " + rest) == "d fma(k,a,c)");
  }
  CHECK(after_product("bra L; L: bar.sync 0; add.f32 x, m, c; out x;") == "fma(a,b,c)");
  CHECK(stored("mul.f32 m, a, 11.0; add.f32 x, m, c; out x; @p bra L; mov.b32 m, d; L: out m;") == "add(mul(a,#),c) d");
}

TEST_CASE("branches keep their targets") {
  const Function function = fused("mul.f32 m, a, b; add.f32 c, m, c; L: out c; @p bra L; @p bra END; out d; END:");
  const auto first = std::ranges::find(function.body, "bra"_op, &Instruction::opcode);
  CHECK(&function.body.at(first->operands[0].index) == &first[-1]);
  CHECK(first[1].operands[0].index == function.body.size());
}

TEST_CASE("a function with too many live registers is left as it is") {
  Function function =
      parsed(in_kernel("mul.f32 r0, r1, r2; add.f32 r0, r0, r3; st.global.b32 [0], r0;")).functions.back();
  CHECK_FALSE(fuse_multiply_adds(function, 2));
  CHECK(function.body.front().opcode == "mul"_op);
  CHECK(fuse_multiply_adds(function, 3));
  CHECK(function.body.front().opcode == "fma"_op);
}

}  // namespace
}  // namespace gpux::test
