// Parsing modules: declarations, constants, scopes, errors and limits.
#include <cfenv>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include "ptx/helpers.hpp"
#include "ptx/promises.hpp"

namespace gpux::detail::ptx {
namespace {

using test::error_of;
using test::in_kernel;
using test::in_module;
using test::parsed;
using test::repeated;

std::uint64_t constant(const std::string& type, const std::string& expression) {
  const Module module = parsed(in_module(".global " + type + " x = " + expression + ";"));
  std::uint64_t bits = 0;
  unsigned shift = 0;
  for (const std::byte byte : module.variables[0].initial)
    bits |= static_cast<std::uint64_t>(byte) << std::exchange(shift, shift + 8);
  return bits;
}

std::vector<int> bytes_of(const Variable& variable) {
  std::vector<int> bytes;
  bytes.reserve(variable.initial.size());
  for (const std::byte byte : variable.initial) bytes.push_back(static_cast<int>(byte));
  return bytes;
}

TEST_CASE("integer constants have the values that ptxas gives them") {
  const std::vector<std::pair<std::string, std::int64_t>> cases{{"0x1F + 0B11 + 010 + 7U", 49},
                                                                {"WARP_SZ * 2 - 1", 63},
                                                                {"1 + 2 * 3 << 1 | 1", 15},
                                                                {"-7 / 2", -3},
                                                                {"-7 % 3", 0},
                                                                {"-8 >> 1", -4},
                                                                {"~0 >> 60", 15},
                                                                {"1 << 65", 2},
                                                                {"-1 < 0", 1},
                                                                {"-1 < 0U", 0},
                                                                {"(.u64)-1 >> 63", 1},
                                                                {"(.s64)~0 >> 63", -1},
                                                                {"(1 ? -1 : 0U) >> 60", -1},
                                                                {"0 ? 1 : 0 ? 2 : 3", 3},
                                                                {"!5 || 2 && 3", 1},
                                                                {"1.5 < 2.0", 1},
                                                                {"(.s64)0x8000000000000000 / -1", INT64_MIN}};
  for (const auto& entry : cases) {
    INFO(entry.first);
    CHECK(static_cast<std::int64_t>(constant(".s64", entry.first)) == entry.second);
  }
  CHECK(constant(".u8", "300") == 44);
  CHECK(constant(".b16", "0d3FF8000000001234") == 0x1234);
}

TEST_CASE("floating-point constants round to nearest whatever the thread's mode") {
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST}) {
    std::fesetround(mode);
    CHECK(constant(".f64", "0.1") == 0x3FB999999999999A);
    CHECK(constant(".f64", "1.0 / 3.0") == 0x3FD5555555555555);
    CHECK(constant(".f32", "1e-1") == 0x3DCCCCCD);
    CHECK(constant(".f32", "-.7") == 0xBF333333);
    CHECK(std::fegetround() == mode);
  }
  CHECK(constant(".f32", "0d3FF0000000000000") == 0x3F800000);
  CHECK(constant(".f32", "0f7FA00001") == 0x7FA00001);
  CHECK(constant(".f64", "0f3F800000") == 0x3F800000);
}

TEST_CASE("initialisers") {
  const Module module = parsed(in_module(R"(
    .func f() { ret; }
    .const .u8 rows[][2] = {{1}, {2, 3}, {4}};
    .global .v2 .s16 pairs[4] = {{-2, 1}};
    .global .u64 pointers[] = {7, generic(rows)+3, f};
    .global .u8 pieces[] = {0xFF00(pairs), 0xFF00(0x1234)};)"));
  const auto& variables = module.variables;
  CHECK(variables[0].size == 6);
  CHECK(bytes_of(variables[0]) == std::vector{1, 2, 3, 4});
  CHECK(variables[1].size == 16);
  CHECK(variables[1].alignment == 4);
  CHECK(bytes_of(variables[1]) == std::vector{0xFE, 0xFF, 1, 0});

  REQUIRE(variables[2].relocations.size() == 2);
  const Relocation& generic = variables[2].relocations[0];
  CHECK((generic.offset == 8 && generic.size == 8 && generic.generic && generic.target.value == 3));
  CHECK(variables[2].relocations[1].target.kind == Operand::Kind::function);

  const Relocation& piece = variables[3].relocations.at(0);
  CHECK((piece.size == 1 && piece.first_byte == 1 && piece.target.index == 1));
  CHECK(bytes_of(variables[3]) == std::vector{0, 0x12});
}

TEST_CASE("a name that is declared again is one thing") {
  const Module module = parsed(in_module(R"(
    .extern .global .u32 x[];
    .func f(.param .b32 a);
    .visible .global .u32 x[2];
    .extern .global .u32 x[];
    .visible .func f(.param .u32 b) { ret; }
    .func f(.param .b32 c);)"));
  REQUIRE(module.variables.size() == 1);
  CHECK(module.variables[0].size == 8);
  CHECK(module.variables[0].linkage == Linkage::visible);
  REQUIRE(module.functions.size() == 1);
  CHECK(module.functions[0].is_defined);
  CHECK(module.functions[0].variables.at(0).name == "b");
}

TEST_CASE("calls through an alias reach its function") {
  const Module module = parsed(in_module(".func f() {ret;} .func g(); .entry k() { call g; } .alias g, f;"));
  CHECK(module.functions[2].body[0].operands[0].index == 0);
}

TEST_CASE("an open parameter has room for the largest argument") {
  const Module module = parsed(in_kernel(".param .b8 few[4], many[24]; call g, (many); call g, (few); call g;",
                                         ".func g(.param .b8 rest[]) { ret; }"));
  CHECK(module.functions[0].variables.at(0).size == 24);
}

TEST_CASE("braces scope registers and labels") {
  const auto body = parsed(in_kernel(R"(
    top: mov.b32 r1, r9;
    { .reg .b32 r<2>; bra top; top: mov.b32 r1, r9; bra end; }
    { .reg .b32 r9; mov.b32 r1, r9; bra top; }
    end:)"))
                        .functions[0]
                        .body;
  const auto index = [&](std::size_t instruction, std::size_t operand) {
    return body.at(instruction).operands.at(operand).index;
  };
  CHECK(index(2, 0) != index(0, 0));
  CHECK(index(2, 1) == index(0, 1));
  CHECK(index(4, 0) == index(0, 0));
  CHECK(index(4, 1) != index(0, 1));
  CHECK(index(1, 0) == 2);
  CHECK(index(3, 0) == body.size());
  CHECK(index(5, 0) == 0);
}

TEST_CASE("an instruction knows where it came from") {
  const Module module = parsed(
      "\xEF\xBB\xBF.version 7.8\r\n.target sm_80, debug\r\n.entry k() { /*\r\n*/\r\n"
      ".loc 2 16 3, function_name $L0, inlined_at 1 40 1\r\n  exit; }\r\n"
      R"(.file 1 "C:\\src\naïve.cu" .file 2 "/src" "caf\303\251.cuh")");
  CHECK((module.version == 78 && module.target == 80 && module.debug));
  const Instruction& exit = module.functions[0].body[0];
  CHECK(exit.line == 6);
  CHECK(module.text.substr(exit.offset, 5) == "exit;");
  CHECK((exit.source.file == 2 && exit.source.line == 16));
  CHECK(module.files.at(1) == R"(C:\src\naïve.cu)");
  CHECK(module.files.at(2) == "/src/café.cuh");
}

TEST_CASE("inlined code knows the innermost line in its kernel's file") {
  const Module module = parsed(in_kernel(R"(
    .loc 1 40 1 ret;
    .loc 1 10 2, function_name a, inlined_at 1 40 1 ret;
    .loc 2 409 3, function_name b, inlined_at 1 10 2 ret;
    .loc 3 7 3, function_name c, inlined_at 2 409 3 ret;
    .loc 1 20 5, function_name d, inlined_at 3 7 3 ret;
    .loc 2 409 3
    .loc 3 7 3, function_name c, inlined_at 2 409 3 ret;)"));
  std::vector<std::uint32_t> lines;
  for (const Instruction& instruction : module.functions[0].body) lines.push_back(instruction.caller.line);
  CHECK(lines == std::vector<std::uint32_t>{40, 10, 10, 10, 20, 409});
}

TEST_CASE("an error gives line, column and cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "1:1: expected .version, with which PTX opens, found the end of the text"},
      {".version 8.0\n.entry k() {}", "2:1: expected .target, found '.entry'"},
      {".version 8.0 .target sm_80 .address_size 32",
       "1:42: addresses must have 64 bits; compile for a 64-bit machine"},
      {in_kernel("/* é */ frobnicate;"), "3:9: 'frobnicate' is not a PTX instruction"},
      {in_kernel("mov.b32 r0, r256;"), "3:13: 'r256' is not declared"},
      {in_kernel("mov.b32 r0, r1\nret;"), "4:1: expected ';', found 'ret'"},
      {in_kernel("mov.b32 r0, 09;"), "3:13: '09' is not a number that fits in 64 bits"},
      {in_kernel("mov.b32 r0, 1 / 0;"), "3:15: this constant divides by zero"},
      {in_kernel("mov.b32 r0, é;"), "3:13: expected an operand, found a character outside ASCII"},
      {in_kernel("bra inner; { inner: }"), "3:5: there is no label 'inner' in scope"},
      {in_kernel("a: a:"), "3:4: the label 'a' is already defined in this scope"},
      {in_kernel(".reg .b32 r7;"), "3:11: 'r7' is already declared in this scope"},
      {in_kernel("{"), "4:2: expected an instruction, a declaration or '}', found the end of the text"},
      {in_kernel("/*"), "3:1: expected an instruction, a declaration or '}', found a comment that is never closed"},
      {in_kernel("tex.1d.v4.f32.s32 {f, f;"), "3:24: expected '}', found ';'"},
      {in_module(".global .u8 x[1] = {1, 2};"), "2:24: too many values for 'x'"},
      {in_module(".global .align 3 .u8 x;"), "2:16: an alignment must be a power of two"},
      {in_module(".shared .u8 x[];"), "2:13: 'x' needs a length, an initialiser or .extern"},
      {in_module(".entry k(.reg .b32 x) {}"), "2:20: a kernel's parameter must be a .param variable of a fixed size"},
      {in_module(".entry k(.param .b8 x[]) {}"),
       "2:21: a kernel's parameter must be a .param variable of a fixed size"},
      {in_kernel("call g, (argument);", ".func g(.param .b64 a);"),
       "3:10: 'argument' is the caller's own parameter; a call needs a copy of it"},
      {in_kernel("call (argument), g;", ".func (.param .b64 a) g();"),
       "3:7: 'argument' is the caller's own parameter; a call needs a copy of it"},
      {in_module(".func f(.param .b8 x) { call f, (x); }"),
       "2:34: 'x' is the caller's own parameter; a call needs a copy of it"},
      {in_module(".func f() {} .func f() {}"), "2:20: 'f' is defined twice"},
      {in_module(".func f(); .func f(.reg .b32 a) {}"), "2:18: 'f' does not match its declaration on line 2"},
  };
  for (const auto& [text, message] : cases) CHECK(error_of(text) == "t.ptx:" + message);
}

TEST_CASE("what is declared and not used costs nothing") {
  const Module module = parsed(
      in_kernel(".reg .b32 %r<16000000>; mov.b32 %r15999999, 1;", ".global .b8 huge[1000000][1000000] = {{1}};"));
  CHECK(module.functions[0].registers.size() == 1);
  CHECK(module.variables[0].size == 1'000'000'000'000);
  CHECK(module.variables[0].initial.size() == 1);
}

TEST_CASE("each limit is named when it is passed") {
  const auto nested = [](unsigned depth) { return in_kernel(repeated("{", depth) + repeated("}", depth)); };
  CHECK(error_of(nested(limits::nesting - 1)).empty());
  const std::vector<std::pair<std::string, std::string>> cases{
      {nested(100'000), "braces may nest 256 deep at most"},
      {in_kernel("mov.b32 r0, " + repeated("(", 100'000)), "a constant may nest 256 deep at most"},
      {in_kernel("mov.b32 r0, " + repeated("-", 100'000)), "a constant may nest 256 deep at most"},
      {in_kernel("mov.b32 r0, " + repeated("1?1:", 100'000)), "a constant may nest 256 deep at most"},
      {in_module(".global .b8 x" + repeated("[1]", 100'000)), "an array may have 256 dimensions at most"},
      {in_kernel(".reg .b32 %r<2000000000>;"), "too large for a number of registers; the limit is 16777216"},
      {in_module(".global .b64 x[4294967296][4294967296];"), "'x' is larger than the limit of 1099511627776 bytes"},
      {in_module(".global .align 1073741824 .b8 x;"), "too large for an alignment; the limit is 16777216"},
      {in_kernel("t: .branchtargets L<2000000000>;"), "too large for a number of labels"},
      {in_kernel("L: t: .branchtargets L;" + repeated("brx.idx u, t;", 100)), "more than the limit of 64 times"},
  };
  for (const auto& entry : cases) {
    const std::string message = error_of(entry.first);
    CHECK_MESSAGE(message.find(entry.second) != std::string::npos, message);
  }
}

TEST_CASE("hand-written PTX parses, and a texture costs only its kernel") {
  const Module module = parsed(test::read_text("tests/ptx/by_hand.ptx"));
  for (const Function& function : module.functions)
    CHECK(function.unknown_forms.empty() == (function.name != "sample"));
}

TEST_CASE("every module of the project keeps the front end's promises") {
  unsigned modules = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator("tests")) {
    if (file.path().extension() != ".ptx") continue;
    INFO(file.path().string());
    CHECK(test::PromiseChecker::broken_promise(test::read_text(file.path().string())) == "");
    ++modules;
  }
  CHECK(modules > 0);
}

TEST_CASE("a sampler's properties hold no brackets, which would hide the kernels after them from the scan") {
  const std::string start = ".version 8.0\n.target sm_80\n.address_size 64\n.global .samplerref s = {filter_mode = ";
  CHECK(parse(start + "nearest};", "good.ptx").has_value());
  CHECK(parse(start + "(nearest};", "bad.ptx").has_error());
}

TEST_CASE("damaged text keeps them too") {
  const std::string whole = test::read_text("tests/ptx/by_hand.ptx");
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::string text = whole;
    const std::size_t length = random() % 8;
    const std::string piece = whole.substr(random() % whole.size(), length);
    const std::size_t position = random() % whole.size();
    text.replace(position, random() % 8, piece);
    INFO(text);
    REQUIRE(test::PromiseChecker::broken_promise(text) == "");
  }
}

}  // namespace
}  // namespace gpux::detail::ptx
