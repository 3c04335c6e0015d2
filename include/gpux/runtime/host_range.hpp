// Gives a copy contiguous bytes for any range of ordinary memory.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>

namespace gpux::detail {

template <class Range>
concept Contiguous = std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range>;

template <class Range, class T>
concept RangeOf = std::same_as<std::ranges::range_value_t<Range>, std::remove_cv_t<T>>;

/// Unlike `output_range` before C++23, this holds for `std::vector<bool>`.
template <class Range>
concept Writable = std::ranges::forward_range<Range> &&
                   std::is_assignable_v<std::ranges::range_reference_t<Range>, std::ranges::range_value_t<Range>> &&
                   !std::same_as<std::ranges::range_reference_t<Range>, std::ranges::range_value_t<Range>>;

/// The bytes of one `T`: unlike `T`, a vector of these is contiguous and can be resized whatever `T` is.
template <class T>
using BytesOf = std::array<std::byte, sizeof(T)>;

template <class T>
Expected<std::vector<T>> make_vector(std::size_t size) {
  std::vector<T> elements;
  GPUX_TRY(make_room_for_data([&] {
    if constexpr (std::is_default_constructible_v<T>) {
      elements.resize(size);
    } else {
      elements = std::vector<T>(size, std::bit_cast<T>(BytesOf<T>{}));
    }
  }));
  return elements;
}

template <Contiguous Range>
auto span_over(Range& range) {
  return std::span(std::ranges::data(range), std::ranges::size(range));
}

/// The elements of `range`, side by side: a span of them, or else a vector of their bytes.
template <Contiguous Range>
auto gather(Range& range) -> Expected<decltype(span_over(range))> {
  return span_over(range);
}

template <std::ranges::input_range Range, class T = std::ranges::range_value_t<Range>>
  requires(!Contiguous<Range>)
Expected<std::vector<BytesOf<T>>> gather(Range& range) {
  std::vector<BytesOf<T>> elements;
  const auto reserve = [&](std::size_t count) { return make_room_for_data([&] { elements.reserve(count); }); };
  if constexpr (std::ranges::sized_range<Range>) GPUX_TRY(reserve(static_cast<std::size_t>(std::ranges::size(range))));
  for (const T element : range) {  // What the range itself throws is the caller's.
    if (elements.size() == elements.capacity()) GPUX_TRY(reserve((2 * elements.size()) + 1));
    elements.push_back(std::bit_cast<BytesOf<T>>(element));
  }
  return elements;
}

/// Has `fill` write to the bytes of `range`, or to others that are then spread over it.
template <Writable Range, class Fill>
Status scatter(Range& range, Fill fill) {
  if constexpr (Contiguous<Range>) {
    return fill(std::as_writable_bytes(span_over(range)));
  } else {
    using T = std::ranges::range_value_t<Range>;
    GPUX_TRY(auto elements, make_vector<BytesOf<T>>(static_cast<std::size_t>(std::ranges::distance(range))));
    GPUX_TRY(fill(std::as_writable_bytes(std::span(elements))));
    auto to = std::ranges::begin(range);
    for (const BytesOf<T>& element : elements) *to++ = std::bit_cast<T>(element);
    return {};
  }
}

}  // namespace gpux::detail
