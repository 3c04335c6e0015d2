// Rewrites a `mul` and an `add` or `sub` without a rounding mode as an `fma`, where NVIDIA's assembler does.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <utility>
#include <vector>

#include <gpux/ptx/fusion_plan.hpp>

namespace gpux::detail::ptx {

/// Writes the body anew as a plan says.
class FusionWriter {
 public:
  FusionWriter(Function& function, const std::vector<BasicBlock>& blocks, const LiveRegisters& live)
      : function_(function), plan_(function, blocks, live) {
    find_factors(blocks);
  }

  void rewrite() {
    std::vector<std::uint32_t> moved_to;
    for (std::uint32_t i = 0; i < function_.body.size(); ++i) {
      moved_to.push_back(static_cast<std::uint32_t>(body_.size()));
      save_factors(i);
      if (const auto& fusion = plan_.fusion(i)) {
        append_fma(function_.body[i], *fusion);
      } else if (!plan_.is_absorbed(i)) {
        body_.push_back(function_.body[i]);
      }
    }
    moved_to.push_back(static_cast<std::uint32_t>(body_.size()));
    for (Instruction& instruction : body_) {
      for (Operand& operand : instruction.operands) {
        if (operand.kind == Operand::Kind::label) operand.index = moved_to[operand.index];
      }
    }
    function_.body = std::move(body_);
  }

 private:
  /// A factor whose register may change between the product and a sum gets a register of its own.
  void find_factors(const std::vector<BasicBlock>& blocks) {
    std::vector<std::uint32_t> written_before(function_.registers.size());
    for (const BasicBlock& block : blocks) {
      for (std::uint32_t i = block.begin; i < block.end; ++i) {
        if (const auto& fusion = plan_.fusion(i)) {
          const std::uint32_t origin = fusion->product.origin;
          const bool is_near = block.begin <= origin && origin < i;
          keep_factors(origin, [&](std::uint32_t reg) { return is_near && written_before[reg] <= origin; });
        }
        for_each_written(function_.body[i], [&](std::uint32_t reg) { written_before[reg] = i + 1; });
      }
    }
  }

  template <class IsIntact>
  void keep_factors(std::uint32_t origin, IsIntact is_intact) {
    const std::vector<Operand>& written = function_.body[origin].operands;
    auto& factors = factors_.try_emplace(origin, std::array{written[1], written[2]}).first->second;
    for (std::size_t i = 0; i < 2; ++i) {
      if (factors[i].kind != Operand::Kind::reg || factors[i].index != written[i + 1].index) continue;
      if (!is_intact(factors[i].index)) factors[i] = new_register(factors[i].type);
    }
  }

  void save_factors(std::uint32_t index) {
    const auto factors = factors_.find(index);
    if (factors == factors_.end()) return;
    const Instruction& mul = function_.body[index];
    const Type bits = bits_type(mul.type());
    for (std::size_t i = 0; i < 2; ++i) {
      const Operand& kept = factors->second[i];
      if (kept.index != mul.operands[i + 1].index) append(mul, "mov"_op, bits, {kept, mul.operands[i + 1]});
    }
  }

  void append_fma(const Instruction& sum, const FusionPlan::Fusion& fusion) {
    auto [a, b] = factors_.at(fusion.product.origin);
    Operand addend = sum.operands[3 - fusion.operand];
    const bool subtracts = sum.opcode == "sub"_op;
    if (fusion.product.negated != (subtracts && fusion.operand == 2)) {
      Operand& factor = b.kind == Operand::Kind::immediate ? b : a;
      factor = negative(sum, factor);
    }
    if (subtracts && fusion.operand == 1) addend = negative(sum, addend);

    Instruction& fma = append(sum, "fma"_op, sum.type(), {sum.operands[0], a, b, addend});
    fma.guard = sum.guard;
    fma.modifiers = sum.modifiers;
    fma.modifiers.set(static_cast<std::size_t>(".rn"_mod));
  }

  Operand negative(const Instruction& sum, Operand operand) {
    if (operand.kind == Operand::Kind::immediate) {  // Only .f32 and .f64 have them.
      operand.value ^= std::uint64_t{1} << (bits_of(sum.type()) - 1);
      return operand;
    }
    const Operand result = new_register(sum.type());
    append(sum, "neg"_op, sum.type(), {result, operand});
    return result;
  }

  static Type bits_type(Type type) {
    switch (bits_of(type)) {
      case 16: return Type::b16;
      case 32: return Type::b32;
      default: return Type::b64;
    }
  }

  Operand new_register(Type type) {
    function_.registers.push_back(bits_type(type));
    const auto index = static_cast<std::uint32_t>(function_.registers.size() - 1);
    return {.kind = Operand::Kind::reg, .type = type, .index = index};
  }

  /// Appends an instruction that reports will place at `site`. Its first operand is its result.
  Instruction& append(const Instruction& site, Opcode opcode, Type type, std::initializer_list<Operand> operands) {
    body_.push_back({.opcode = opcode,
                     .types = {type},
                     .line = site.line,
                     .offset = site.offset,
                     .source = site.source,
                     .caller = site.caller});
    Instruction& instruction = body_.back();
    for (Operand operand : operands) {
      operand.position = static_cast<std::uint8_t>(instruction.operands.size());
      operand.role = operand.position == 0 ? Operand::Role::write : Operand::Role::read;
      operand.type = type;
      instruction.operands.push_back(operand);
    }
    return instruction;
  }

  Function& function_;
  FusionPlan plan_;
  std::map<std::uint32_t, std::array<Operand, 2>> factors_;  ///< By the place of their `mul`.
  std::vector<Instruction> body_;
};

/// Not for a module whose target says `debug`: there the assembler fuses nothing. Gives false, and changes nothing, if
/// that would take more than `most_live` pairs of a register and a block on whose entry it is live.
inline bool fuse_multiply_adds(Function& function, std::uint64_t most_live = ~std::uint64_t{0}) {
  if (std::ranges::none_of(function.body, is_fusable_product)) return true;
  const std::vector<BasicBlock> blocks = basic_blocks(function);
  const LiveRegisters live = live_on_entry(function, blocks, most_live);
  if (live.empty()) return false;
  FusionWriter(function, blocks, live).rewrite();
  return true;
}

}  // namespace gpux::detail::ptx
