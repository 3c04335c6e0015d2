// The IR of one-thread instructions, against their definitions.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/host/jit/lanes/emit.hpp>
#include <gpux/host/kernel/nan_visibility.hpp>
#include <gpux/host/ops/lane_function.hpp>

#include "forms.hpp"
#include "pattern.hpp"
#include "probe.hpp"
#include "text.hpp"

namespace gpux::test {
namespace {

using difftest::Domain;
using difftest::Random;
using ops::Bits;
using namespace ptx::literals;  // NOLINT(google-build-using-namespace): a literal cannot be qualified

const bool has_no_llvm = !jit::host_target();

/// What the differential tester leaves out, mostly because a GPU's result is not exact.
constexpr std::array further_patterns{
    "(sin|cos|lg2|ex2|rcp|sqrt|rsqrt).approx(|.ftz).(T:f32) >T, <T",
    "(ex2|tanh).approx.(T:f16|f16x2) >T, <T",
    "(ex2.approx.ftz|tanh.approx).(T:bf16|bf16x2) >T, <T",
    "tanh.approx.f32 >f32, <f32",
    "div(.approx|.full)(|.ftz).(T:f32) >T, <T, <T",
    "(rcp.approx.ftz|rsqrt.approx|rsqrt.approx.ftz).(T:f64) >T, <T",
    "fma.rm(|.ftz).f32 >f32, <f32, (<f32|0f437C0000), (0f4B400001|0f4B000000|0f7F7FFFFF)",
    "(min|max)(|.ftz).f32 >f32, <f32, (0f00000000|0f80000000|0f00000001|0f7FFFFFFF)",
    "(div|rem).(T:s16|s32|u32|s64) >T, <T, (0|-1|-7)",
    "prmt.b32 >b32, <b32, <b32, (0x0123|0x5410|0x7632|0x8880|0x4D21)",
    "lop3.b32 >b32, <b32, <b32, <b32, 0x(0|3|5|A|E|F)(0|2|9|C|F)",
    "mov.b32 >b32, {%w8, %w8, %w8, %w8}; mov.b32 {%w8, _, %w8, %w8}, <b32",
    "mov.b128 %w128, {<b32*4}; mov.b128 {>b32*4}, %w128; mov.v2.b32 {>b32*2}, {<b32*2}",
    "cvt(.rn|.rz).bf16.(T:u8|s8) >bf16, <T; cvt.f16.f16 >f16, <f16; cvt.f32.f32 >f32, <f32",
};

/// The instructions of one expansion that have a `LaneFunction`.
void add_statements(const std::string& expansion, std::vector<std::string>& statements) {
  const auto name = [](Domain domain, const difftest::Statement&) {
    return difftest::Operand{difftest::join("%w", bits_of(domain)), domain};
  };
  const std::string text = difftest::bind_operands(expansion, name, name).text + "; ";
  if (text.find("mma") != std::string::npos) return;
  for (std::size_t first = 0, end = 0; (end = text.find("; ", first)) != std::string::npos; first = end + 2) {
    const std::string statement = text.substr(first, end - first);
    if (statement.find('[') == std::string::npos) statements.push_back(statement);
  }
}

/// At most `limit` expansions of each pattern.
std::vector<std::string> statements(std::size_t limit, Random& random) {
  std::vector<std::string> patterns(further_patterns.begin(), further_patterns.end());
  for (const difftest::Form& form : difftest::forms()) {
    using enum difftest::Family;
    const bool is_video = form.pattern[form.pattern.starts_with('(') ? 1 : 0] == 'v';
    if (!is_video && (form.family == plain || form.family == registers || form.family == alone)) {
      patterns.push_back(form.pattern);
    }
  }
  std::vector<std::string> all;
  for (const std::string& pattern : patterns) {
    const std::size_t count = difftest::count_expansions(pattern);
    for (std::size_t i = 0; i < std::min(count, limit); ++i) {
      add_statements(difftest::expand(pattern, count <= limit ? i : random.below(count)), all);
    }
  }
  return all;
}

enum class Values : std::uint8_t { edge, awkward, ordinary };

Bits draw(ptx::Type type, Values values, Random& random) {
  const bool may_count = type == ptx::Type::u32 && random.percent(40);
  const Domain domain = may_count ? Domain::count : difftest::domain_named(ptx::name_of(type).substr(1));
  const auto value = [&] {
    if (values == Values::edge) return edge_value(domain, random.below(difftest::edge_count));
    return values == Values::awkward ? awkward_value(domain, random) : ordinary_value(domain, random);
  };
  return value() & ops::low_bits(ptx::bits_of(type));
}

Rows draw_sources(const Probe& probe, Values values, Random& random) {
  Rows rows(probe.sources.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Source& source = probe.sources[i];
    if (source.shape == Source::Shape::vector) {
      for (Bits& lane : rows[i]) lane = draw(probe.source_types[i], values, random);
    } else {
      rows[i].fill(source.shape == Source::Shape::scalar ? draw(probe.source_types[i], values, random) : source.bits);
    }
  }
  return rows;
}

Rows defined_results(const Probe& probe, const Rows& in) {
  const ops::LaneFunction function = ops::lane_function(probe.instruction);
  Rows rows(probe.result_types.size());
  std::array<Bits, 8> sources{};
  std::array<Bits, 4> results{};
  for (unsigned lane = 0; lane < ops::warp_size; ++lane) {
    for (std::size_t i = 0; i < in.size(); ++i) sources.at(i) = in[i][lane];
    if (lane == 0 || probe.lanes() != 0) function(probe.instruction, sources.data(), results.data());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      rows[i][lane] = results.at(i) & ops::low_bits(ptx::bits_of(probe.result_types[i]));
    }
  }
  return rows;
}

Rows only_lane(Rows rows, unsigned lane) {
  for (ops::Row& row : rows) row.fill(Bits{row[lane]});
  return rows;
}

std::string describe(const Probe& probe, const Rows& in, unsigned lane) {
  std::string text = probe.text + (probe.flushes ? ", flushing, of" : " of");
  for (std::size_t i = 0; i < in.size(); ++i) {
    constexpr std::array shapes{" vector ", " scalar ", " constant ", " folded "};
    text += shapes.at(static_cast<std::size_t>(probe.sources[i].shape)) +
            difftest::hexadecimal(in[i][lane], ptx::bits_of(probe.source_types[i]));
  }
  return text;
}

/// Empty if there is none. One odd lane hides the rest behind the definition, so those are then tried apart.
std::string difference(const Probe& probe, void* function, const Rows& in, const Rows& expected, bool may_split) {
  const Probe::Outcome outcome = probe.run(function, in, expected);
  for (unsigned lane = 0; lane < ops::warp_size; ++lane) {
    if (outcome.used_definition && may_split) {
      std::string text = difference(probe, function, only_lane(in, lane), only_lane(expected, lane), false);
      if (!text.empty()) return text;
    }
    for (std::size_t i = 0; i < expected.size(); ++i) {
      Bits got = outcome.results[i][lane];
      if (probe.loose_nan && ops::f32.is_nan(got)) got = ops::f32.canonical_nan();
      if (got == expected[i][lane]) continue;
      return difftest::join(describe(probe, in, lane), " gives ", difftest::hexadecimal(got, 64), ", not ",
                            difftest::hexadecimal(expected[i][lane], 64));
    }
  }
  return {};
}

void vary_shapes(Probe& probe, Random& random) {
  using enum Source::Shape;
  const bool may_vary = random.percent(65);
  for (std::size_t i = 0; i < probe.sources.size(); ++i) {
    if (probe.sources[i].shape == constant) continue;
    const Source::Shape shape =
        may_vary && random.percent(55) ? vector : random.one_of({scalar, scalar, constant, folded});
    probe.sources[i] = {shape, draw(probe.source_types[i], random.one_of({Values::edge, Values::awkward}), random)};
  }
}

/// Compiles probes together, and calls `visit(probe, function)` for those that have IR of their own.
template <class Visit>
void for_each_compiled(std::span<Probe> probes, const jit::Target& target, std::string_view passes, Visit visit) {
  ir::Module module;
  std::vector<std::size_t> written;
  for (std::size_t i = 0; i < probes.size(); ++i) {
    if (probes[i].write(module, difftest::join("probe", i), target, jit::lanes::emit)) written.push_back(i);
  }
  const jit::MachineCode code = jit::MachineCode::compile(module.text(), passes).value();
  for (const std::size_t i : written) visit(probes[i], code.function(difftest::join("probe", i).c_str()).value());
}

std::string first_difference(const Probe& probe, void* function, unsigned rounds, Random& random) {
  if (!probe.has_right_types) return probe.text + " has results of the wrong type";
  for (unsigned round = 0; round < (probe.lanes() == 0 ? 8 * rounds : rounds); ++round) {
    const Rows in = draw_sources(probe, static_cast<Values>(round % 3), random);
    std::string text = difference(probe, function, in, defined_results(probe, in), probe.lanes() != 0);
    if (!text.empty()) return text;
  }
  return {};
}

TEST_CASE("each form gives the bits of its definition" * doctest::skip(has_no_llvm)) {
  const bool is_whole = wants_every_form();
  Random random(seed_of_forms());
  std::vector<Probe> probes;
  for (const std::string& statement : statements(is_whole ? 1000 : 2, random)) {
    for (int shape = 0; shape < (is_whole ? 4 : 1); ++shape) {
      const bool flushes = jit::host_target()->is_x86 && (is_whole ? shape % 2 == 1 : random.percent(40));
      Probe& probe = probes.emplace_back(statement, flushes);
      if (is_whole ? shape >= 2 : random.percent(60)) vary_shapes(probe, random);
    }
  }
  constexpr std::size_t batch = 24;
  for (std::size_t first = 0; first < probes.size(); first += batch) {
    const jit::Target target = draw_target(random);
    CAPTURE(target.is_x86);
    for_each_compiled(std::span(probes).subspan(first, std::min(batch, probes.size() - first)), target,
                      random.one_of({"", "default<O2>"}), [&](const Probe& probe, void* function) {
                        CHECK(first_difference(probe, function, is_whole ? 90 : 9, random) == "");
                      });
  }
}

TEST_CASE("common instructions need no definition for ordinary numbers or for zeros" *
          doctest::skip(has_no_llvm || !jit::host_target()->has_fma)) {
  std::vector<std::string> common;
  for (const char* pattern : {
           "(add|mul|div)(.rn|.rz|.rm).(T:f32|f64) >T, <T, <T",
           "fma.rn.(T:f16x2|bf16x2|f32|f64) >T, <T, <T, <T",
           "(ex2|lg2|sin|rcp|rsqrt).approx.ftz.f32 >f32, <f32",
           "(div|rem|mul.hi).(T:u32|s32) >T, <T, <T",
           "cvt.rn.(T:f16|bf16|f32).f64 >T, <f64",
           "cvt(.rzi|.rmi).(T:s32|u64).f32 >T, <f32",
           "fma.rm.f32 >f32, <f32, 0f437C0000, 0f4B400001",
       }) {
    for (std::size_t i = 0; i < difftest::count_expansions(pattern); ++i)
      add_statements(difftest::expand(pattern, i), common);
  }
  std::vector<Probe> probes;
  for (const std::string& statement : common) probes.emplace_back(statement, false);
  Random random(2);
  std::size_t count = 0;
  for_each_compiled(probes, jit::host_target().value(), "", [&](const Probe& probe, void* function) {
    CAPTURE(probe.text);
    ++count;
    Rows in = draw_sources(probe, Values::ordinary, random);
    in[0][7] = 0;
    CHECK(!probe.run(function, in, defined_results(probe, in)).used_definition);
    for (ops::Row& row : in) row.fill(0);
    CHECK(!probe.run(function, in, defined_results(probe, in)).used_definition);
  });
  CHECK(count == probes.size());
}

TEST_CASE("a module with many long instructions has few copies of them") {
  const jit::Target target{.has_fma = true};
  const auto copies_among = [&](int count) {
    ir::Module module;
    Probe probe("tanh.approx.f32 %w32, %w32", false);
    for (int i = 0; i < count; ++i) probe.write(module, difftest::join("probe", i), target, jit::lanes::emit);
    const std::string text = module.text();
    int copies = 0;
    for (std::size_t at = 0; (at = text.find("fdiv", at + 1)) != std::string::npos;) ++copies;
    return copies;
  };
  CHECK(copies_among(3) == 3);
  CHECK(copies_among(40) == copies_among(20));
}

TEST_CASE("an instruction that is said to ignore the bits of a NaN does so") {
  Random random(3);
  for (const std::string& statement : statements(12, random)) {
    const Probe probe(statement, false);
    if (!detail::host::ignores_nan_bits(probe.instruction)) continue;
    const Rows in = draw_sources(probe, Values::edge, random);
    Rows canonical = in;
    for (std::size_t i = 0; i < in.size(); ++i) {
      if (ptx::bits_of(probe.source_types[i]) != 32) continue;
      std::ranges::replace_if(canonical[i], [](Bits x) { return ops::f32.is_nan(x); }, ops::f32.canonical_nan());
    }
    CAPTURE(statement);
    CHECK((defined_results(probe, in) == defined_results(probe, canonical)));
  }
}

}  // namespace
}  // namespace gpux::test
