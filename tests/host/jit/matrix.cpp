// The IR of matrix products and of the moves of fragments, against their definitions.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/host/jit/lanes/fragments.hpp>
#include <gpux/host/jit/lanes/matrix.hpp>
#include <gpux/host/ops/warp_function.hpp>

#include "../ops/flat_memory.hpp"
#include "domain.hpp"
#include "pattern.hpp"
#include "probe.hpp"
#include "support/llvm.hpp"
#include "text.hpp"

namespace gpux::test {
namespace {

/// Unless every form is asked for, a pattern gives at most `limit` statements.
std::vector<std::string> matrix_statements(std::initializer_list<const char*> patterns, std::size_t limit,
                                           difftest::Random& random) {
  const auto name = [](difftest::Domain domain, const difftest::Statement&) {
    return difftest::Operand{difftest::join("%w", bits_of(domain)), domain};
  };
  std::vector<std::string> all;
  for (const char* pattern : patterns) {
    const std::size_t count = difftest::count_expansions(pattern);
    const bool takes_all = wants_every_form() || count <= limit;
    for (std::size_t i = 0; i < (takes_all ? count : limit); ++i) {
      all.push_back(
          difftest::bind_operands(difftest::expand(pattern, takes_all ? i : random.below(count)), name, name).text);
    }
  }
  return all;
}

enum class Mix : std::uint8_t { ordinary, with_zeros, largest, scaled, with_one_oddity, awkward };

/// `scale` is added to the exponents, as far as they go.
ops::Bits draw_element(ptx::Type type, Mix mix, int scale, difftest::Random& random) {
  const difftest::Domain domain = difftest::domain_named(ptx::name_of(type).substr(1));
  if (mix == Mix::awkward || (mix == Mix::with_one_oddity && random.below(300) == 0))
    return awkward_value(domain, random);
  if (mix != Mix::ordinary && mix != Mix::largest && random.percent(40)) return 0;
  const ops::Bits x = ordinary_value(domain, random);
  if (!ptx::is_float(type)) return mix == Mix::largest ? ops::low_bits(ptx::bits_of(type) - 1) : x;
  const ops::FloatFormat format = type == ptx::Type::tf32 ? ops::f32 : ops::format_of(type);
  if (mix == Mix::largest) return format.one() | (format.smallest_normal() - 1);
  if (mix != Mix::scaled) return x;
  ops::Unpacked parts = unpack(format, x);
  parts.exponent += scale * format.bias() / 100 - static_cast<int>(random.below(8));
  return pack(format, parts, ops::Rounding::toward_zero);
}

Rows draw_fragments(const Probe& probe, Mix mix, difftest::Random& random) {
  const auto types = ops::wmma::types_of(probe.instruction);
  std::array<int, 4> scales{};
  for (int& scale : scales) scale = static_cast<int>(random.below(190)) - 115;
  if (random.percent(50)) scales[3] = scales[1] + scales[2];
  Rows rows;
  for (const ptx::Operand& operand : std::span(probe.instruction.operands).subspan(probe.result_types.size())) {
    const ptx::Type type = types.at(operand.position);
    for (ops::Bits& word : rows.emplace_back()) {
      for (unsigned shift = 0; shift < 32; shift += ptx::bits_of(type)) {
        word |= (draw_element(type, mix, scales.at(operand.position), random) & ops::element_mask(type)) << shift;
      }
    }
  }
  return rows;
}

Rows defined_rows(const Probe& probe, const Rows& in, FlatMemory& memory) {
  Rows out(probe.result_types.size());
  ops::warp_function(probe.instruction)(probe.instruction, {~0U, 0, in, out, memory});
  return out;
}

std::optional<jit::lanes::Results> emit_product(const jit::lanes::Context& context, const ptx::Instruction& instruction,
                                                std::span<const ir::Value> in) {
  return jit::lanes::Results{jit::lanes::multiply_fragments(context, instruction, in).value()};
}

jit::MachineCode compile_alone(Probe& probe, const jit::Target& target, const Probe::Emit& emit) {
  ir::Module module;
  REQUIRE(probe.write(module, "probe", target, emit));
  REQUIRE(probe.has_right_types);
  return jit::MachineCode::compile(module.text(), "function(sroa,early-cse)").value();
}

TEST_CASE("a matrix product has the bits of its definition" * doctest::skip(!has_jit())) {
  difftest::Random random(seed_of_forms());
  for (const std::string& statement : matrix_statements(
           {
               "mma.sync.aligned.m16n8k16.row.col.f32.(T:f16|bf16).T.f32 {>b32*4}, {<b32*4}, {<b32*2}, {<b32*4}",
               "mma.sync.aligned.m16n8(k8.row.col.f32.f16.f16|k8.row.col.f32.bf16.bf16|k4.row.col.f32.tf32.tf32).f32 "
               "{>b32*4}, {<b32*2}, {<b32}, {<b32*4}",
               "mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {>b32*2}, {<b32*4}, {<b32*2}, {<b32*2}",
               "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {>b32*4}, {<b32*4}, {<b32*2}, {<b32*4}",
               "mma.sync.aligned.m16n8k32.row.col(|.satfinite).s32(.s8|.u8)(.s8|.u8).s32 "
               "{>b32*4}, {<b32*4}, {<b32*2}, {<b32*4}",
               "mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32 {>b32*2}, {<b32}, {<b32}, {<b32*2}",
               "wmma.mma.sync.aligned.row.col(.m16n16k16|.m8n32k16|.m32n8k16)(.f32.f32 {>b32*8}|.f16.f32 {>b32*4}), "
               "{<b32*8}, {<b32*8}, {<b32*8}",
               "wmma.mma.sync.aligned.col.row(.m16n16k16|.m8n32k16|.m32n8k16)(.f32.f16 {>b32*8}|.f16.f16 {>b32*4}), "
               "{<b32*8}, {<b32*8}, {<b32*4}",
               "wmma.mma.sync.aligned.row.col(.m16n16k16.f32.bf16.bf16|.m16n16k8.f32.tf32.tf32).f32 "
               "{>b32*8}, {<b32*4}, {<b32*4}, {<b32*8}",
               "wmma.mma.sync.aligned.row.col.m32n8k16.s32.s8.s8.s32 {>b32*8}, {<b32*4}, {<b32}, {<b32*8}",
           },
           1, random)) {
    Probe probe(statement, jit::host_target()->is_x86 && random.percent(50));
    CAPTURE(statement);
    CAPTURE(probe.flushes);
    const jit::MachineCode code = compile_alone(probe, draw_target(random), emit_product);
    FlatMemory memory;
    for (int round = 0; round < (wants_every_form() ? 1200 : 18); ++round) {
      CAPTURE(round);
      const auto mix = static_cast<Mix>(round % 6);
      const Rows in = draw_fragments(probe, mix, random);
      const Rows expected = defined_rows(probe, in, memory);
      const Probe::Outcome outcome = probe.run(code.function("probe").value(), in, expected);
      REQUIRE((outcome.results == expected));
      if (mix == Mix::ordinary || mix == Mix::with_zeros) REQUIRE(!outcome.used_definition);
    }
  }
}

/// In bytes, and wider than any line.
constexpr std::uint64_t line_pitch = 160;

TEST_CASE("fragments move as they do by their definition" * doctest::skip(!has_jit())) {
  difftest::Random random(seed_of_forms());
  for (const std::string& statement : matrix_statements(
           {
               "ldmatrix.sync.aligned.m8n8(|.trans)(.x1.b16 {>b32}|.x2.b16 {>b32*2}|.x4.b16 {>b32*4}), [<b64]",
               "stmatrix.sync.aligned.m8n8(|.trans)(.x1.b16 [<b64], {<b32}|.x4.b16 [<b64], {<b32*4})",
               "wmma.load(.a|.b).sync(.row|.col)(.m16n16k16|.m8n32k16|.m32n8k16).f16 {>b32*8}, [<b64], 80",
               "wmma.load(.a|.b).sync(.row|.col)(.m16n16k16.s8 {>b32*2}, [<b64], 160|.m16n16k8.tf32 {>b32*4}, [<b64], "
               "40|"
               ".m8n8k4.f64 {>b64}, [<b64], 20)",
               "wmma.load.c.sync(.row|.col)(.m16n16k16|.m8n32k16|.m32n8k16)(.f32 {>b32*8}, [<b64], 40|"
               ".f16 {>b32*4}, [<b64], 80)",
               "wmma.store.d.sync(.row|.col)(.m16n16k16|.m8n32k16|.m32n8k16)(.f32 [<b64], {<b32*8}, 40|"
               ".f16 [<b64], {<b32*4}, 80)",
           },
           3, random)) {
    CAPTURE(statement);
    Probe probe(statement, false);
    FlatMemory defined;
    for (std::size_t i = 0; i < ops::warp_size * line_pitch; ++i)
      defined.bytes.push_back(static_cast<std::byte>(random.bits()));
    std::vector<std::byte> bytes = defined.bytes;
    Rows in(probe.sources.size());
    for (std::size_t i = 0; i < in.size(); ++i) {
      for (unsigned lane = 0; lane < ops::warp_size; ++lane)
        in[i][lane] = i == 0 ? lane * line_pitch : random.bits() >> 32;
      if (probe.sources[i].shape == ProbeSource::Shape::constant) in[i].fill(probe.sources[i].bits);
    }
    const jit::MachineCode code = compile_alone(
        probe, jit::host_target().value(), [&](const auto& context, const auto& instruction, auto sources) {
          const auto move = jit::lanes::FragmentMove::of(instruction).value();
          const auto locate = [&](unsigned line) {
            return context.builder.constant(ir::i64, reinterpret_cast<std::uintptr_t>(&bytes.at(line * line_pitch)));
          };
          if (!probe.result_types.empty()) return jit::lanes::Results{move.load(locate)};
          move.store(sources.subspan(1, sources.size() - (sources.back().is_constant() ? 2 : 1)), locate);
          return jit::lanes::Results{};
        });
    const Rows expected = defined_rows(probe, in, defined);
    CHECK(defined.faults == 0);
    CHECK((probe.run(code.function("probe").value(), in, Rows(expected.size())).results == expected));
    CHECK((bytes == defined.bytes));
  }
}

}  // namespace
}  // namespace gpux::test
