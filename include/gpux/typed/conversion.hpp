// Converts an argument to the parameter type that a typed kernel names.
#pragma once

#include <array>
#include <concepts>
#include <limits>
#include <type_traits>

#include <gpux/runtime/arguments.hpp>
#include <gpux/texture.hpp>

namespace gpux::detail {

template <class Range, class Parameter>
concept PointsAs = std::is_pointer_v<Parameter> && requires(const Range& range) {
  typename Range::backend_type;
  { range.address() } -> std::convertible_to<Parameter>;
};

/// A span or a buffer stands for its address, and a texture or a surface for its handle.
template <class Argument, class Parameter>
concept StandsFor =
    PointsAs<Argument, Parameter> || (AnyTexture<Argument> && std::integral<Parameter> && sizeof(Parameter) == 8);

/// Otherwise as in a call, except that nothing but an integer becomes one.
template <class Argument, class Parameter>
concept ConvertsTo = StandsFor<Argument, Parameter> ||
                     (std::convertible_to<const Argument&, Parameter> &&
                      (!std::integral<Parameter> || std::integral<Argument> || std::is_enum_v<Argument>));

/// Whether the parameter can hold the value. A floating-point one may round it, but not to infinity.
template <class Parameter, class Argument>
constexpr bool holds(const Argument& value) {
  if constexpr (std::integral<Parameter> && std::is_enum_v<Argument>) {
    return holds<Parameter>(static_cast<std::underlying_type_t<Argument>>(value));
  } else if constexpr (std::integral<Parameter> && !AnyTexture<Argument>) {
    const auto converted = static_cast<Parameter>(value);
    return static_cast<Argument>(converted) == value && (converted > Parameter{}) == (value > Argument{});
  } else if constexpr (std::floating_point<Parameter> && std::floating_point<Argument>) {
    using Common = std::common_type_t<Parameter, Argument>;
    const Common magnitude = value < 0 ? -value : value;
    const bool is_too_large = magnitude > Common{std::numeric_limits<Parameter>::max()};
    return !is_too_large || magnitude > Common{std::numeric_limits<Argument>::max()};
  } else {
    return true;
  }
}

template <class Parameter, class Argument>
constexpr decltype(auto) convert(const Argument& value) {
  if constexpr (StandsFor<Argument, Parameter> || std::same_as<Argument, Parameter>) {
    return value;
  } else {
    return static_cast<Parameter>(value);
  }
}

template <class Signature>
struct SignatureTypes;

template <class... Parameters>
struct SignatureTypes<void(Parameters...)> {
  static constexpr std::array<ArgumentType, sizeof...(Parameters)> value{argument_type_of<Parameters>()...};
};

}  // namespace gpux::detail
