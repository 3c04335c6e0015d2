// Compiles the IR of one instruction into a function of its own, and runs it on rows of bits.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <gpux/core/default_float_mode.hpp>
#include <gpux/core/environment.hpp>
#include <gpux/host/jit/ir/memory.hpp>
#include <gpux/host/jit/lanes/site.hpp>
#include <gpux/host/jit/machine_code.hpp>
#include <gpux/host/kernel/float_mode.hpp>
#include <gpux/ptx/parse.hpp>

#include "random.hpp"

namespace gpux::test {

namespace ptx = detail::ptx;
namespace ops = detail::host::ops;
namespace jit = detail::host::jit;
namespace ir = jit::ir;
using Rows = std::vector<ops::Row>;

/// A seed in this variable asks for every form, in more shapes and on more values. That takes minutes.
inline bool wants_every_form() { return !detail::environment("GPUX_TEST_EVERY_FORM").empty(); }
inline std::uint64_t seed_of_forms() {
  return wants_every_form() ? std::stoull(std::string(detail::environment("GPUX_TEST_EVERY_FORM"))) : 0;
}

/// Its registers are `%w1`, `%w8`, `%w16`, `%w32`, `%w64` and `%w128`, by their width. Throws if it is not valid.
inline ptx::Instruction parse_one(const std::string& statement) {
  const auto module = ptx::parse(
      ".version 8.4\n.target sm_90\n.address_size 64\n.entry test() { .reg .pred %w1; .reg .b8 %w8;\n"
      ".reg .b16 %w16, %w; .reg .b32 %w32, %t, %u; .reg .b64 %w64; .reg .b128 %w128;\n" +
          statement + ";\n}",
      statement);
  return module.value().functions.at(0).body.at(0);
}

/// This processor or, at times, what the IR may assume of an AArch64. An x86 with FMA and F16C runs that too.
inline jit::Target draw_target(difftest::Random& random) {
  jit::Target target = jit::host_target().value();
  if (target.has_fma && target.has_f16c && random.percent(20)) return {.has_fma = true, .has_f16c = true};
  return target;
}

/// How a source reaches the instruction.
struct ProbeSource {
  enum class Shape : std::uint8_t {
    vector,
    scalar,
    constant,
    folded,  ///< A constant that only LLVM can see.
  };
  Shape shape = Shape::vector;
  ops::Bits bits = 0;  ///< Of a constant.
};

class Probe {
 public:
  using Emit = std::function<std::optional<jit::lanes::Results>(const jit::lanes::Context&, const ptx::Instruction&,
                                                                std::span<const ir::Value>)>;
  struct Outcome {
    Rows results;
    bool used_definition;
  };

  Probe(const std::string& statement, bool flushing)
      : text(statement), instruction(parse_one(statement)), flushes(flushing) {
    for (const ptx::Operand& operand : instruction.operands) {
      const bool is_result = operand.role == ptx::Operand::Role::write;
      (is_result ? result_types : source_types).push_back(operand.type);
      if (operand.kind == ptx::Operand::Kind::immediate) {
        sources.push_back({ProbeSource::Shape::constant, operand.value & ops::low_bits(ptx::bits_of(operand.type))});
      } else if (!is_result) {
        sources.emplace_back();
      }
    }
  }

  [[nodiscard]] unsigned lanes() const {
    return std::ranges::count(sources, ProbeSource::Shape::vector, &ProbeSource::shape) != 0 ? ops::warp_size : 0;
  }

  /// Tells whether `emit` took the instruction.
  bool write(ir::Module& module, const std::string& name, const jit::Target& target, const Emit& emit) {
    ir::Builder b(module);
    const ir::Value in = b.parameter(ir::i64);
    const ir::Value expected = b.parameter(ir::i64);
    const ir::Value out = b.parameter(ir::i64);
    const ir::Value used_definition = b.parameter(ir::i64);
    ir::Values values;
    for (std::size_t i = 0; i < sources.size(); ++i) values.push_back(source(i, in));
    const auto by_definition = [&] {
      store(b.constant(ir::i8, 1), used_definition);
      ir::Values results;
      for (std::size_t i = 0; i < result_types.size(); ++i)
        results.push_back(row(expected, i, result_types[i], lanes()));
      return results;
    };
    const auto results = emit({b, target, flushes, by_definition}, instruction, values);
    if (!results) return false;
    loose_nan = results->loose_nan;
    for (std::size_t i = 0; i < result_types.size(); ++i) {
      const ir::Value& result = results->values.at(i);
      has_right_types = has_right_types && result.type == ir::integer(ptx::bits_of(result_types[i])).times(lanes());
      store(resize(result, stored_type(result_types[i])), out + i * sizeof(ops::Row));
    }
    b.emit(ir::nothing, "ret void");
    b.define(name, "void");
    return true;
  }

  /// Where the code asks for the definition, it is given `expected`.
  Outcome run(void* function, const Rows& in, const Rows& expected) const {
    Rows out(expected.size());
    bool used_definition = false;
    const Rows packed_in = packed(in, source_types);
    const Rows packed_expected = packed(expected, result_types);
    {
      const detail::DefaultFloatMode restore;
      detail::host::set_float_mode({.flushes = flushes});
      reinterpret_cast<void (*)(const void*, const void*, void*, bool*)>(function)(
          packed_in.data(), packed_expected.data(), out.data(), &used_definition);
    }
    Rows results(out.size());
    for (std::size_t i = 0; i < out.size(); ++i) {
      const std::size_t size = ptx::bytes_of(result_types[i]);
      const auto* from = reinterpret_cast<const std::byte*>(out[i].data());
      for (std::size_t lane = 0; lane < ops::warp_size; ++lane) {
        std::memcpy(&results[i][lane], from + (lanes() == 0 ? 0 : lane * size), size);
      }
    }
    return {std::move(results), used_definition};
  }

  std::string text;
  ptx::Instruction instruction;
  bool flushes;
  std::vector<ptx::Type> source_types;
  std::vector<ptx::Type> result_types;
  std::vector<ProbeSource> sources;
  bool loose_nan = false;
  bool has_right_types = true;

 private:
  static ir::Type stored_type(ptx::Type type) { return ir::integer(8 * ptx::bytes_of(type)); }

  static ir::Value row(const ir::Value& rows, std::size_t index, ptx::Type type, unsigned lanes) {
    return resize(load(stored_type(type).times(lanes), rows + index * sizeof(ops::Row)),
                  ir::integer(ptx::bits_of(type)));
  }

  /// Each row, with its lanes as wide as its type.
  static Rows packed(const Rows& rows, const std::vector<ptx::Type>& types) {
    Rows result(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::size_t size = ptx::bytes_of(types[i]);
      auto* to = reinterpret_cast<std::byte*>(result[i].data());
      for (std::size_t lane = 0; lane < ops::warp_size; ++lane) std::memcpy(to + lane * size, &rows[i][lane], size);
    }
    return result;
  }

  [[nodiscard]] ir::Value source(std::size_t index, const ir::Value& in) const {
    using enum ProbeSource::Shape;
    const auto [shape, bits] = sources[index];
    const ir::Value number = in.builder->constant(ir::integer(ptx::bits_of(source_types[index])), bits);
    if (shape == constant) return number;
    if (shape == folded) return in.builder->literal(number.type, in.builder->text(number));
    return row(in, index, source_types[index], shape == vector ? ops::warp_size : 0);
  }
};

}  // namespace gpux::test
