// A matrix of raw elements, between the registers or memory that it came from and the arithmetic on it.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/type.hpp>

namespace gpux::detail::host::ops {

/// The dimensions of a matrix as it is stored. Single bits are kept 32 to a `.b32` element.
struct Dimensions {
  ptx::Type type;
  unsigned rows;
  unsigned columns;

  static constexpr Dimensions of_a(ptx::Type type, unsigned m, unsigned k) {
    return type == ptx::Type::b1 ? Dimensions{ptx::Type::b32, m, k / 32} : Dimensions{type, m, k};
  }
  static constexpr Dimensions of_b(ptx::Type type, unsigned k, unsigned n) {
    const Dimensions transposed = of_a(type, n, k);
    return {transposed.type, transposed.columns, transposed.rows};
  }
};

class Matrix {
 public:
  /// All zeros.
  explicit Matrix(Dimensions size)
      : type_(size.type), rows_(size.rows), columns_(size.columns), elements_(std::size_t{rows_} * columns_) {}

  [[nodiscard]] ptx::Type type() const { return type_; }
  [[nodiscard]] unsigned rows() const { return rows_; }
  [[nodiscard]] unsigned columns() const { return columns_; }

  [[nodiscard]] Bits& operator()(unsigned row, unsigned column) { return elements_[row * columns_ + column]; }
  [[nodiscard]] Bits operator()(unsigned row, unsigned column) const { return elements_[row * columns_ + column]; }

  /// Row after row.
  [[nodiscard]] std::span<Bits> elements() { return elements_; }
  [[nodiscard]] std::span<const Bits> elements() const { return elements_; }

  /// From one floating-point type to another, rounding to nearest.
  void convert_to(ptx::Type type) {
    if (type == type_) return;
    for (Bits& element : elements_) element = convert(format_of(type), format_of(type_), element);
    type_ = type;
  }

  /// Of a floating-point matrix.
  void negate() {
    const Bits sign = Bits{1} << (ptx::bits_of(type_) - 1);
    for (Bits& element : elements_) element ^= sign;
  }

 private:
  ptx::Type type_;
  unsigned rows_;
  unsigned columns_;
  std::vector<Bits> elements_;
};

/// So many neighbouring sums of a row are made side by side, in loops that compilers turn into vector instructions.
/// Every shape's n is a multiple of it.
inline constexpr unsigned strip_width = 8;

/// The two matrices of a product.
struct Factors {
  Matrix a;
  Matrix b;
  /// For each element of a sparse `a`, the row of `b` that it multiplies. Empty if `a` is dense.
  Matrix positions{{ptx::Type::u32, 0, 0}};

  [[nodiscard]] unsigned row_of_b(unsigned row, unsigned column) const {
    return positions.rows() == 0 ? column : static_cast<unsigned>(positions(row, column));
  }
};

}  // namespace gpux::detail::host::ops
