// Finds the elements of a matrix in the bytes that hold them in memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <gpux/host/ops/matrix/fragment.hpp>
#include <gpux/host/ops/matrix/matrix.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/instruction.hpp>
#include <gpux/ptx/type.hpp>

namespace gpux::detail::host::ops {

/// A matrix as memory holds it: in lines, which are its rows or its columns, and which move in pieces of 16 bytes or
/// of a whole shorter line.
class StoredMatrix {
 public:
  StoredMatrix(Dimensions size, ptx::Layout layout) : size_(size), layout_(layout), bits_(ptx::bits_of(size.type)) {}

  [[nodiscard]] unsigned line_bytes() const { return (by_rows() ? size_.columns : size_.rows) * bits_ / 8; }

  /// `locate(line, byte)` gives the `Memory::Place` of a byte in a line.
  template <class Locate>
  Matrix read(Memory& memory, Locate locate) const {
    Matrix matrix(size_);
    const Bits mask = element_mask(size_.type);
    for_each_piece([&](unsigned line, unsigned byte, unsigned length) {
      Piece piece{};
      memory.read(locate(line, byte), std::as_writable_bytes(std::span(piece)).first(length));
      for_each_in_piece(line, byte, length, [&](unsigned index, unsigned bit) {
        matrix.elements()[index] = piece[bit / 64] >> (bit % 64) & mask;
      });
    });
    return matrix;
  }

  /// Calls `visit(line, byte, length)`.
  template <class Visit>
  void for_each_piece(Visit visit) const {
    const unsigned length = std::min<unsigned>(sizeof(Piece), line_bytes());
    for (unsigned line = 0; line < (by_rows() ? size_.rows : size_.columns); ++line) {
      for (unsigned byte = 0; byte < line_bytes(); byte += length) visit(line, byte, length);
    }
  }

 private:
  using Piece = std::array<Bits, 2>;

  [[nodiscard]] bool by_rows() const { return layout_ == ptx::Layout::row; }

  /// Calls `visit(index in the matrix, first bit in the piece)`.
  template <class Visit>
  void for_each_in_piece(unsigned line, unsigned byte, unsigned length, Visit visit) const {
    const unsigned step = by_rows() ? 1 : size_.columns;
    unsigned index = line * (by_rows() ? size_.columns : 1) + byte * 8 / bits_ * step;
    for (unsigned bit = 0; bit < length * 8; bit += bits_, index += step) visit(index, bit);
  }

  Dimensions size_;
  ptx::Layout layout_;
  unsigned bits_;
};

}  // namespace gpux::detail::host::ops
