// A kernel argument whose type is known only at run time.
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include <gpux/core/kernel_info.hpp>
#include <gpux/runtime/arguments.hpp>
#include <gpux/runtime/extent.hpp>
#include <gpux/span.hpp>

namespace gpux {
namespace detail {

/// Valid while `argument` lives.
template <class T>
ArgumentView view_argument(const T& argument) {
  if constexpr (AnyView<T>) {
    return {address_type, extent_of(argument).address, use_of(argument)};
  } else if constexpr (Pointer<T>) {
    return {argument_type_of<T>(), const_cast<const void*>(static_cast<const volatile void*>(argument))};
  } else {
    return {argument_type_of<T>(), std::addressof(argument)};
  }
}

}  // namespace detail

/// `Stream::launch` takes a range of these in place of its arguments, and checks them alike.
class Argument {
 public:
  /// A copy of a number, a pointer or a struct; a span of a span or a buffer.
  template <class T>
    requires(detail::AnyView<T> || std::is_trivially_copyable_v<T>)
  Argument(const T& value) : Argument(detail::view_argument(value), Copying{}) {}

  /// A copy of `value`, to be checked as a value of that kind and size.
  [[nodiscard]] static Argument bytes(std::span<const std::byte> value, ValueKind kind = ValueKind::opaque) {
    return {{{kind, value.size()}, value.data()}, Copying{}};
  }

 private:
  template <class>
  friend class Stream;
  struct Copying {};

  Argument(const detail::ArgumentView& view, Copying) : type_(view.type) {
    if (view.range) extent_ = view.range.extent();
    if (type_.is_address) {
      address_ = view.value;
    } else {
      const auto* first = static_cast<const std::byte*>(view.value);
      bytes_.assign(first, first + type_.size);
    }
  }

  [[nodiscard]] detail::ArgumentView view() const {
    // The size is read afresh, because a move takes the bytes away.
    if (!type_.is_address) return {{type_.kind, bytes_.size()}, bytes_.data()};
    return {type_, address_, extent_ ? detail::ExtentUse(*extent_) : detail::ExtentUse()};
  }

  detail::ArgumentType type_;
  std::vector<std::byte> bytes_;
  const void* address_ = nullptr;
  std::optional<detail::Extent> extent_;
};

}  // namespace gpux
