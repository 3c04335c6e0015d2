// Takes the types off a launch's arguments, in whichever of the three forms they come.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <ranges>
#include <span>

#include <gpux/argument.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/scratch.hpp>
#include <gpux/kernel.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/host_range.hpp>
#include <gpux/runtime/launcher.hpp>
#include <gpux/typed/conversion.hpp>

namespace gpux::detail {

/// A span, a buffer, a tensor or an array of backend `B`.
template <class X, class B>
concept MemoryOf = (AnyView<X> || AnyTensor<X> || AnyTexels<X>) && std::same_as<typename X::backend_type, B>;

/// A `Kernel` or a `TypedKernel`.
template <class K, class B>
concept KernelOf = std::derived_from<K, Kernel<B>>;

template <class B>
const std::shared_ptr<const KernelState<B>>& state_of(const Kernel<B>& kernel) {
  return Access::state(kernel);
}

template <class B, class T>
ArgumentView view_for(const T& argument) {
  static_assert(!AnyTexels<T>, "a kernel reaches an array through a texture or a surface of it");
  static_assert(!AnyTexture<T> || std::derived_from<T, TextureObject<B>>, "this belongs to another backend");
  static_assert(!(AnyView<T> || AnyTensor<T>) || MemoryOf<T, B>,
                "this memory is ordinary, or belongs to another backend");
  if constexpr (std::same_as<T, Argument>) {
    return Access::view(argument);
  } else {
    return view_argument(argument);
  }
}

/// Gives what `use` makes of the arguments' views.
template <class B, class Use, class... Arguments>
auto with_arguments(const Kernel<B>&, const Use& use, const Arguments&... arguments) {
  const std::array<ArgumentView, sizeof...(Arguments)> views{view_for<B>(arguments)...};
  return use(views);
}

template <class B, class Use, RangeOf<Argument> List>
  requires Contiguous<const List>
auto with_arguments(const Kernel<B>&, const Use& use, const List& arguments) {
  constexpr std::size_t usual_count = 32;
  Scratch<ArgumentView, usual_count> views(std::ranges::size(arguments));
  std::ranges::transform(arguments, views.span().begin(), view_for<B, Argument>);
  return use(views.span());
}

template <class B, class Use, class... Parameters, class... Arguments>
auto with_arguments(const TypedKernel<void(Parameters...), B>& kernel, const Use& use, const Arguments&... arguments)
    -> decltype(use({})) {
  static_assert(sizeof...(Arguments) == sizeof...(Parameters), "the kernel takes another number of arguments");
  static_assert((ConvertsTo<Arguments, Parameters> && ...), "an argument does not convert to its parameter");
  const Kernel<B>& untyped = kernel;
  const std::array<bool, sizeof...(Arguments)> held{holds<Parameters>(arguments)...};
  if (const auto lost = std::ranges::find(held, false); lost != held.end()) {
    return failure(Errc::invalid_argument, launch_of, to_string(untyped.info()), ": the value of argument ",
                   lost - held.begin() + 1, " does not fit its parameter's type");
  }
  return with_arguments(untyped, use, convert<Parameters>(arguments)...);
}

}  // namespace gpux::detail
