// The owner of an array with extents and strides, and the functions that make tensors and views.
#pragma once

#include <cstddef>
#include <numeric>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>

#include <gpux/buffer.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/fwd.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/host_range.hpp>
#include <gpux/runtime/layout.hpp>
#include <gpux/span.hpp>
#include <gpux/tensor_view.hpp>

namespace gpux {
namespace detail {

/// What can be viewed as a tensor: a span, a buffer, or contiguous ordinary memory that outlives the call.
template <class Range>
concept Flat = AnyView<std::remove_cvref_t<Range>> || (Contiguous<Range> && std::ranges::borrowed_range<Range>);

template <class Range>
auto as_row(Range& range) {
  if constexpr (AnyView<std::remove_cv_t<Range>>) {
    Arrangement<1> row{extent_of(range), range.size(), 1};
    row.first.bytes = 0;
    return Access::make<TensorView<typename Range::element_type, 1, typename Range::backend_type>>(std::move(row));
  } else {
    const std::span elements = span_over(range);
    Arrangement<1> row{{.address = const_cast<std::byte*>(std::as_bytes(elements).data())}, elements.size(), 1};
    return Access::make<ArrayView<typename decltype(elements)::element_type, 1>>(std::move(row));
  }
}

}  // namespace detail

/// Owns device memory as a `Buffer` does, and is a view of all of it.
template <class T, std::size_t Rank, class B>
class Tensor : public detail::Strided<T, Rank, B> {
 public:
  Tensor() = default;

 private:
  friend detail::Access;
  Tensor(Buffer<T, B> buffer, const TensorView<T, Rank, B>& view)
      : detail::Strided<T, Rank, B>(view), buffer_(std::move(buffer)) {}

  Buffer<T, B> buffer_;
};

/// All of `range`, row-major: a `TensorView` of a span or a buffer, an `ArrayView` of ordinary memory.
template <std::size_t Rank, detail::Flat Range>
[[nodiscard]] auto as_tensor(Range&& range, const Extents<Rank>& extents) {
  return detail::as_row(range).reshape(extents);
}

/// As above, with these strides. The lowest element is the first of `range`, and the highest must lie within it.
template <std::size_t Rank, detail::Flat Range>
[[nodiscard]] auto as_tensor(Range&& range, const Extents<Rank>& extents, const Strides<Rank>& strides) {
  const auto row = detail::as_row(range);
  using Result = decltype(row.reshape(extents));
  constexpr std::size_t element_size = sizeof(typename Result::element_type);
  detail::Arrangement<Rank> arrangement{detail::extent_of(row), extents, strides};
  Expected<detail::Spread> spread = detail::spread_of(arrangement.layout(), element_size);
  if (spread && spread->size > row.size()) {
    spread = detail::failure(Errc::out_of_range, "the ", to_string(arrangement.layout()), " spread over ",
                             detail::counted(spread->size, "element"), ", and there are ", row.size());
  }
  if (spread) {
    arrangement.first.address += spread->first * element_size;
  } else {
    arrangement = detail::flawed_arrangement<Rank, typename Result::backend_type>(arrangement.first, spread.error());
  }
  return detail::Access::make<Result>(std::move(arrangement));
}

struct TensorOptions {
  /// Pads the rows, so that each starts at a multiple of 256 bytes.
  bool pitched = false;
};

/// Row-major, with no particular values. `where` is a stream or a device, as for `allocate`.
template <class T, std::size_t Rank, template <class> class Where, class B>
[[nodiscard]] Expected<Tensor<T, Rank, B>> allocate_tensor(const Where<B>& where, const Extents<Rank>& extents,
                                                           TensorOptions options = {}) {
  constexpr std::size_t row_alignment = 256;
  const std::size_t row_unit = options.pitched ? std::lcm(row_alignment, sizeof(T)) / sizeof(T) : 1;
  Strides<Rank> strides;
  const Expected<std::size_t> count = detail::lay_out(extents, strides, sizeof(T), row_unit);
  if (!count) return detail::failure(Errc::out_of_memory, "allocate_tensor: ", count.error().message());
  GPUX_TRY(auto buffer, allocate<T>(where, *count));
  const TensorView<T, Rank, B> view = as_tensor(buffer, extents, strides);
  return detail::Access::make<Tensor<T, Rank, B>>(std::move(buffer), view);
}

}  // namespace gpux
