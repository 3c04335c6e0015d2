// One instruction while its IR is being written.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <utility>

#include <gpux/host/jit/ir/control.hpp>
#include <gpux/host/jit/ir/operations.hpp>
#include <gpux/host/jit/target.hpp>
#include <gpux/host/ops/float_form.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::jit::lanes {

using ir::binary;
using ir::intrinsic;
using ir::Value;
using ir::Values;

struct Context {
  ir::Builder& builder;
  const Target& target;
  bool flushes;  ///< The code will run with the processor flushing subnormal sources and results.
  /// Writes a call of the instruction's definition in `host/ops/`. Its results are vectors if any source is one.
  std::function<Values()> by_definition;
};

struct Results {
  Values values;
  bool loose_nan = false;  ///< The one f32 result may be any NaN where the definition gives the canonical one.
};

/// 0 if all are scalars.
inline unsigned lanes_of(std::span<const Value> values) {
  unsigned lanes = 0;
  for (const Value& value : values) lanes = std::max<unsigned>(lanes, value.type.lanes);
  return lanes;
}

/// The functions that write an instruction are straight-line code. They note here what they cannot do.
class Site {
 public:
  Site(const Context& context, const ptx::Instruction& written, std::span<const Value> sources)
      : builder(context.builder),
        target(context.target),
        flushes(context.flushes),
        instruction(written),
        form(ops::form_of(written)),
        in(sources),
        context_(context),
        start_(builder.mark()) {}

  [[nodiscard]] bool has(ptx::Modifier modifier) const { return instruction.has(modifier); }
  [[nodiscard]] bool is(ptx::Opcode opcode) const { return instruction.opcode == opcode; }

  /// Unless this holds, all that is written is dropped in the end.
  void require(bool condition) { possible_ = possible_ && condition; }

  [[nodiscard]] bool is_possible() const { return possible_; }

  /// Drops all that is written.
  void rewind() const { builder.rewind(start_); }

  /// Where this holds in any lane, the definition gives the results instead. It must be rare, and not hold for zeros.
  void doubt(const Value& condition) {
    const auto alike = std::ranges::find(doubts_, condition.type, &Value::type);
    if (alike == doubts_.end()) {
      doubts_.push_back(condition);
    } else {
      *alike = *alike | condition;
    }
  }

  [[nodiscard]] bool has_doubts() const { return !doubts_.empty(); }
  void replace_doubts(const Value& condition) { doubts_ = {condition}; }

  [[nodiscard]] Value any_doubt() const {
    Value doubtful = builder.constant(ir::i1, 0);
    for (const Value& condition : doubts_) doubtful = doubtful | any(condition);
    return doubtful;
  }

  /// No values mean that the instruction is left to its definition.
  std::optional<Results> finish(Values values) {
    const Value doubtful = any_doubt();
    if (!possible_ || values.empty() || doubtful.is(1)) {
      rewind();
      return std::nullopt;
    }
    for (Value& value : values) value = splat(value, lanes_of(in));
    return Results{choose(doubtful, ir::Odds::rarely, context_.by_definition, [&] { return values; }), loose_nan};
  }

  ir::Builder& builder;
  const Target& target;
  const bool flushes;
  const ptx::Instruction& instruction;
  const ops::FloatForm form;
  const std::span<const Value> in;
  bool loose_nan = false;
  bool is_long = false;  ///< It has one result, and takes about twenty operations on vectors, or more.

 private:
  const Context& context_;
  ir::Builder::Mark start_;
  Values doubts_;
  bool possible_ = true;
};

}  // namespace gpux::detail::host::jit::lanes
