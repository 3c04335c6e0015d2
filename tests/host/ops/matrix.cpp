// mma, wmma and wgmma: where their elements lie, tried on small whole numbers, whose sums are exact.
#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include "warp_statement.hpp"

namespace gpux::test {
namespace {

namespace ops = detail::host::ops;
namespace ptx = detail::ptx;
using enum ptx::Type;

using Cell = std::pair<unsigned, unsigned>;

std::string name(ptx::Type type) { return std::string(name_of(type)); }

std::string name(unsigned m, unsigned n, unsigned k) {
  return ".m" + std::to_string(m) + "n" + std::to_string(n) + "k" + std::to_string(k);
}

std::string operand(std::size_t count, ptx::Type type) { return registers(count, type == f64 ? "%d" : "%r"); }

struct Numbers {
  ptx::Type type;
  unsigned rows;
  unsigned columns;
  std::vector<int> values = std::vector<int>(std::size_t{rows} * columns);

  int& at(unsigned row, unsigned column) { return values.at(row * columns + column); }
  [[nodiscard]] int at(unsigned row, unsigned column) const { return values.at(row * columns + column); }

  [[nodiscard]] std::uint64_t bits(Cell cell) const {
    const int value = at(cell.first, cell.second);
    if (!is_float(type)) return static_cast<std::uint64_t>(value) & ops::element_mask(type);
    return pack(ops::format_of(type == tf32 ? f32 : type), {value < 0, 0, static_cast<std::uint64_t>(std::abs(value))});
  }

  /// `place(lane, i)` is the cell of a lane's `i`th element.
  [[nodiscard]] Rows fragment(const std::function<Cell(unsigned, unsigned)>& place) const {
    const unsigned packed = std::max(1U, 32 / bits_of(type));
    Rows fragment(rows * columns / 32 / packed);
    for (unsigned i = 0; i < rows * columns / 32; ++i) {
      for (unsigned lane = 0; lane < 32; ++lane) {
        fragment[i / packed][lane] |= bits(place(lane, i)) << i % packed * bits_of(type);
      }
    }
    return fragment;
  }

  /// The fragments of `mma`, as the PTX manual gives them.
  [[nodiscard]] Rows as_a() const {
    const unsigned packed = std::max(1U, 32 / bits_of(type));
    return fragment([&](unsigned lane, unsigned i) {
      return Cell{lane / 4 + i / packed % (rows / 8) * 8,
                  (i / packed / (rows / 8) * 4 + lane % 4) * packed + i % packed};
    });
  }
  [[nodiscard]] Rows as_b() const {
    const unsigned packed = std::max(1U, 32 / bits_of(type));
    return fragment(
        [&](unsigned lane, unsigned i) { return Cell{(i / packed * 4 + lane % 4) * packed + i % packed, lane / 4}; });
  }
  [[nodiscard]] Rows as_c() const {
    return fragment(
        [](unsigned lane, unsigned i) { return Cell{lane / 4 + i / 2 % 2 * 8, i / 4 * 8 + lane % 4 * 2 + i % 2}; });
  }

  /// `index(row, column)` counts elements from address 0.
  void store(FlatMemory& memory, const std::function<unsigned(unsigned, unsigned)>& index) const {
    for (unsigned row = 0; row < rows; ++row) {
      for (unsigned column = 0; column < columns; ++column) {
        memory.set_element(index(row, column), bits_of(type), bits({row, column}));
      }
    }
  }
};

Numbers random_numbers(std::mt19937& random, ptx::Type type, unsigned rows, unsigned columns) {
  Numbers numbers{type, rows, columns};
  const int least = is_float(type) || is_signed(type) ? -3 : 0;
  for (int& value : numbers.values) value = least + static_cast<int>(random() % (type == b1 ? 2 : 7));
  return numbers;
}

Numbers product(const Numbers& a, const Numbers& b, Numbers c,
                const std::function<int(int, int)>& times = std::multiplies{}) {
  for (unsigned row = 0; row < c.rows; ++row) {
    for (unsigned column = 0; column < c.columns; ++column) {
      for (unsigned k = 0; k < a.columns; ++k) c.at(row, column) += times(a.at(row, k), b.at(k, column));
    }
  }
  return c;
}

struct Form {
  unsigned m, n, k;
  ptx::Type a, b, c;

  [[nodiscard]] std::string types() const { return name(c) + name(a) + name(b) + name(c); }
};

struct Problem {
  Numbers a, b, c;
};

Problem random_problem(const Form& form) {
  std::mt19937 random(form.m + form.n + form.k);
  return {random_numbers(random, form.a, form.m, form.k), random_numbers(random, form.b, form.k, form.n),
          random_numbers(random, form.c, form.m, form.n)};
}

std::string product_operands(const Form& form, const std::vector<Rows>& sources) {
  std::string text = " " + operand(sources[2].size(), form.c);
  for (std::size_t i = 0; i < 3; ++i) text += ", " + operand(sources[i].size(), form.c);
  return text;
}

Rows run_mma(const Form& form, const Problem& problem, const std::string& modifiers = "") {
  const std::vector<Rows> sources{problem.a.as_a(), problem.b.as_b(), problem.c.as_c()};
  return TestWarp{}.run("mma.sync.aligned" + name(form.m, form.n, form.k) + ".row.col" + form.types() + modifiers +
                            product_operands(form, sources),
                        joined(sources));
}

/// A `wmma` matrix alone in memory, with lines 128 bytes apart.
struct Stored {
  const Numbers& numbers;
  std::string layout;

  [[nodiscard]] unsigned stride() const { return 1024 / bits_of(numbers.type); }

  [[nodiscard]] TestWarp warp() const {
    TestWarp warp;
    warp.memory.bytes.resize(4096);
    numbers.store(warp.memory, [&](unsigned row, unsigned column) {
      return layout == ".row" ? row * stride() + column : column * stride() + row;
    });
    return warp;
  }

  [[nodiscard]] Rows load(const std::string& which, const std::string& shape) const {
    const std::size_t needed = numbers.values.size() / 32 / std::max(1U, 32 / bits_of(numbers.type));
    const std::string fragment = operand(numbers.type == f16 && which != ".c" ? 8 : needed, numbers.type);
    return warp().run(
        "wmma.load" + which + ".sync.aligned" + layout + shape + name(numbers.type) + " " + fragment + ", [%d7], %r99",
        {uniform(0), uniform(stride())});
  }
};

void check_wmma(const Form& form, const std::string& a_layout, const std::string& b_layout) {
  const std::string shape = name(form.m, form.n, form.k);
  const auto [a, b, c] = random_problem(form);
  const std::vector<Rows> sources{Stored{a, a_layout}.load(".a", shape), Stored{b, b_layout}.load(".b", shape),
                                  Stored{c, a_layout}.load(".c", shape)};
  const std::string types = form.a == f16 ? name(form.c) + name(form.c) : form.types();
  const std::string statement = "wmma.mma.sync.aligned" + a_layout + b_layout + shape + types;
  CAPTURE(statement);
  TestWarp warp;
  const Rows d = warp.run(statement + product_operands(form, sources), joined(sources));

  const Numbers expected = product(a, b, c);
  const Stored stored{expected, b_layout};
  warp.memory.bytes.resize(4096);
  warp.run(
      "wmma.store.d.sync.aligned" + b_layout + shape + name(form.c) + " [%d7], " + operand(d.size(), form.c) + ", %r99",
      joined({{uniform(0)}, d, {uniform(stored.stride())}}));
  CHECK(warp.memory.bytes == stored.warp().memory.bytes);
}

/// One block of eight lines after another, each `width` bytes long and swizzled, as Triton and CUTLASS write them.
unsigned swizzled_address(unsigned line, unsigned byte, unsigned width, unsigned blocks_along) {
  const unsigned plain = (line / 8 * blocks_along + byte / width) * 8 * width + line % 8 * width + byte % width;
  return plain ^ (plain >> 7) % (width / 16) << 4;
}

std::uint64_t descriptor(std::uint64_t start, std::uint64_t leading, std::uint64_t stride, unsigned width) {
  const std::uint64_t mode = static_cast<unsigned>(8 - std::countr_zero(width)) % 4;
  return start / 16 | leading / 16 << 16 | stride / 16 << 32 | mode << 62;
}

}  // namespace

TEST_CASE("mma multiplies fragments of every shape and type") {
  const std::vector<Form> forms{
      {16, 8, 8, f16, f16, f16},    {16, 8, 16, f16, f16, f32},   {16, 8, 8, bf16, bf16, f32},
      {16, 8, 16, bf16, bf16, f32}, {16, 8, 4, tf32, tf32, f32},  {16, 8, 8, tf32, tf32, f32},
      {8, 8, 4, f64, f64, f64},     {16, 8, 4, f64, f64, f64},    {16, 8, 16, f64, f64, f64},
      {8, 8, 16, s8, u8, s32},      {16, 8, 16, u8, s8, s32},     {16, 8, 32, s8, s8, s32},
      {8, 8, 32, s4, u4, s32},      {16, 8, 32, u4, u4, s32},     {16, 8, 64, s4, s4, s32},
      {16, 8, 32, e4m3, e5m2, f32}, {16, 8, 32, e5m2, e4m3, f32},
  };
  for (const Form& form : forms) {
    INFO(name(form.m, form.n, form.k), form.types());
    const Problem problem = random_problem(form);
    CHECK(run_mma(form, problem) == product(problem.a, problem.b, problem.c).as_c());
  }
}

TEST_CASE("mma of single bits counts those of the and or the xor") {
  for (const Form& form : {Form{8, 8, 128, b1, b1, s32}, Form{16, 8, 256, b1, b1, s32}}) {
    const Problem problem = random_problem(form);
    CHECK(run_mma(form, problem, ".and.popc") == product(problem.a, problem.b, problem.c).as_c());
    CHECK(run_mma(form, problem, ".xor.popc") == product(problem.a, problem.b, problem.c, std::bit_xor{}).as_c());
  }
}

TEST_CASE("an integer mma wraps, unless it saturates") {
  const Rows sources{uniform(0x01010101), uniform(0x01010101), uniform(0x7FFFFFFF), uniform(5)};
  const std::string rest = ".s32.s8.s8.s32 {%r0, %r1}, {%r0}, {%r0}, {%r0, %r1}";
  CHECK(TestWarp{}.run("mma.sync.aligned.m8n8k16.row.col" + rest, sources) == Rows{uniform(0x8000000F), uniform(21)});
  CHECK(TestWarp{}.run("mma.sync.aligned.m8n8k16.row.col.satfinite" + rest, sources) ==
        Rows{uniform(0x7FFFFFFF), uniform(21)});
}

TEST_CASE("the f16 mma.m8n8k4 makes a product in each pair of quads") {
  std::mt19937 random(1);
  const Numbers a = random_numbers(random, f16, 32, 4);  // Rows 8q to 8q + 7 are those of pair q; likewise below.
  const Numbers b = random_numbers(random, f16, 4, 32);
  const auto line = [](unsigned lane, unsigned place) { return lane % 16 / 4 * 8 + lane / 16 * 4 + place; };
  const Rows a_by_rows = a.fragment([&](unsigned lane, unsigned i) { return Cell{line(lane, lane % 4), i}; });
  const Rows a_by_columns = a.fragment([&](unsigned lane, unsigned i) { return Cell{line(lane, i), lane % 4}; });
  const Rows b_by_rows = b.fragment([&](unsigned lane, unsigned i) { return Cell{lane % 4, line(lane, i)}; });
  const Rows b_by_columns = b.fragment([&](unsigned lane, unsigned i) { return Cell{i, line(lane, lane % 4)}; });

  Numbers c = random_numbers(random, f16, 32, 8);
  const Rows halves = c.fragment([&](unsigned lane, unsigned i) { return Cell{line(lane, lane % 4), i}; });
  const Numbers all_pairs = product(a, b, {f32, 32, 32});
  for (unsigned row = 0; row < 32; ++row) {
    for (unsigned column = 0; column < 8; ++column) c.at(row, column) += all_pairs.at(row, row / 8 * 8 + column);
  }

  const std::string operands = ", {%r0, %r1}, {%r0, %r1}, " + registers(4);
  CHECK(TestWarp{}.run("mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16 " + registers(4) + operands,
                       joined({a_by_rows, b_by_columns, halves})) ==
        c.fragment([&](unsigned lane, unsigned i) { return Cell{line(lane, lane % 4), i}; }));
  c.type = f32;
  CHECK(TestWarp{}.run("mma.sync.aligned.m8n8k4.col.row.f32.f16.f16.f16 " + registers(8) + operands,
                       joined({a_by_columns, b_by_rows, halves})) == c.fragment([&](unsigned lane, unsigned i) {
    return Cell{line(lane, (lane & 1) + (i & 2)), (i & 4) + (lane & 2) + (i & 1)};
  }));
}

TEST_CASE("mma.sp is the product of the matrix that its metadata describes") {
  constexpr std::array<unsigned, 6> nibbles{0x4, 0x8, 0xC, 0x9, 0xD, 0xE};
  for (const Form& form : {Form{16, 8, 16, f16, f16, f32}, Form{16, 8, 32, s8, s8, s32}}) {
    std::mt19937 random(2);
    const Problem problem = random_problem(form);
    const Numbers stored = random_numbers(random, form.a, 16, form.k / 2);
    Numbers whole{form.a, 16, form.k};
    Row metadata{};
    for (unsigned row = 0; row < 16; ++row) {
      for (unsigned group = 0; group < form.k / 4; ++group) {
        const unsigned nibble = nibbles[random() % nibbles.size()];
        whole.at(row, 4 * group + nibble % 4) = stored.at(row, 2 * group);
        whole.at(row, 4 * group + nibble / 4) = stored.at(row, 2 * group + 1);
        if (form.a == f16) metadata[row % 8 * 4 + 1] |= nibble << (row / 8 * 16 + 4 * group);
        if (form.a == s8) metadata[row % 8 * 4 + 2 + row / 8] |= nibble << (4 * group);
      }
    }
    const std::vector<Rows> sources{stored.as_a(), problem.b.as_b(), problem.c.as_c(), {metadata}};
    CHECK(TestWarp{}.run("mma.sp.sync.aligned" + name(16, 8, form.k) + ".row.col" + form.types() +
                             product_operands(form, sources) + ", %r99, 1",
                         joined(sources)) == product(whole, problem.b, problem.c).as_c());
  }
}

TEST_CASE("wmma loads, multiplies and stores in every shape and layout") {
  std::vector<Form> forms{{16, 16, 8, tf32, tf32, f32}, {8, 8, 4, f64, f64, f64}};
  for (const auto& [m, n] : {Cell{16, 16}, Cell{8, 32}, Cell{32, 8}}) {
    forms.insert(forms.end(), {{m, n, 16, f16, f16, f16}, {m, n, 16, bf16, bf16, f32}, {m, n, 16, s8, s8, s32}});
  }
  for (const Form& form : forms) {
    check_wmma(form, ".row", ".col");
    check_wmma(form, ".col", ".row");
  }
  check_wmma({8, 8, 32, s4, s4, s32}, ".row", ".col");
}

TEST_CASE("the fragments of wmma are laid out as on Hopper") {
  std::mt19937 random(3);
  const Numbers a = random_numbers(random, f16, 16, 16);
  CHECK(Stored{a, ".col"}.load(".a", ".m16n16k16") == joined({a.as_a(), a.as_a()}));
  const Numbers c = random_numbers(random, f32, 16, 16);
  CHECK(Stored{c, ".row"}.load(".c", ".m16n16k16") == c.as_c());
  const Numbers wide = random_numbers(random, f32, 8, 32);
  CHECK(Stored{wide, ".row"}.load(".c", ".m8n32k16") ==
        wide.fragment([](unsigned lane, unsigned i) { return Cell{lane % 4 * 2 + i % 2, i / 2 * 8 + lane / 4}; }));
}

TEST_CASE("without a stride, the lines of a wmma matrix are adjacent") {
  std::mt19937 random(4);
  const Numbers a = random_numbers(random, bf16, 8, 16);
  TestWarp warp;
  warp.memory.bytes.resize(256);
  a.store(warp.memory, [](unsigned row, unsigned column) { return column * 8 + row; });
  CHECK(warp.run("wmma.load.a.sync.aligned.col.m8n32k16.bf16 {%r0, %r1}, [%d0]", {uniform(0)}) == a.as_a());
}

TEST_CASE("wgmma reads A and B through descriptors, in every swizzle and either way round") {
  constexpr unsigned b_start = 8192;
  const Problem problem = random_problem({64, 64, 16, bf16, bf16, f32});
  const Numbers whole = product(problem.a, problem.b, problem.c);
  const auto rows_of_warp_6 = [](const Numbers& all) {
    return Numbers{f32, 16, 64, {&all.values[std::size_t{32} * 64], &all.values[std::size_t{48} * 64]}}.as_c();
  };
  for (const unsigned width : {16U, 32U, 64U, 128U}) {
    for (const bool transposed : {false, true}) {
      INFO(width, transposed ? " transposed" : "");
      const unsigned blocks = 128 / width;
      const auto index = [&](unsigned outer, unsigned k) {
        return swizzled_address(transposed ? k : outer, 2 * (transposed ? outer : k), width, blocks) / 2;
      };
      TestWarp warp{.index = 6};
      warp.memory.bytes.resize(std::size_t{2} * b_start);
      problem.a.store(warp.memory, index);
      problem.b.store(warp.memory, [&](unsigned k, unsigned column) { return b_start / 2 + index(column, k); });

      const bool exchanged = transposed && width == 16;
      const auto at = [&](unsigned start) {
        return uniform(exchanged ? descriptor(start, 1024, 128, 16)
                                 : descriptor(start, std::uint64_t{8} * width, 1024, width));
      };
      CHECK(warp.run("wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 " + registers(32) + ", %d0, %d1, 1, 1, 1, " +
                         (transposed ? "1, 1" : "0, 0"),
                     joined({{at(0), at(b_start)}, rows_of_warp_6(problem.c)})) == rows_of_warp_6(whole));
    }
  }
}

TEST_CASE("wgmma takes A from registers, negates, and drops the accumulator when told to") {
  const auto [a, b, c] = random_problem({16, 8, 32, e4m3, e5m2, f32});
  TestWarp warp;
  warp.memory.bytes.resize(256);
  b.store(warp.memory, [](unsigned k, unsigned column) { return swizzled_address(column, k, 16, 2); });
  CHECK(warp.run("wgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e5m2 " + registers(4) + ", " + registers(4) +
                     ", %d0, %p0, 1, -1",
                 joined({a.as_a(), {uniform(descriptor(0, 128, 256, 16)), uniform(0)}, c.as_c()})) ==
        product(a, b, {f32, 16, 8}, [](int x, int y) { return -x * y; }).as_c());
}

}  // namespace gpux::test
