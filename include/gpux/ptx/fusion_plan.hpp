// Decides which sums NVIDIA's assembler fuses with a product. The rules were read off its code for sm_90.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <gpux/ptx/data_flow.hpp>

namespace gpux::detail::ptx {

inline bool has_rounding_mode(const Instruction& instruction) {
  return instruction.has(".rn"_mod) || instruction.has(".rz"_mod) || instruction.has(".rm"_mod) ||
         instruction.has(".rp"_mod);
}

inline bool is_fusable_product(const Instruction& instruction) {
  return instruction.opcode == "mul"_op && is_float(instruction.type()) && !has_rounding_mode(instruction) &&
         !instruction.has(".sat"_mod) && !instruction.guard;
}

inline bool is_fusable_sum(const Instruction& instruction) {
  return (instruction.opcode == "add"_op || instruction.opcode == "sub"_op) && is_float(instruction.type()) &&
         !has_rounding_mode(instruction);
}

/// Whether the assembler's code for this instruction has a branch or a call in it.
inline bool expands_to_branch(const Instruction& instruction) {
  if (instruction.guard && (!only_computes(instruction) || instruction.has(".cc"_mod))) return true;
  const Type type = instruction.type();
  switch (instruction.opcode) {
    case "call"_op:
    case "fence"_op:
    case "membar"_op: return true;
    case "div"_op:
    case "rem"_op: return is_float(type) ? has_rounding_mode(instruction) : type != Type::u32;
    case "rcp"_op:
    case "sqrt"_op: return has_rounding_mode(instruction);
    case "rsqrt"_op: return type == Type::f64 && !instruction.has(".ftz"_mod);
    default: return false;
  }
}

/// Numbers each instruction by the basic block that it has in the assembler's code.
inline std::vector<std::uint32_t> assembler_blocks(const Function& function, const std::vector<BasicBlock>& blocks) {
  std::vector<std::uint32_t> numbers(function.body.size());
  for (const BasicBlock& block : blocks) {
    std::uint32_t number = block.begin;
    if (block.predecessors.size() == 1) {
      const BasicBlock& before = blocks[block.predecessors.front()];
      if (before.successors.size() == 1 && before.end <= block.begin) number = numbers[before.end - 1];
    }
    for (std::uint32_t i = block.begin; i < block.end; ++i) {
      if (expands_to_branch(function.body[i])) number = i;
      numbers[i] = number;
    }
  }
  return numbers;
}

/// A product is fused only if every use of it is a sum that could take it. Scalars with one use go first; a sum of two
/// products takes the one with fewer uses, or else the first, and the other is rounded for all its later uses.
class FusionPlan {
 public:
  /// What is known of the result of an instruction.
  struct Value {
    enum class Kind : std::uint8_t {
      unknown,
      literal,   ///< The assembler knows it.
      constant,  ///< A kernel parameter or a `.const` variable: an operand that needs no register.
      product,   ///< The result of the `mul` at `origin`, perhaps copied and negated.
    };
    Kind kind = Kind::unknown;
    bool negated = false;
    std::uint32_t origin = 0;
    std::uint64_t bits = 0;  ///< Of a literal; 0 if it was converted.
  };

  struct Fusion {
    Value product;
    std::size_t operand = 0;  ///< Of the sum: 1 or 2.
  };

  FusionPlan(const Function& function, const std::vector<BasicBlock>& blocks, const LiveRegisters& live)
      : function_(function),
        flow_(function, blocks, live),
        block_of_(assembler_blocks(function, blocks)),
        is_parameter_(function.variables.size()),
        values_(function.body.size()),
        products_(function.body.size()),
        fusions_(function.body.size()) {
    for (const Parameter& parameter : function.parameters) {
      if (function.is_kernel && !parameter.is_register) is_parameter_[parameter.index] = true;
    }
    const auto size = static_cast<std::uint32_t>(function.body.size());
    for (std::uint32_t i = 0; i < size; ++i) values_[i] = evaluate(i);
    for (std::uint32_t i = 0; i < size; ++i) count_uses(i);
    for (std::uint32_t i = 0; i < size; ++i) {
      if (function.body[i].type() != Type::f16x2 && function.body[i].type() != Type::bf16x2) choose(i, 1);
    }
    for (std::uint32_t i = 0; i < size; ++i) choose(i, size);
  }

  [[nodiscard]] const std::optional<Fusion>& fusion(std::uint32_t sum) const { return fusions_[sum]; }

  /// Whether the instruction makes or copies a product that nothing reads once the sums are fused.
  [[nodiscard]] bool is_absorbed(std::uint32_t instruction) const {
    const Value& value = values_[instruction];
    return value.kind == Kind::product && products_[value.origin].readers_left == 0;
  }

 private:
  using Kind = Value::Kind;

  struct Product {
    std::uint32_t uses = 0;          ///< Dead code aside.
    std::uint32_t readers_left = 0;  ///< Dead code too.
    bool must_round = false;
  };

  [[nodiscard]] Value source(std::uint32_t reader, std::size_t position) const {
    const Operand& operand = function_.body[reader].operands[position];
    if (operand.kind == Operand::Kind::immediate) return {.kind = Kind::literal, .bits = operand.value};
    const auto writer = flow_.writer(reader, operand);
    return writer ? values_[*writer] : Value{};
  }

  static Value negative(Value value) {
    value.negated = !value.negated;
    return value.kind == Kind::product ? value : Value{};
  }

  [[nodiscard]] Value evaluate(std::uint32_t index) const {
    const Instruction& instruction = function_.body[index];
    if (instruction.guard) return {};
    if (instruction.opcode == "ld"_op) return {.kind = loads_constant(instruction) ? Kind::constant : Kind::unknown};
    if (instruction.opcode == "mul"_op && is_float(instruction.type())) return evaluate_product(index);
    if (instruction.operands.size() != 2 || !only_computes(instruction)) return {};

    const Value from = source(index, 1);
    switch (instruction.opcode) {
      case "mov"_op: return from;
      case "cvt"_op: return {.kind = from.kind == Kind::literal ? Kind::literal : Kind::unknown};
      case "neg"_op: return from.kind == Kind::product && folds_negation(instruction, from) ? negative(from) : Value{};
      default: return {};
    }
  }

  [[nodiscard]] Value evaluate_product(std::uint32_t index) const {
    const Instruction& mul = function_.body[index];
    const Value a = source(index, 1);
    const Value b = source(index, 2);
    if (a.kind == Kind::literal && b.kind == Kind::literal) return {.kind = Kind::literal};
    if (mul.type() == Type::f32 && !mul.has(".ftz"_mod) && !mul.has(".sat"_mod)) {
      const auto& [literal, other] = a.kind == Kind::literal ? std::pair(a, b) : std::pair(b, a);
      const bool passes = other.kind != Kind::product || function_.body[other.origin].type() == Type::f32;
      if (passes && literal.bits == 0x3F80'0000) return other;
      if (passes && literal.bits == 0xBF80'0000) return negative(other);
    }
    return is_fusable_product(mul) ? Value{.kind = Kind::product, .origin = index} : Value{};
  }

  [[nodiscard]] bool loads_constant(const Instruction& load) const {
    const auto address = std::ranges::find(load.operands, Operand::Role::address, &Operand::role);
    if (address->kind == Operand::Kind::local_variable) return is_parameter_[address->index];
    return address->kind == Operand::Kind::module_variable && load.space == Space::constant;
  }

  [[nodiscard]] bool folds_negation(const Instruction& neg, const Value& product) const {
    const Instruction& mul = function_.body[product.origin];
    return neg.type() == mul.type() && neg.type() != Type::bf16x2 && (!neg.has(".ftz"_mod) || mul.has(".ftz"_mod));
  }

  /// A product reaches into another block only if that keeps no more registers alive.
  [[nodiscard]] bool can_take(std::uint32_t index, std::uint32_t origin) const {
    const Instruction& sum = function_.body[index];
    const Instruction& mul = function_.body[origin];
    const auto is_fixed = [](const Value& factor) {
      return factor.kind == Kind::literal || factor.kind == Kind::constant;
    };
    return is_fusable_sum(sum) && sum.type() == mul.type() && sum.has(".ftz"_mod) == mul.has(".ftz"_mod) &&
           (block_of_[index] == block_of_[origin] || is_fixed(source(origin, 1)) || is_fixed(source(origin, 2)));
  }

  void count_uses(std::uint32_t index) {
    const Value& result = values_[index];
    if (result.kind == Kind::product) {
      if (flow_.is_merged(index)) add_use(products_[result.origin], index, false);
      if (result.origin != index) return;  // A copy's readers count in its place.
    }
    for (const DataFlow::Read& read : flow_.reads(index)) {
      if (!read.writer || values_[*read.writer].kind != Kind::product) continue;
      const std::uint32_t origin = values_[*read.writer].origin;
      add_use(products_[origin], index, can_take(index, origin) && is_only_an_addend(index, origin));
    }
  }

  [[nodiscard]] bool is_only_an_addend(std::uint32_t sum, std::uint32_t origin) const {
    const auto reads_it = [&](const DataFlow::Read& read) {
      return read.writer && values_[*read.writer].kind == Kind::product && values_[*read.writer].origin == origin;
    };
    const auto is_it = [&](const Value& addend) { return addend.kind == Kind::product && addend.origin == origin; };
    return std::ranges::count_if(flow_.reads(sum), reads_it) == 1 && (is_it(source(sum, 1)) || is_it(source(sum, 2)));
  }

  void add_use(Product& product, std::uint32_t user, bool fusable) const {
    ++product.readers_left;
    if (!flow_.is_needed(user)) return;
    ++product.uses;
    product.must_round = product.must_round || !fusable;
  }

  void choose(std::uint32_t sum, std::uint32_t most_uses) {
    if (fusions_[sum] || !is_fusable_sum(function_.body[sum]) || !flow_.is_needed(sum)) return;
    std::optional<Fusion>& best = fusions_[sum];
    for (const std::size_t operand : {1U, 2U}) {
      const Value addend = source(sum, operand);
      const Product& product = products_[addend.origin];
      if (addend.kind != Kind::product || product.must_round || product.uses > most_uses) continue;
      best = Fusion{addend, operand};
      most_uses = product.uses - 1;
    }
    if (!best) return;
    --products_[best->product.origin].readers_left;
    if (const Value other = source(sum, 3 - best->operand); other.kind == Kind::product) {
      products_[other.origin].must_round = true;
    }
  }

  const Function& function_;
  DataFlow flow_;
  std::vector<std::uint32_t> block_of_;
  std::vector<bool> is_parameter_;
  std::vector<Value> values_;
  std::vector<Product> products_;
  std::vector<std::optional<Fusion>> fusions_;
};

}  // namespace gpux::detail::ptx
