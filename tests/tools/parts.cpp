// The parts of the gpux command that need no device: numbers, arguments, .npy files, outputs and JSON.
#include <array>
#include <bit>
#include <cerrno>
#include <charconv>
#include <random>

#include "argument.hpp"
#include "json.hpp"
#include "npy.hpp"
#include "number.hpp"
#include "output_files.hpp"
#include "scratch.hpp"

// The linker sends the command's calls of rename() through here, so that a test can make one fail.
// NOLINTBEGIN(misc-use-internal-linkage): the linker must see them
int real_rename(const char* from, const char* to) asm("__real_rename");
int failing_rename(const char* from, const char* to) asm("__wrap_rename");
int failing_rename(const char* from, const char* to) {
  if (!std::string_view(to).ends_with("/busy")) return real_rename(from, to);
  errno = EBUSY;
  return -1;
}
// NOLINTEND(misc-use-internal-linkage)

namespace gpux::command {
namespace {

namespace fs = std::filesystem;

Expected<std::uint64_t> bits(const char* type, std::string_view text) {
  return parse_bits(find_element_type(type).value(), text);
}

template <class T>
bool refused(const Expected<T>& result, const std::string& mentioning) {
  return result.has_error() && mentions(result.error().message(), mentioning);
}

std::string header(const std::string& type, const std::string& shape, const std::string& fortran = "False") {
  return "{'descr': " + type + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
}

/// Also checks that writing the elements back gives the same file.
std::string elements_of(const std::string& file) {
  const NpyFormat format = NpyFormat::of(file).value();
  std::string elements = format.decode(file);
  CHECK(format.encode(elements) == file);
  return elements;
}

TEST_CASE("a size may have a unit") {
  CHECK(parse_size("4096").value() == 4096);
  CHECK(parse_size("64K").value() == 65536);
  CHECK(parse_size("2GB").value() == 2ULL << 30U);
  CHECK(parse_size("3GiB").value() == 3ULL << 30U);
  for (const char* text : {"", "0", "M", "-1M", "1.5G", "1iB", "1X", "16777216T"}) CHECK(!parse_size(text));
}

TEST_CASE("integers are read up to the ends of their range, and no further") {
  CHECK(bits("i8", "-128").value() == 0xffffffffffffff80);
  CHECK(bits("i8", "+127").value() == 127);
  CHECK(bits("i64", "-0x8000000000000000").value() == 0x8000000000000000);
  CHECK(bits("u64", "18446744073709551615").value() == UINT64_MAX);
  CHECK(bits("u16", "010").value() == 10);
  CHECK(refused(bits("i8", "128"), "-128 to 127"));
  CHECK(refused(bits("i8", "-129"), "-128 to 127"));
  CHECK(refused(bits("u8", "0x100"), "0 to 255"));
  CHECK(refused(bits("u32", "-1"), "0 to 4294967295"));
  CHECK(refused(bits("u64", "18446744073709551616"), "outside"));
  for (const char* text : {"", "-", "--1", "0x", "0x-1", "1.5", "1e3", " 1", "1 ", "1,000"}) {
    CHECK_MESSAGE(refused(bits("i32", text), "not a whole number"), text);
  }
}

TEST_CASE("floats are rounded once") {
  CHECK(bits("f16", "3").value() == 0x4200);
  CHECK(bits("f16", "65519").value() == 0x7bff);
  CHECK(bits("f16", "6e-8").value() == 1);
  CHECK(bits("bf16", "-2.5").value() == 0xc020);
  CHECK(bits("f32", "-0").value() == 0x80000000);
  CHECK(bits("f32", "0x1.8p1").value() == 0x40400000);
  CHECK(bits("f32", "-inf").value() == 0xff800000);
  CHECK(bits("f32", "NaN").value() == 0x7fc00000);
  CHECK(bits("f64", "0.1").value() == 0x3fb999999999999a);
  // A tie, and a number that only a double would take for one.
  CHECK(bits("f16", "1.00048828125").value() == 0x3c00);
  CHECK(bits("f16", "1.000488281250000000000001").value() == 0x3c01);

  CHECK(refused(bits("f16", "65520"), "range of f16"));
  CHECK(refused(bits("f32", "1e39"), "range of f32"));
  CHECK(refused(bits("f64", "-1e309"), "range of f64"));
  CHECK(refused(bits("f32", "0x3f800000"), "bytes:"));
  for (const char* text : {"", "2,5", "1.0f", " 1", "e5"}) CHECK_MESSAGE(refused(bits("f32", text), "not a"), text);
}

TEST_CASE("any f32 survives being printed and read") {
  std::mt19937 random(1);
  for (int i = 0; i < 5000; ++i) {
    const auto word = static_cast<std::uint32_t>(random());
    if ((word & 0x7f800000) == 0x7f800000) continue;
    std::array<char, 32> text{};
    std::to_chars(text.begin(), text.end(), std::bit_cast<float>(word));
    REQUIRE(bits("f32", text.data()).value() == word);
  }
}

TEST_CASE("a path may hold colons and spaces") {
  CHECK(std::get<BufferArgument>(parse_argument("in:a b:f32:4").value()).path == "a b:f32:4");
  const auto output = std::get<BufferArgument>(parse_argument("out:12:30 run.npy:bf16:0x10").value());
  CHECK(output.path == "12:30 run.npy");
  CHECK(output.type.name == "bf16");
  CHECK(output.count == 16);
}

TEST_CASE("a malformed argument says what to write") {
  CHECK(refused(parse_argument("5"), "i32:5"));
  CHECK(refused(parse_argument("int:5"), "i32"));
  CHECK(refused(parse_argument("in:"), "empty"));
  CHECK(refused(parse_argument("out:y.npy"), "out:PATH:TYPE:COUNT"));
  CHECK(refused(parse_argument("out:y.npy:4"), "out:PATH:TYPE:COUNT"));
  CHECK(refused(parse_argument("out:y:f64:0x2000000000000000"), "outside"));
  CHECK(refused(parse_argument("bytes:123"), "two hexadecimal digits"));
  CHECK(refused(parse_argument("bytes:0x12"), "'0x'"));
}

TEST_CASE_FIXTURE(Scratch, "two arguments may not write one file, by any name") {
  write("a", "");
  fs::create_symlink("a", path("soft"));
  fs::create_hard_link(path("a"), path("hard"));
  const auto parse = [&](const std::string& first, const std::string& second) {
    return parse_arguments(std::array{first, "out:" + path(second).string() + ":u8:1"});
  };
  for (const char* name : {"a", "./a", "soft", "hard"}) {
    CHECK_MESSAGE(refused(parse("inout:" + path("a").string(), name), "argument 1 writes the same file"), name);
  }
  CHECK(refused(parse("out:" + path("new").string() + ":u8:1", "./new"), "same file"));
  CHECK(parse("in:" + path("a").string(), "a").has_value());
  CHECK(parse("out:/dev/null:u8:1", "/dev/null").has_value());
}

TEST_CASE("a new .npy file is what NumPy writes") {
  std::string dictionary = "{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }";
  dictionary.resize(117, ' ');
  const std::string data = bytes_of({1.0F, 2.0F});
  CHECK(NpyFormat(find_element_type("f32").value(), 2).encode(data) == npy(dictionary + '\n', data));
}

TEST_CASE("however an array was saved, a kernel sees it little-endian and in C order") {
  for (const char version : {'\1', '\2', '\3'})
    CHECK(elements_of(npy(header("'<i2'", "(2,)"), "abcd", version)) == "abcd");
  CHECK(elements_of(npy(R"({"shape":(2L,1L),"fortran_order":False,"descr":"=u2"})", "abcd")) == "abcd");
  CHECK(elements_of(npy(header("'<f4'", "()"), "abcd")) == "abcd");
  CHECK(elements_of(npy(header("'>f4'", "(3, 0)", "True"), "")).empty());
  CHECK(elements_of(npy(header("'>i4'", "(2,)"), "abcdefgh")) == "dcbahgfe");
  CHECK(elements_of(npy(header("'>c8'", "(1,)"), "abcdefgh")) == "dcbahgfe");
  CHECK(elements_of(npy(header("'>M8[ns]'", "(1,)"), "abcdefgh")) == "hgfedcba");
  CHECK(elements_of(npy(header("'|u1'", "(2, 3)", "True"), "adbecf")) == "abcdef");
  CHECK(elements_of(npy(header("'|u1'", "(2, 3, 2)", "True"), "agciekbhdjfl")) == "abcdefghijkl");
  CHECK(elements_of(npy(header("'>u2'", "(2, 2)", "True"), "AaCcBbDd")) == "aAbBcCdD");
  CHECK(elements_of(npy(header("[('it\\'s', '|u1'), ('', '|V1'), ('b', '<i2', (2,))]", "(1,)"), "abcdef")) == "abcdef");
}

TEST_CASE("a file that is not a usable array is refused with the cause") {
  CHECK(refused(NpyFormat::of(""), "not a NumPy array"));
  CHECK(refused(NpyFormat::of("PK\3\4"), ".npz"));
  CHECK(refused(NpyFormat::of(npy(header("'<f4'", "(1,)"), "abcd", 4)), "version 4"));
  CHECK(refused(NpyFormat::of(npy(header("'<f4'", "(2,)"), "abcd")), "cut short"));
  CHECK(refused(NpyFormat::of(npy(header("'<f4'", "(1,)"), "abcde")), "4 bytes of data, but 5"));
  CHECK(refused(NpyFormat::of(npy(header("'|O'", "(1,)"), "abcd")), "Python objects"));
  CHECK(refused(NpyFormat::of(npy(header("[('a', '>i4')]", "(1,)"), "abcd")), "big-endian"));
  CHECK(refused(NpyFormat::of(npy(header("'<f4'", "(4294967296, 4294967296)"), "")), "too large"));
  CHECK(refused(NpyFormat::of(npy("{'descr': '<f4'}", "")), "lacks"));
  CHECK(refused(NpyFormat::of(npy(std::string(60'000, '('), "")), "not a Python dictionary"));
}

TEST_CASE("a damaged .npy file is refused, or written back unchanged") {
  const std::string good = npy(header("'>i2'", "(2, 3)", "True"), "abcdefghijkl");
  for (std::size_t size = 0; size < good.size(); ++size) CHECK(NpyFormat::of(good.substr(0, size)).has_error());
  std::mt19937 random(2);
  for (int i = 0; i < 5000; ++i) {
    std::string file = good;
    file[random() % file.size()] = good[random() % good.size()];
    if (NpyFormat::of(file)) CHECK(elements_of(file).size() <= 12);
  }
}

TEST_CASE_FIXTURE(Scratch, "outputs are replaced through links and keep their permissions") {
  write("private", "old");
  fs::permissions(path("private"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("private", path("link"));
  fs::create_symlink("made", path("dangling"));
  write_all(std::array{OutputFile{path("link"), "1"}, OutputFile{path("dangling"), "2"}}).value();
  CHECK(files() == Files{{"private", "1"}, {"link", "1"}, {"made", "2"}, {"dangling", "2"}});
  CHECK(fs::status(path("private")).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE_FIXTURE(Scratch, "when the last output cannot be written, those before it are as they were") {
  write("old", "old");
  write("busy", "busy");
  fs::create_directory(path("folder"));
  const Files before = files();
  for (const char* last : {"absent/file", "folder", "old/file", "/dev/full", "busy"}) {
    const std::array outputs{OutputFile{path("old"), "1"}, OutputFile{path("new"), "2"}, OutputFile{path(last), "3"}};
    CHECK_MESSAGE(refused(write_all(outputs), last), last);
    CHECK(files() == before);
  }
}

TEST_CASE("any bytes make a valid JSON string") {
  CHECK(json_string("a\"b\\c\n\x1f") == R"("a\"b\\c\u000a\u001f")");
  CHECK(json_string("Ryzen™ 𝄞") == "\"Ryzen™ 𝄞\"");
  CHECK(json_string("\xff\xc3\"\xed\xa0\x80\xe2") == R"("\ufffd\ufffd\"\ufffd\ufffd\ufffd\ufffd")");
}

}  // namespace
}  // namespace gpux::command
