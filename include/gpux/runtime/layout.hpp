// The extents and strides of a tensor, without its types.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail {

/// No tensor has more bytes, nor spreads over more. Sums of a few such numbers do not overflow.
inline constexpr std::size_t largest_tensor_bytes = std::size_t{1} << 56U;

constexpr std::size_t magnitude(std::ptrdiff_t number) {
  return number < 0 ? 0 - static_cast<std::size_t>(number) : static_cast<std::size_t>(number);
}

/// "(2, 3)". An extent that was negative reads so again.
template <class Number>
std::string listed(std::span<const Number> numbers) {
  std::string text;
  for (const Number number : numbers) text += concat(text.empty() ? "" : ", ", static_cast<std::ptrdiff_t>(number));
  return concat('(', text, ')');
}

/// Strides count elements.
struct LayoutView {
  std::span<const std::size_t> extents;
  std::span<const std::ptrdiff_t> strides;

  [[nodiscard]] std::size_t size() const {
    std::size_t product = 1;
    for (const std::size_t extent : extents) product *= extent;
    return product;
  }

  /// Row-major and without gaps.
  [[nodiscard]] bool is_contiguous() const {
    std::size_t dense = 1;
    for (std::size_t i = extents.size(); i-- > 0; dense *= extents[i]) {
      if (extents[i] != 1 && strides[i] != static_cast<std::ptrdiff_t>(dense)) return size() == 0;
    }
    return true;
  }
};

inline std::string to_string(LayoutView layout) {
  return concat("extents ", listed(layout.extents), " and strides ", listed(layout.strides));
}

/// Sets row-major strides, with each row rounded up to a multiple of `row_unit` elements, and gives the elements of
/// memory that they take.
inline Expected<std::size_t> lay_out(std::span<const std::size_t> extents, std::span<std::ptrdiff_t> strides,
                                     std::size_t element_size, std::size_t row_unit = 1) {
  std::size_t stride = 1;
  for (std::size_t i = extents.size(); i-- > 0;) {
    if (i + 2 == extents.size()) stride = (stride + row_unit - 1) / row_unit * row_unit;
    strides[i] = static_cast<std::ptrdiff_t>(stride);
    if (extents[i] > largest_tensor_bytes / element_size / stride) {
      return failure(Errc::invalid_argument, "the extents ", listed(extents),
                     " are negative, or more than any memory holds");
    }
    stride *= std::max<std::size_t>(extents[i], 1);
  }
  return std::ranges::find(extents, 0) == extents.end() ? stride : 0;
}

/// Whether `count` indices from `first` on, `step` apart, all lie below `extent`.
inline bool indices_fit(std::size_t first, std::size_t count, std::ptrdiff_t step, std::size_t extent) {
  if (count == 0) return first <= extent;
  if (first >= extent || step == 0) return false;
  return count - 1 <= (step > 0 ? extent - 1 - first : first) / magnitude(step);
}

/// The run of elements from a tensor's lowest to its highest.
struct Spread {
  std::size_t size = 0;
  std::size_t first = 0;  ///< Where in it the element with indices of zero lies.
};

inline Expected<Spread> spread_of(LayoutView layout, std::size_t element_size) {
  const std::size_t most = largest_tensor_bytes / element_size;
  std::size_t count = 1;
  Spread spread{.size = 1};
  for (std::size_t i = 0; i < layout.extents.size(); ++i) {
    const std::size_t last = std::max<std::size_t>(layout.extents[i], 1) - 1;
    if (last == 0) continue;
    const std::size_t length = magnitude(layout.strides[i]);
    if (last >= most / count || length > (most - spread.size) / last) {
      return failure(Errc::invalid_argument, "no memory holds the ", to_string(layout));
    }
    count *= last + 1;
    spread.size += last * length;
    if (layout.strides[i] < 0) spread.first += last * length;
  }
  return layout.size() == 0 ? Spread{} : spread;
}

}  // namespace gpux::detail
