// A kernel argument whose type is known only at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include <gpux/core/kernel_info.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/arguments.hpp>
#include <gpux/runtime/extent.hpp>
#include <gpux/span.hpp>
#include <gpux/tensor_view.hpp>
#include <gpux/texture.hpp>

namespace gpux {
namespace detail {

/// Valid while `argument` lives.
template <class T>
ArgumentView view_argument(const T& argument) {
  if constexpr (AnyView<T> || AnyTensor<T>) {
    return {address_type, static_cast<const void*>(&extent_of(argument).address), use_of(argument)};
  } else if constexpr (AnyTexture<T>) {
    const TextureArgument& texture = Access::state(argument);
    return {address_type, &texture.handle, ExtentUse(texture.extent)};
  } else if constexpr (std::is_null_pointer_v<T>) {
    static constexpr std::uintptr_t null = 0;  // The bytes of a nullptr_t need not be zero.
    return {address_type, &null};
  } else {
    return {argument_type_of<T>(), static_cast<const void*>(std::addressof(argument))};
  }
}

}  // namespace detail

/// `Stream::launch` takes a range of these in place of its arguments, and checks them alike.
class Argument {
 public:
  /// A copy of a number, a pointer or a struct; a view of a span, a buffer, a tensor, a texture or a surface.
  template <class T>
    requires(detail::AnyView<T> || detail::AnyTensor<T> || detail::AnyTexture<T> || std::is_trivially_copyable_v<T>)
  Argument(const T& value) : Argument(detail::view_argument(value), Copying{}) {}

  /// A copy of `value`, to be checked as a value of that kind and size.
  [[nodiscard]] static Argument bytes(std::span<const std::byte> value, ValueKind kind = ValueKind::opaque) {
    return {{{kind, value.size()}, value.data()}, Copying{}};
  }

 private:
  friend detail::Access;
  struct Copying {};

  Argument(const detail::ArgumentView& view, Copying)
      : type_(view.type),
        bytes_(static_cast<const std::byte*>(view.value), static_cast<const std::byte*>(view.value) + view.type.size) {
    if (view.range) extent_ = view.range.extent();
  }

  [[nodiscard]] detail::ArgumentView view() const {
    if (bytes_.empty()) return {};  // Moved from: it has no size, and so fits no parameter.
    return {type_, bytes_.data(), extent_ ? detail::ExtentUse(*extent_) : detail::ExtentUse()};
  }

  detail::ArgumentType type_;
  std::vector<std::byte> bytes_;
  std::optional<detail::Extent> extent_;
};

}  // namespace gpux
