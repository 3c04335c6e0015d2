// The IR of one-thread instructions, against their definitions.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/host/jit/lanes/emit.hpp>
#include <gpux/host/kernel/nan_visibility.hpp>

#include "against_definition.hpp"
#include "forms.hpp"
#include "pattern.hpp"
#include "probe.hpp"
#include "support/llvm.hpp"
#include "text.hpp"

namespace gpux::test {
namespace {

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

std::vector<std::string> expansions(std::initializer_list<const char*> patterns) {
  std::vector<std::string> all;
  for (const char* pattern : patterns) {
    for (std::size_t i = 0; i < difftest::count_expansions(pattern); ++i)
      add_statements(difftest::expand(pattern, i), all);
  }
  return all;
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

TEST_CASE("each form gives the bits of its definition" * doctest::skip(!has_jit())) {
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
          doctest::skip(!has_jit() || !jit::host_target()->has_fma)) {
  const std::vector<std::string> common = expansions({
      "(add|mul|div)(.rn|.rz|.rm).(T:f32|f64) >T, <T, <T",
      "fma.rn.(T:f16x2|bf16x2|f32|f64) >T, <T, <T, <T",
      "(ex2|lg2|sin|rcp|rsqrt).approx.ftz.f32 >f32, <f32",
      "(div|rem|mul.hi).(T:u32|s32) >T, <T, <T",
      "cvt.rn.(T:f16|bf16|f32).f64 >T, <f64",
      "cvt(.rzi|.rmi).(T:s32|u64).f32 >T, <f32",
      "fma.rm.f32 >f32, <f32, 0f437C0000, 0f4B400001",
  });
  std::vector<Probe> probes;
  probes.reserve(common.size());
  for (const std::string& statement : common) probes.emplace_back(statement, false);
  Random random(2);
  std::size_t count = 0;
  for_each_compiled(probes, jit::host_target().value(), "", [&](const Probe& probe, void* function) {
    CAPTURE(probe.text);
    ++count;
    CHECK(first_difference(probe, function, 9, random) == "");
    Rows in = draw_sources(probe, Values::ordinary, random);
    in[0][7] = 0;
    CHECK(!probe.run(function, in, defined_results(probe, in)).used_definition);
    for (ops::Row& row : in) row.fill(0);
    CHECK(!probe.run(function, in, defined_results(probe, in)).used_definition);
  });
  CHECK(count == probes.size());
}

/// An instruction whose sources are among the sources and the result of another.
class Chain {
 public:
  /// Nothing if the second cannot read the result of the first.
  static std::optional<Chain> draw(const std::vector<std::string>& statements, bool flushes, Random& random) {
    Chain chain{Probe(random.pick(statements), flushes)};
    chain.second_ = Probe(random.pick(statements), flushes);
    if (random.percent(30)) vary_shapes(chain.first_, random);
    std::vector<ptx::Type> types = chain.first_.source_types;
    types.push_back(chain.first_.result_types.at(0));
    for (const ptx::Type type : chain.second_.source_types) {
      const std::size_t from = random.below(types.size());
      if (ptx::bits_of(types[from]) != ptx::bits_of(type)) return std::nullopt;
      chain.wires_.push_back(from);
    }
    if (chain.first_.lanes() == 0 || std::ranges::count(chain.wires_, types.size() - 1) == 0) return std::nullopt;
    return chain;
  }

  /// With the sources of the first, and the results of the second.
  [[nodiscard]] Probe probe() const {
    Probe both = first_;
    both.text += "; " + second_.text + ", from";
    for (const std::size_t from : wires_) both.text += difftest::join(" ", from);
    both.result_types = second_.result_types;
    return both;
  }

  /// If the first asks for its definition, the results are meaningless.
  [[nodiscard]] std::optional<jit::lanes::Results> emit(const jit::lanes::Context& context,
                                                        std::span<const ir::Value> in) const {
    jit::lanes::Context inner = context;
    inner.by_definition = [&] {
      context.by_definition();
      return ir::Values{
          context.builder.constant(ir::integer(ptx::bits_of(first_.result_types[0])).times(ops::warp_size), 0)};
    };
    const auto first = jit::lanes::emit(inner, first_.instruction, in);
    if (!first) return std::nullopt;
    const bool shows_nan = first->loose_nan && !detail::host::ignores_nan_bits(second_.instruction);
    ir::Values values(in.begin(), in.end());
    values.push_back(shows_nan ? jit::lanes::canonical(ops::f32, first->values[0]) : first->values[0]);
    return jit::lanes::emit(context, second_.instruction, wired(values));
  }

  [[nodiscard]] Rows results(Rows in) const {
    in.push_back(defined_results(first_, in).at(0));
    return defined_results(second_, wired(in));
  }

 private:
  explicit Chain(const Probe& first) : first_(first), second_(first) {}

  template <class T>
  [[nodiscard]] std::vector<T> wired(const std::vector<T>& values) const {
    std::vector<T> sources;
    sources.reserve(wires_.size());
    for (const std::size_t from : wires_) sources.push_back(values[from]);
    return sources;
  }

  Probe first_;
  Probe second_;
  std::vector<std::size_t> wires_;
};

std::string first_difference(const Chain& chain, const Probe& probe, void* function, Random& random) {
  std::string text;
  for (unsigned round = 0; round < 30 && text.empty(); ++round) {
    Rows in = draw_sources(probe, round % 4 < 2 ? Values::edge : Values::awkward, random);
    if (round % 2 == 1) in = only_lane(in, 0);
    const Rows expected = chain.results(in);
    if (!probe.run(function, in, expected).used_definition) text = difference(probe, function, in, expected, false);
  }
  return text;
}

TEST_CASE("LLVM does not join two instructions into one with other bits" * doctest::skip(!has_jit())) {
  const std::vector<std::string> foldable = expansions({
      "(add|sub|mul|div.rn|min|max)(|.ftz).(T:f32) >T, <T, <T",
      "(add|sub|mul|min|max).(T:f64|f16) >T, <T, <T",
      "fma.rn(|.ftz).(T:f32) >T, <T, <T, <T; fma.rn.f64 >f64, <f64, <f64, <f64",
      "(neg|abs|sqrt.rn|rcp.rn)(|.ftz).(T:f32) >T, <T",
      "(neg|abs|sqrt.rn|rcp.rn).(T:f64) >T, <T",
      "setp.(lt|geu|eq)(|.ftz).f32 >pred, <f32, <f32",
      "selp.(T:f32|f64) >T, <T, <T, <pred; copysign.T >T, <T, <T",
      "cvt.f64.f32 >f64, <f32; cvt.rn.f32.f64 >f32, <f64; cvt.f32.f16 >f32, <f16; cvt.rn.f16.f32 >f16, <f32",
      "cvt.rn.(T:f32|f64).s32 >T, <s32; cvt.rzi.s32.T >s32, <T; cvt.rmi.T.T >T, <T; cvt.sat.T.T >T, <T",
  });
  Random random(seed_of_forms());
  for (int batch = 0; batch < (wants_every_form() ? 100 : 1); ++batch) {
    const jit::Target target = draw_target(random);
    ir::Module module;
    std::vector<std::pair<Chain, Probe>> chains;
    while (chains.size() < 40) {
      const std::optional<Chain> chain = Chain::draw(foldable, target.is_x86 && random.percent(50), random);
      if (!chain) continue;
      Probe probe = chain->probe();
      const auto emit = [&](const auto& context, const auto&, auto in) { return chain->emit(context, in); };
      if (probe.write(module, difftest::join("chain", chains.size()), target, emit)) chains.emplace_back(*chain, probe);
    }
    const jit::MachineCode code = jit::MachineCode::compile(module.text(), "default<O2>").value();
    for (std::size_t i = 0; i < chains.size(); ++i) {
      const auto& [chain, probe] = chains[i];
      void* function = code.function(difftest::join("chain", i).c_str()).value();
      CHECK(first_difference(chain, probe, function, random) == "");
    }
  }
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
