// How a matrix is spread over the registers of a warp's lanes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include <gpux/core/unroll.hpp>
#include <gpux/host/ops/matrix/matrix.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/instruction.hpp>
#include <gpux/ptx/type.hpp>

namespace gpux::detail::host::ops {

/// The fragments of every instruction but the f16 `mma.m8n8k4` are made of tiles of eight lines. A line is spread over
/// four neighbouring lanes, which hold `run` adjacent elements of it each.
struct Tiling {
  Dimensions size;
  ptx::Layout layout;  ///< Whether lines are rows or columns.
  unsigned run;
  unsigned stack;  ///< A lane's elements pass over so many tiles of different lines before they move along the lines.

  static constexpr Tiling of_a(ptx::Type type, unsigned m, unsigned k) {
    const Dimensions size = Dimensions::of_a(type, m, k);
    return {size, ptx::Layout::row, elements_in_register(size.type), m >= 16 ? 2U : 1U};
  }

  /// Where n is 32 the hardware multiplies the transposes, so that B is laid out as an A would be.
  static constexpr Tiling of_b(ptx::Type type, unsigned k, unsigned n) {
    const Dimensions size = Dimensions::of_b(type, k, n);
    return {size, ptx::Layout::column, elements_in_register(size.type), n == 32 ? 2U : 1U};
  }

  static constexpr Tiling of_accumulator(ptx::Type type, unsigned m, unsigned n) {
    return {{type, m, n}, m == 8 && n == 32 ? ptx::Layout::column : ptx::Layout::row, 2, m * n > 64 ? 2U : 1U};
  }

  static constexpr unsigned elements_in_register(ptx::Type type) { return std::max(1U, 32 / ptx::bits_of(type)); }

  /// The same fragment, of the transposed matrix.
  [[nodiscard]] constexpr Tiling transposed() const {
    const ptx::Layout other = layout == ptx::Layout::row ? ptx::Layout::column : ptx::Layout::row;
    return {{size.type, size.columns, size.rows}, other, run, stack};
  }

  /// Those that the elements fill. The f16 fragments of `wmma` have more, and repeat themselves.
  [[nodiscard]] constexpr std::size_t registers() const {
    return std::size_t{size.rows} * size.columns / warp_size / elements_in_register(size.type);
  }

  /// In the matrix's elements, row after row.
  [[nodiscard]] constexpr std::size_t index(unsigned line, unsigned along) const {
    return layout == ptx::Layout::row ? line * size.columns + along : along * size.columns + line;
  }

  /// The index of lane 0's `element`th.
  [[nodiscard]] constexpr std::size_t origin(unsigned element) const {
    const unsigned tiles_along = (layout == ptx::Layout::row ? size.columns : size.rows) / (4 * run);
    const unsigned tile = element / run;
    const unsigned stacks = tile / stack;
    return index(8 * (stacks / tiles_along * stack + tile % stack), stacks % tiles_along * 4 * run + element % run);
  }
};

/// Calls `visit(the lane's register, shift, index in the matrix)` for each element of a fragment.
template <class Register, class Visit>
void for_each_element(const Tiling& tiling, std::span<Register> registers, Visit visit) {
  const unsigned bits = ptx::bits_of(tiling.size.type);
  const unsigned packed = Tiling::elements_in_register(tiling.size.type);
  const std::size_t to_next_line = tiling.index(1, 0);
  const std::size_t to_next_lane = tiling.index(0, tiling.run);
  for (unsigned element = 0; element < tiling.size.rows * tiling.size.columns / warp_size; ++element) {
    Register& lanes = registers[element / packed];
    const unsigned shift = element % packed * bits;
    std::size_t line = tiling.origin(element);
    for (std::size_t quad = 0; quad < warp_size; quad += 4, line += to_next_line) {
      GPUX_DETAIL_UNROLL(4)
      for (std::size_t lane = 0; lane < 4; ++lane) visit(lanes[quad + lane], shift, line + lane * to_next_lane);
    }
  }
}

constexpr Bits element_mask(ptx::Type type) { return ~Bits{0} >> (64 - ptx::bits_of(type)); }

inline Matrix gather(const Tiling& tiling, std::span<const Row> registers) {
  Matrix matrix(tiling.size);
  for_each_element(tiling, registers,
                   [elements = matrix.elements(), mask = element_mask(matrix.type())](
                       Bits word, unsigned shift, std::size_t index) { elements[index] = word >> shift & mask; });
  return matrix;
}

/// Fills a fragment with `element(index in the matrix)`.
template <class Element>
void scatter(const Tiling& tiling, std::span<Row> registers, Element element) {
  const std::size_t needed = tiling.registers();
  for (Row& lanes : registers.first(needed)) lanes.fill(0);
  for_each_element(tiling, registers,
                   [element](Bits& word, unsigned shift, std::size_t index) { word |= element(index) << shift; });
  for (std::size_t index = needed; index < registers.size(); ++index) registers[index] = registers[index - needed];
}

inline void scatter(const Matrix& matrix, const Tiling& tiling, std::span<Row> registers) {
  scatter(tiling, registers, [elements = matrix.elements()](std::size_t index) { return elements[index]; });
}

/// Deals out the rows that an instruction reads, one comma-separated operand at a time.
class Sources {
 public:
  Sources(const ptx::Instruction& instruction, std::span<const Row> rows)
      : operands_(instruction.operands), rows_(rows) {}

  [[nodiscard]] bool empty() const { return rows_.empty(); }

  std::span<const Row> next() {
    while (operands_.front().role == ptx::Operand::Role::write) operands_ = operands_.subspan(1);
    std::size_t count = 1;
    while (count < rows_.size() && operands_[count].position == operands_.front().position) ++count;
    const std::span<const Row> operand = rows_.first(count);
    operands_ = operands_.subspan(count);
    rows_ = rows_.subspan(count);
    return operand;
  }

  /// For an operand that every lane gives alike.
  Bits next_uniform() { return next().front().front(); }

 private:
  std::span<const ptx::Operand> operands_;
  std::span<const Row> rows_;
};

}  // namespace gpux::detail::host::ops
