// Normalising text, and the tolerant scan of kernels' signatures.
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include <doctest/doctest.h>

#include <gpux/ptx/signatures.hpp>
#include <gpux/ptx/text.hpp>

namespace gpux::detail::ptx {
namespace {

using std::string_literals::operator""s;

std::string as_utf16(std::u16string_view text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(is_big_endian ? unit >> 8U : unit);
    bytes += static_cast<char>(is_big_endian ? unit : unit >> 8U);
  }
  return bytes;
}

TEST_CASE("how a file was saved changes nothing") {
  const std::string plain = "// a\n.version 8.0\n\n";
  CHECK(normalize(plain) == plain);
  CHECK(normalize("\xEF\xBB\xBF" + plain) == plain);
  CHECK(normalize("// a\r\n.version 8.0\r\n\r\n") == plain);
  CHECK(normalize("// a\r.version 8.0\r\r") == plain);
  CHECK(normalize(plain + "\0\0\0"s) == plain);
  CHECK(normalize("").empty());
  for (const bool is_big_endian : {false, true}) {
    CHECK(normalize(as_utf16(u"\uFEFF// a\r\n.version 8.0\r\n\r\n", is_big_endian)) == plain);
    CHECK(normalize(as_utf16(u"// a\n.version 8.0\n\n", is_big_endian) + '\0') == plain);
  }
}

TEST_CASE("what follows a NUL is not lost") { CHECK(normalize("ret;\0\nexit;"s) == "ret; \nexit;"); }

TEST_CASE("letters outside ASCII are kept for the parser and hidden from a driver") {
  CHECK(decode(as_utf16(u"\uFEFF// é€😀", false)) == "// é€😀");
  CHECK(decode(as_utf16(u"// \xD800!", false)) == "// \uFFFD!");
  CHECK(normalize(".file 1 \"é.cu\" // \xE9\n") == ".file 1 \"??.cu\" // ?\n");
}

TEST_CASE("parameters are laid out without tail padding") {
  const auto kernels = scan_signatures(R"(
    .visible .entry a(.param .u64 .ptr .global .align 256 out, .param .u16 n) { ret; }
    .entry b(.param .u8 flag, .param .align 16 .b8 pair[32], .param .f32 x, .param .b32 y) .reqntid 8, 4 { ret; }
    .entry c .maxntid 128 .explicitcluster { ret; })")
                           .kernels;
  REQUIRE(kernels.size() == 3);
  CHECK(kernels[0].parameter_bytes == 10);
  CHECK(kernels[0].parameters[0].alignment == 8);

  const auto& parameters = kernels[1].parameters;
  REQUIRE(parameters.size() == 4);
  CHECK(parameters[1].name == "pair");
  CHECK(parameters[1].is_array);
  CHECK(parameters[1].offset == 16);
  CHECK(parameters[2].offset == 48);
  CHECK(parameters[2].tells_float_from_integer());
  CHECK_FALSE(parameters[3].tells_float_from_integer());
  CHECK(kernels[1].required_block == std::array<std::uint32_t, 3>{8, 4, 1});

  CHECK(kernels[2].largest_block == std::array<std::uint32_t, 3>{128, 1, 1});
  CHECK(kernels[2].needs_cluster);
}

TEST_CASE("only definitions outside comments, strings and functions count") {
  const Signatures found = scan_signatures(R"(
    // .entry comment() {}
    .file 1 ".entry string() {}"
    .extern .entry elsewhere(.param .u32 n);
    .func (.param .b32 result) helper(.param .b32 n) { .shared .b8 inner[4]; }
    .global .u16 matrix[][2] = {{1, 2}, {3, 4}, {5, 6}}, one = 1;
    .extern .shared .align 16 .b8 pool[];
    .entry kernel() { /* } */ { } })");
  REQUIRE(found.kernels.size() == 1);
  CHECK(found.kernels[0].name == "kernel");
  REQUIRE(found.variables.size() == 3);
  CHECK(found.variables[0].size == 12);
  CHECK(found.variables[1].name == "one");
  CHECK(found.variables[2].linkage == Linkage::external);
  CHECK(found.variables[2].size == 0);
}

TEST_CASE("syntax newer than gpux costs only the declaration that has it") {
  const Signatures found = scan_signatures(R"(
    .version 99.9
    .novelty 1, 2
    .global .f256 strange = 1;
    .const .u32 plain;
    .entry first(.param .f256 x) .maxntid 32 { teleport.b32 `a; }
    .entry second(.param .u32 n) .novelty 3 .reqntid 64 { teleport; })");
  REQUIRE(found.kernels.size() == 2);
  CHECK(found.kernels[0].name == "first");
  CHECK_FALSE(found.kernels[0].is_understood);
  CHECK(found.kernels[1].is_understood);
  CHECK(found.kernels[1].required_block == std::array<std::uint32_t, 3>{64, 1, 1});
  REQUIRE(found.variables.size() == 1);
  CHECK(found.variables[0].name == "plain");
}

}  // namespace
}  // namespace gpux::detail::ptx
