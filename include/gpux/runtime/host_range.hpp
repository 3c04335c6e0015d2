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
  GPUX_TRY(guard(Errc::out_of_memory, "no host memory for the data", [&] {
    if constexpr (std::is_default_constructible_v<T>) {
      elements.resize(size);
    } else {
      elements = std::vector<T>(size, std::bit_cast<T>(BytesOf<T>{}));
    }
  }));
  return elements;
}

/// The elements of `range`, side by side: a span of them, or else a vector of their bytes.
template <std::ranges::input_range Range>
auto gather(Range& range) {
  if constexpr (Contiguous<Range>) {
    return std::span(std::ranges::data(range), std::ranges::size(range));
  } else {
    using T = std::ranges::range_value_t<Range>;
    std::vector<BytesOf<T>> elements;
    if constexpr (std::ranges::sized_range<Range>) elements.reserve(static_cast<std::size_t>(std::ranges::size(range)));
    for (const T element : range) elements.push_back(std::bit_cast<BytesOf<T>>(element));
    return elements;
  }
}

/// Has `fill` write to the bytes of `range`, or to others that are then spread over it.
template <Writable Range, class Fill>
Status scatter(Range& range, Fill fill) {
  if constexpr (Contiguous<Range>) {
    return fill(std::as_writable_bytes(gather(range)));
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
