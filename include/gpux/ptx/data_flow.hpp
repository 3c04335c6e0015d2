// Which instruction wrote the value that another reads, and which instructions a function could do without.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <gpux/ptx/control_flow.hpp>
#include <gpux/ptx/liveness.hpp>

namespace gpux::detail::ptx {

/// Whether the instruction does nothing but compute its results from its operands.
inline bool only_computes(const Instruction& instruction) {
  constexpr auto others = std::to_array(
      {"activemask"_op, "alloca"_op, "atom"_op,  "bar"_op,      "barrier"_op, "call"_op,      "elect"_op, "ldmatrix"_op,
       "ldu"_op,        "ld"_op,     "match"_op, "mbarrier"_op, "mma"_op,     "movmatrix"_op, "redux"_op, "shfl"_op,
       "suld"_op,       "tex"_op,    "tld4"_op,  "vote"_op,     "wgmma"_op,   "wmma"_op});
  return !instruction.operands.empty() && instruction.operands[0].role == Operand::Role::write &&
         std::ranges::find(others, instruction.opcode) == others.end();
}

/// Instructions are named by their place in the body. A guarded instruction also reads the registers that it writes.
class DataFlow {
 public:
  struct Read {
    std::uint32_t reg = 0;
    std::optional<std::uint32_t> writer{};  ///< Empty where the value may come from several places.
  };

  DataFlow(const Function& function, const std::vector<BasicBlock>& blocks, const LiveRegisters& live)
      : crossings_(function.registers.size()), needed_(function.body.size()), merged_(function.body.size()) {
    link(function, blocks, live);
    find_needed(function);
  }

  [[nodiscard]] std::span<const Read> reads(std::uint32_t reader) const {
    return std::span(reads_).subspan(first_read_[reader], first_read_[reader + 1] - first_read_[reader]);
  }

  [[nodiscard]] std::optional<std::uint32_t> writer(std::uint32_t reader, const Operand& operand) const {
    if (operand.kind != Operand::Kind::reg) return std::nullopt;
    return std::ranges::find(reads(reader), operand.index, &Read::reg)->writer;
  }

  /// Whether it has an effect, or feeds an instruction that has.
  [[nodiscard]] bool is_needed(std::uint32_t instruction) const { return needed_[instruction]; }

  /// Whether a read that names no writer may see its result.
  [[nodiscard]] bool is_merged(std::uint32_t instruction) const { return merged_[instruction]; }

 private:
  /// The values of one register that leave their basic block.
  struct Crossing {
    std::vector<std::uint32_t> writers;
    bool from_outside = false;  ///< It is read before it is written, or by the caller.

    [[nodiscard]] bool has_one_source() const { return writers.size() == 1 && !from_outside; }
  };

  void link(const Function& function, const std::vector<BasicBlock>& blocks, const LiveRegisters& live) {
    for (const std::uint32_t reg : live.front()) crossings_[reg].from_outside = true;
    std::vector<bool> is_result(function.registers.size());
    for (const Parameter& result : function.results) {
      if (result.is_register) is_result[result.index] = crossings_[result.index].from_outside = true;
    }

    std::vector<std::optional<std::uint32_t>> last_writer(function.registers.size());
    for (const BasicBlock& block : blocks) {
      for (std::uint32_t i = block.begin; i < block.end; ++i) link_within_block(function.body[i], i, last_writer);
      for (std::uint32_t i = block.end; i-- > block.begin;) {
        for_each_written(function.body[i], [&](std::uint32_t reg) {
          const auto reads_it = [&](std::uint32_t next) { return std::ranges::binary_search(live[next], reg); };
          const bool is_last = std::exchange(last_writer[reg], std::nullopt).has_value();
          if (is_last && (is_result[reg] || std::ranges::any_of(block.successors, reads_it))) {
            crossings_[reg].writers.push_back(i);
          }
        });
      }
    }
    first_read_.push_back(reads_.size());
    for (Read& read : reads_) {
      if (!read.writer && crossings_[read.reg].has_one_source()) read.writer = crossings_[read.reg].writers.front();
    }
  }

  void link_within_block(const Instruction& instruction, std::uint32_t index,
                         std::vector<std::optional<std::uint32_t>>& last_writer) {
    const auto read = [&](std::uint32_t reg) { reads_.push_back({reg, last_writer[reg]}); };
    first_read_.push_back(reads_.size());
    for_each_read(instruction, read);
    if (instruction.guard) for_each_written(instruction, read);
    for_each_written(instruction, [&](std::uint32_t reg) { last_writer[reg] = index; });
  }

  void find_needed(const Function& function) {
    std::vector<std::uint32_t> pending;
    const auto need_all_writers = [&](std::uint32_t reg) {
      for (const std::uint32_t writer : std::exchange(crossings_[reg].writers, {})) pending.push_back(writer);
    };
    for (const Crossing& crossing : crossings_) {
      for (const std::uint32_t writer : crossing.writers)
        merged_[writer] = !crossing.has_one_source() || merged_[writer];
    }
    for (const Parameter& result : function.results) {
      if (result.is_register) need_all_writers(result.index);
    }
    for (std::uint32_t i = 0; i < function.body.size(); ++i) {
      if (!only_computes(function.body[i])) pending.push_back(i);
    }
    while (!pending.empty()) {
      const std::uint32_t instruction = pending.back();
      pending.pop_back();
      if (needed_[instruction]) continue;
      needed_[instruction] = true;
      for (const Read& read : reads(instruction)) {
        read.writer ? pending.push_back(*read.writer) : need_all_writers(read.reg);
      }
    }
  }

  std::vector<Read> reads_;
  std::vector<std::size_t> first_read_;
  std::vector<Crossing> crossings_;
  std::vector<bool> needed_;
  std::vector<bool> merged_;
};

}  // namespace gpux::detail::ptx
