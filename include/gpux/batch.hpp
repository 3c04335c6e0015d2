// Many copies that a stream takes as one.
#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

#include <gpux/fwd.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/span.hpp>
#include <gpux/tensor.hpp>
#include <gpux/typed/batch_transfer.hpp>

namespace gpux {

/// A list of copies for `Stream::submit`, which may be given it many times. It holds no data and keeps nothing alive:
/// ordinary memory must stay where it is until then.
template <class B>
class Batch {
 public:
  /// Each side is a span, a buffer or a contiguous range. The copies of a batch run in any order, so none may write
  /// what another uses.
  template <detail::Flat From, detail::Flat To>
    requires(DeviceRange<From, B> || DeviceRange<To, B>)
  Batch& copy(From&& from, To&& to) {
    using FromRow = decltype(detail::as_row(from));
    using ToRow = decltype(detail::as_row(to));
    static_assert(std::same_as<typename FromRow::value_type, typename ToRow::element_type>,
                  "the target must have the source's element type, and not be const");
    state_.push_back({side(from), side(to), sizeof(typename ToRow::element_type)});
    return *this;
  }

  [[nodiscard]] std::size_t size() const noexcept { return state_.size(); }
  [[nodiscard]] bool empty() const noexcept { return state_.empty(); }
  void clear() noexcept { state_.clear(); }

 private:
  friend detail::Access;

  template <class Range>
  static detail::BatchEntry::Side side(Range& range) {
    if constexpr (detail::AnyView<std::remove_cv_t<Range>>) {
      static_assert(DeviceRange<Range, B>, "this memory belongs to another backend");
      return {.extent = detail::extent_of(range)};
    } else {
      return {.ordinary = std::as_bytes(detail::span_over(range))};
    }
  }

  std::vector<detail::BatchEntry> state_;
};

}  // namespace gpux
