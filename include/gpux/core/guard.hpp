// Calls code that may throw, or may return a Status, and gives a Status either way.
#pragma once

#include <exception>
#include <new>
#include <string_view>
#include <type_traits>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail {

/// Passes on the `Status` that `callable` returns; any other result counts as success.
template <class Callable, class... Arguments>
Status call_for_status(Callable&& callable, Arguments&&... arguments) {
  if constexpr (std::is_convertible_v<std::invoke_result_t<Callable, Arguments...>, Status>) {
    return std::forward<Callable>(callable)(std::forward<Arguments>(arguments)...);
  } else {
    std::forward<Callable>(callable)(std::forward<Arguments>(arguments)...);
    return {};
  }
}

/// As `call_for_status`, and an exception becomes an error with `code`, whose message starts with `what`.
template <class Callable>
Status guard([[maybe_unused]] Errc code, [[maybe_unused]] std::string_view what, Callable&& callable) noexcept {
#ifdef __cpp_exceptions
  try {
    return call_for_status(std::forward<Callable>(callable));
  } catch (const std::exception& exception) {
    return failure(code, what, ": ", exception.what());
  } catch (...) {
    return failure(code, what, ": an exception of unknown type");
  }
#else
  return call_for_status(std::forward<Callable>(callable));
#endif
}

/// For a `callable` that allocates host memory for a user's elements.
template <class Callable>
Status make_room_for_data(Callable&& callable) noexcept {
  return guard(Errc::out_of_memory, "no host memory for the data", std::forward<Callable>(callable));
}

}  // namespace gpux::detail
