// Device printf: the C library's text, the GPU's count, and no harm from any format.
#include <array>
#include <bit>
#include <cfenv>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <random>
#include <span>
#include <string>
#include <string_view>

#include <doctest/doctest.h>

#include <gpux/host/ops/print.hpp>

#include "flat_memory.hpp"

namespace {

namespace ops = gpux::detail::host::ops;
using gpux::test::FlatMemory;

struct Printed {
  std::string text;
  int returned = 0;
  int faults = 0;
};

std::uint64_t place(FlatMemory& memory, const char* text) {
  return memory.append(std::as_bytes(std::span(text, std::string_view(text).size() + 1)), 1);
}
auto place(FlatMemory& /*memory*/, auto number) { return number; }

/// Packs the arguments as a compiler does.
Printed print(const std::string& format, auto... arguments) {
  FlatMemory memory;
  memory.bytes.resize(8);
  const std::uint64_t format_address = place(memory, format.c_str());
  Printed printed;
  const auto pack_and_print = [&](auto... values) {
    const std::uint64_t first = memory.append({}, 8);
    (memory.append(std::as_bytes(std::span(&values, 1)), sizeof values), ...);
    printed.returned = ops::print_formatted(memory, 0, format_address, first, printed.text);
  };
  pack_and_print(place(memory, arguments)...);
  printed.faults = memory.faults;
  CHECK(memory.writes == 0);
  return printed;
}

void check_against_c(const std::string& format, auto value) {
  std::array<char, 1024> expected{};
  REQUIRE(std::snprintf(expected.data(), expected.size(), format.c_str(), value) >= 0);
  CAPTURE(format);
  CHECK(print(format, value).text == std::string(expected.data()));
}

std::string random_conversion(std::mt19937_64& random, std::string_view flags, const std::string& length,
                              std::string_view letters) {
  std::string text = "%";
  for (const char flag : flags) {
    if (random() % 4 == 0) text += flag;
  }
  if (random() % 2 == 0) text += std::to_string(1 + random() % 30);
  if (random() % 2 == 0) text += "." + std::to_string(random() % 25);
  return text + length + letters[random() % letters.size()];
}

std::string repeated(const std::string& text, int count) {
  std::string result;
  for (int i = 0; i < count; ++i) result += text;
  return result;
}

}  // namespace

TEST_CASE("printf writes integers as the C library does") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    const std::uint64_t value = trial % 10 == 0 ? 0 : random() >> random() % 64;
    check_against_c(random_conversion(random, "-+ #0", "ll", "diuoxX"), trial % 2 == 0 ? value : 0 - value);
    for (const char* length : {"", "h", "hh"}) {
      check_against_c(random_conversion(random, "-+ #0", length, "diuoxX"), static_cast<int>(value));
    }
  }
  CHECK(print("%d %lld", std::numeric_limits<int>::min(), std::numeric_limits<std::int64_t>::min()).text ==
        "-2147483648 -9223372036854775808");
}

TEST_CASE("printf writes floating-point numbers as the C library does") {
  using Limits = std::numeric_limits<double>;
  constexpr std::array edges{0.0,
                             -0.0,
                             0.5,
                             2.5,
                             0.0001,
                             99999.95,
                             Limits::max(),
                             Limits::denorm_min(),
                             -Limits::infinity(),
                             Limits::quiet_NaN()};
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 1000; ++trial) {
    const double with_few_digits = static_cast<double>(random() % 20000) / 64;
    for (const double value : {std::bit_cast<double>(random()), with_few_digits, edges[random() % edges.size()]}) {
      check_against_c(random_conversion(random, "-+ #0", "", "fFeEgGaA"), value);
    }
  }
}

TEST_CASE("printf rounds to nearest in any floating-point mode") {
  REQUIRE(std::fesetround(FE_UPWARD) == 0);
  const Printed printed = print("%.0f %.1e %.0a", 2.5, 1.01, 1.25);
  std::fesetround(FE_TONEAREST);
  CHECK(printed.text == "2 1.0e+00 0x1p+0");
}

TEST_CASE("printf writes characters, strings and pointers as the GPU does") {
  constexpr std::uint64_t null = 0;
  constexpr std::uint64_t pointer = 0xabc;
  CHECK(print("%c|%3c|%-3c|%03c", 0x141, 66, 67, 68).text == "A|  B|C  |  D");
  CHECK(print("a%cb", 0).text == std::string("a\0b", 3));
  CHECK(print("%s|%5s|%-5s|%.2s|%.s", "%d café", "ab", "cd", "efg", "h").text == "%d café|   ab|cd   |ef|");
  CHECK(print("%s|%8s|%.2s|", null, null, null).text == "(null)|  (null)||");
  CHECK(print("%p|%p|%8p|%08p|%+p", null, pointer, pointer, pointer, pointer).text ==
        "(nil)|0xabc|   0xabc|0x000abc|+0xabc");
}

TEST_CASE("printf takes each argument at its natural alignment, widths and precisions too") {
  CHECK(print("%d %f %hd %zu %d", 1, 2.0, 3, std::uint64_t{4}, 5).text == "1 2.000000 3 4 5");
  CHECK(print("%*d|%*d|%*.*f|%.*d", 4, 1, -4, 2, 6, 2, 0.5, -1, 7).text == "   1|2   |  0.50|7");
}

TEST_CASE("printf returns the count of arguments, as the GPU counts them") {
  CHECK(print("100%%\n").returned == 0);
  CHECK(print("%d %s %lld", 1, "two", std::int64_t{3}).returned == 3);
  CHECK(print("%*d", 4, 1).returned == 2);
  CHECK(print("%hhd %.*d %d", 1, 2, 3, 4).returned == 1);

  FlatMemory memory;
  std::string out = "before";
  CHECK(ops::print_formatted(memory, 0, 0, 0, out) == -1);
  CHECK(out == "before");
}

TEST_CASE("printf leaves what is no conversion as the GPU does") {
  CHECK(print("%5y|%l|%5%|%llld|%d|%5", 1).text == "%5y|%|%|%ld|1|%5");
  CHECK(print("50%").text == "50%");
}

TEST_CASE("printf takes at most 32 arguments") {
  const Printed printed = print(repeated("%d", 33) + "%lld", 0);  // Past the first, memory reads as zeros.
  CHECK(printed.text == repeated("0", 32) + "%d%lld");
  CHECK(printed.returned == 32);
}

TEST_CASE("a hostile format harms nothing") {
  constexpr auto longest = static_cast<std::size_t>(ops::longest_printed_field);
  CHECK(print("a%nb%d", std::uint64_t{8}, 5).text == "ab5");
  CHECK(print("%99999999999999999999d", 1).text.size() == longest);
  CHECK(print("%*d", std::numeric_limits<int>::min(), 1).text.size() == longest);
  CHECK(print("%.99999999999f", 1.0).text.size() == longest + 2);
  CHECK(print("%s", ~std::uint64_t{0}).faults == 1);

  constexpr std::string_view alphabet = "%%%%*.-#09hlzdsnfap$";
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string format;
    for (int i = 0; i < 8; ++i) format += alphabet[random() % alphabet.size()];
    CHECK(print(format, 3, 0, 1, 0).returned <= 7);
  }
}

TEST_CASE("a string is read no further than its NUL or its limit") {
  FlatMemory memory;
  const std::uint64_t address = place(memory, "text");
  CHECK(ops::read_string(memory, 0, address) == "text");
  memory.bytes.pop_back();
  CHECK(ops::read_string(memory, 0, address, 4) == "text");
  CHECK(memory.faults == 0);
}
