// `ldmatrix`, `stmatrix`, `wmma.load` and `wmma.store`, but for finding their memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <gpux/host/jit/ir/memory.hpp>
#include <gpux/host/jit/lanes/arrange.hpp>
#include <gpux/host/ops/matrix/fragment.hpp>
#include <gpux/host/ops/matrix/wmma.hpp>

namespace gpux::detail::host::jit::lanes {

/// For each element in the registers of a fragment, register after register and lane after lane, its index in the
/// matrix, row after row.
inline Places places_of(const ops::Tiling& tiling) {
  const unsigned bits = ptx::bits_of(tiling.size.type);
  const unsigned packed = ops::Tiling::elements_in_register(tiling.size.type);
  Places places(std::size_t{tiling.size.rows} * tiling.size.columns);
  std::vector<ops::Row> words(tiling.registers());
  for (std::size_t i = 0; i < places.size() / packed; ++i) words[i / ops::warp_size][i % ops::warp_size] = i;
  for_each_element(tiling, std::span(words), [&](ops::Bits word, unsigned shift, std::size_t index) {
    places[word * packed + shift / bits] = index;
  });
  return places;
}

/// Moves fragments between registers and lines in memory, for a whole warp. The caller checks the lines' addresses.
///
/// In `ldmatrix` and `stmatrix`, line `i` is at the address that lane `i` gives. In `wmma`, it is `i` strides from the
/// address of lane 0, and a stride is `line_bytes()` or else the last source times the size of the instruction's type.
class FragmentMove {
 public:
  /// Gives the host's address of a line.
  using Locate = std::function<Value(unsigned line)>;

  /// Nothing for any other instruction, or for a form that is left to its definition.
  static std::optional<FragmentMove> of(const ptx::Instruction& instruction) {
    if (instruction.opcode == "ldmatrix"_op || instruction.opcode == "stmatrix"_op) {
      const auto tiles = static_cast<unsigned>(instruction.operands.size() - 1);
      return FragmentMove({{ptx::Type::b16, 8, 8}, ptx::Layout::row, 2, 1}, instruction.has(".trans"_mod), tiles,
                          tiles);
    }
    if (instruction.opcode != "wmma"_op || instruction.has(".mma"_mod) || ptx::bits_of(instruction.type()) < 8) {
      return std::nullopt;
    }
    const auto results = std::ranges::count(instruction.operands, ptx::Operand::Role::write, &ptx::Operand::role);
    FragmentMove move(ops::wmma::tiling_of(instruction), instruction.layouts[0] == ptx::Layout::column, 1,
                      static_cast<unsigned>(results));
    if (move.line_bytes() < piece_bytes) return std::nullopt;
    return move;
  }

  [[nodiscard]] unsigned lines() const { return static_cast<unsigned>(places_.size()) / line_length_; }
  [[nodiscard]] unsigned line_bytes() const { return line_length_ * element_.bytes(); }

  /// Gives all of the instruction's results.
  [[nodiscard]] Values load(const Locate& locate) const {
    Values pieces;
    for (unsigned line = 0; line < lines(); ++line) {
      const Value address = locate(line);
      for (unsigned byte = 0; byte < line_bytes(); byte += piece_bytes) {
        pieces.push_back(ir::load(element_.times(piece_bytes / element_.bytes()), address + byte));
      }
    }
    pieces = arrange(pieces, inverse(places_));
    for (Value& piece : pieces) piece = regroup(piece, element_ == ir::i64 ? ir::i64 : ir::i32);
    Values registers = vectors_of(pieces, ops::warp_size);
    // The f16 fragments of `wmma` repeat themselves.
    for (std::size_t i = 0; registers.size() < results_; ++i) registers.push_back(registers[i]);
    return registers;
  }

  /// `registers` are the sources that hold the fragment, and all are vectors.
  void store(std::span<const Value> registers, const Locate& locate) const {
    Values pieces = pieces_of(registers);
    for (Value& piece : pieces) piece = regroup(piece, element_);
    pieces = arrange(pieces, places_);
    auto piece = pieces.begin();
    for (unsigned line = 0; line < lines(); ++line) {
      const Value address = locate(line);
      for (unsigned byte = 0; byte < line_bytes(); byte += piece_bytes) ir::store(*piece++, address + byte);
    }
  }

 private:
  FragmentMove(const ops::Tiling& tiling, bool by_columns, unsigned matrices, unsigned results)
      : element_(ir::integer(ptx::bits_of(tiling.size.type))),
        line_length_(by_columns ? tiling.size.rows : tiling.size.columns),
        results_(results) {
    const Places of_one = places_of(by_columns ? tiling.transposed() : tiling);
    for (std::size_t first = 0; first < matrices * of_one.size(); first += of_one.size()) {
      for (const std::uint64_t index : of_one) places_.push_back(first + index);
    }
  }

  ir::Type element_;
  unsigned line_length_;  ///< In elements.
  unsigned results_;
  Places places_;  ///< Of the registers' elements, among those of all lines.
};

}  // namespace gpux::detail::host::jit::lanes
