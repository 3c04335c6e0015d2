// `wgmma.mma_async`: each of the four warps of a group makes its own 16 rows of D = A × B + D.
#pragma once

#include <cstdint>
#include <span>

#include <gpux/host/ops/matrix/fragment.hpp>
#include <gpux/host/ops/matrix/matrix.hpp>
#include <gpux/host/ops/matrix/product.hpp>
#include <gpux/host/ops/matrix/sparsity.hpp>
#include <gpux/host/ops/matrix/stored.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops::wgmma {

inline constexpr unsigned rows_of_warp = 16;

/// Where a matrix lies in shared memory. It is made of blocks of eight lines, each line 16 bytes long or as long as the
/// swizzle is wide.
class Descriptor {
 public:
  explicit constexpr Descriptor(Bits bits)
      : start_(offset_at(bits, 0)),
        leading_(offset_at(bits, 16)),
        stride_(offset_at(bits, 32)),
        phase_(static_cast<unsigned>(bits >> 49) & 7),
        width_(bits >> 62 == 0 ? 16 : 256U >> (bits >> 62)) {}

  /// Lines run along K, unless the matrix is `transposed`.
  [[nodiscard]] constexpr unsigned address(unsigned line, unsigned byte, bool transposed) const {
    const bool exchanged = transposed && width_ == 16;
    const unsigned to_next_lines = exchanged ? leading_ : stride_;
    const unsigned along_lines = exchanged ? stride_ : leading_;
    const unsigned plain =
        start_ + line / 8 * to_next_lines + line % 8 * width_ + byte / width_ * along_lines + byte % width_;
    return plain ^ (plain / 128 - phase_) * 16 % width_;
  }

 private:
  static constexpr unsigned offset_at(Bits bits, unsigned first) {
    return (static_cast<unsigned>(bits >> first) & 0x3FFF) * 16;
  }

  unsigned start_;
  unsigned leading_;
  unsigned stride_;
  unsigned phase_;  ///< The 128-byte row at which the swizzle's pattern starts.
  unsigned width_;
};

/// A or B, as the instruction gives it.
struct Factor {
  std::span<const Row> source;  ///< A descriptor, or the registers of a fragment.
  bool negated = false;
  bool transposed = false;

  [[nodiscard]] bool is_in_memory() const { return source.size() == 1; }
};

/// Reads a factor from row or column `first` on. `along_k` is the layout whose lines run along K.
inline Matrix read_factor(const Factor& factor, Dimensions size, ptx::Layout along_k, unsigned first, Memory& memory) {
  const ptx::Layout across_k = along_k == ptx::Layout::row ? ptx::Layout::column : ptx::Layout::row;
  const Descriptor descriptor(factor.source.front().front());
  const unsigned first_line = factor.transposed ? 0 : first;
  const unsigned first_byte = factor.transposed ? first * ptx::bytes_of(size.type) : 0;
  return StoredMatrix(size, factor.transposed ? across_k : along_k).read(memory, [&](unsigned line, unsigned byte) {
    const unsigned address = descriptor.address(first_line + line, first_byte + byte, factor.transposed);
    return Memory::Place{0, ptx::Space::shared, address, 16};
  });
}

inline Factors read_factors(const ptx::Instruction& instruction, const Warp& warp, const Factor& a, const Factor& b) {
  const Tiling a_tiling = Tiling::of_a(instruction.types[1], rows_of_warp, stored_depth(instruction));
  const Dimensions b_size = Dimensions::of_b(instruction.types[2], instruction.shape.k, instruction.shape.n);
  const unsigned first_row = warp.index % 4 * rows_of_warp;
  Factors factors{a.is_in_memory() ? read_factor(a, a_tiling.size, ptx::Layout::row, first_row, warp.memory)
                                   : gather(a_tiling, a.source),
                  read_factor(b, b_size, ptx::Layout::column, 0, warp.memory)};
  if (a.negated != b.negated) factors.a.negate();
  return factors;
}

/// The operands are `d, a, b {, metadata, selector}, scale-d {, scale-a, scale-b {, transpose-a}, transpose-b}`.
inline void multiply(const ptx::Instruction& instruction, const Warp& warp) {
  Sources sources(instruction, warp.in.first(warp.in.size() - warp.out.size()));
  Factor a{sources.next()};
  Factor b{sources.next()};
  const Row* metadata = is_sparse(instruction) ? sources.next().data() : nullptr;
  const Bits selector = metadata ? sources.next_uniform() : 0;
  const bool accumulates = sources.next_uniform() != 0;
  if (!sources.empty()) {
    a.negated = sources.next_uniform() != 1;
    b.negated = sources.next_uniform() != 1;
  }
  if (!sources.empty()) {
    a.transposed = a.is_in_memory() && sources.next_uniform() != 0;
    b.transposed = sources.next_uniform() != 0;
  }

  Factors factors = read_factors(instruction, warp, a, b);
  if (metadata) factors.positions = sparse_positions(factors.a, *metadata, selector);
  const Tiling tiling = Tiling::of_accumulator(instruction.type(), rows_of_warp, instruction.shape.n);
  Matrix accumulator = accumulates ? gather(tiling, warp.in.last(warp.out.size())) : Matrix(tiling.size);
  add_product(instruction, factors, accumulator);
  scatter(accumulator, tiling, warp.out);
}

}  // namespace gpux::detail::host::ops::wgmma
