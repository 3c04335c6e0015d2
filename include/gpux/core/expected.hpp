// A value or an Error, and GPUX_TRY, which passes the Error on.
#pragma once

#include <concepts>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <type_traits>
#include <utility>

#include <boost/outcome/basic_result.hpp>

#include <gpux/core/counter.hpp>
#include <gpux/core/error.hpp>

// nvcc takes each assignment to such a class for a discarded result. gpux's functions have the attribute themselves.
#ifdef __NVCC__
#define GPUX_DETAIL_NODISCARD
#else
#define GPUX_DETAIL_NODISCARD [[nodiscard]]
#endif

namespace gpux {
namespace detail {

namespace outcome = BOOST_OUTCOME_V2_NAMESPACE;

inline void print_error(const Error& error) {
  static_cast<void>(std::fprintf(stderr, "gpux: %s\n", error.message().c_str()));
}

[[noreturn, gnu::cold, gnu::noinline]] inline void raise(const Error& error) {
#ifdef __cpp_exceptions
  throw Exception(error);
#else
  print_error(error);
  std::abort();
#endif
}

/// Outcome's policy for asking a result for the side that it does not hold.
struct RaiseOnMisuse : outcome::policy::base {
  template <class Result>
  static constexpr void wide_value_check(const Result& result) {
    if (!_has_value(result)) raise(_error(result));
  }

  template <class Result>
  static constexpr void wide_error_check(const Result& result) {
    if (!_has_error(result)) raise(Error(Errc::invalid_argument, "error() of a success; test has_error() first"));
  }
};

template <class T>
using Result = outcome::basic_result<T, Error, RaiseOnMisuse>;

}  // namespace detail

/// Outcome's result, less two traps: a temporary gives its contents by value, so that no reference dangles, and an
/// `Expected<bool>` does not convert to `bool`.
template <class T>
class GPUX_DETAIL_NODISCARD Expected : public detail::Result<T> {
  using Base = detail::Result<T>;

 public:
  using Base::Base;

  /// Success: `return {};`.
  Expected()
    requires std::is_void_v<T>
      : Base(detail::outcome::success()) {}

  /// On an error, throws `Exception`; without exceptions, prints the error and aborts.
  decltype(auto) value() & { return Base::value(); }
  decltype(auto) value() const& { return Base::value(); }  // NOLINT(modernize-use-nodiscard): it also checks
  T value() && { return static_cast<Base&&>(*this).value(); }

  [[nodiscard]] const Error& error() const& { return Base::error(); }
  [[nodiscard]] Error error() && { return static_cast<Base&&>(*this).error(); }

  /// As `value`, checked alike.
  decltype(auto) operator*() & { return value(); }
  decltype(auto) operator*() const& { return value(); }
  T operator*() && { return std::move(*this).value(); }
  auto* operator->() { return std::addressof(value()); }
  const auto* operator->() const { return std::addressof(value()); }

  explicit operator bool() const noexcept { return this->has_value(); }

  /// `if (event.is_done())` would test for success, not for the answer: write `.value()` or `.has_value()`.
  explicit operator bool() const noexcept
    requires std::same_as<T, bool>
  = delete;
};

using Status = Expected<void>;

}  // namespace gpux

/// `GPUX_TRY(expression);` returns the expression's error, if it has one, from the calling function.
/// `GPUX_TRY(auto name, expression);` also declares, or assigns, its value.
#define GPUX_TRY(first, ...) \
  GPUX_DETAIL_TRY##__VA_OPT__(_INTO)(GPUX_DETAIL_NAME(GPUX_DETAIL_COUNTER), first __VA_OPT__(, ) __VA_ARGS__)

#define GPUX_DETAIL_NAME(number) GPUX_DETAIL_PASTE(gpux_result_, number)
#define GPUX_DETAIL_PASTE(a, b) a##b

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are declarations
#ifdef __NVCC__
// nvcc spells `decltype(result)` out for the host's compiler, and wrongly if a lambda had a part in the type.
namespace gpux::detail {
template <class T>
struct Held {
  T&& reference;
  T&& forward() const noexcept { return static_cast<T&&>(reference); }
};
template <class T>
Held(T&&) -> Held<T>;
}  // namespace gpux::detail
#define GPUX_DETAIL_HOLD(...) \
  ::gpux::detail::Held { (__VA_ARGS__) }
#define GPUX_DETAIL_PEEK(result) result.reference
#define GPUX_DETAIL_FORWARD(result) result.forward()
#else
#define GPUX_DETAIL_HOLD(...) (__VA_ARGS__)
#define GPUX_DETAIL_PEEK(result) result
#define GPUX_DETAIL_FORWARD(result) static_cast<decltype(result)&&>(result)
#endif

#define GPUX_DETAIL_RETURN_ERROR(result, ...)            \
  auto&& result = GPUX_DETAIL_HOLD(__VA_ARGS__);         \
  if (GPUX_DETAIL_PEEK(result).has_error()) [[unlikely]] \
  return GPUX_DETAIL_FORWARD(result).assume_error()

#define GPUX_DETAIL_TRY(result, expression)       \
  do {                                            \
    GPUX_DETAIL_RETURN_ERROR(result, expression); \
  } while (false)

#define GPUX_DETAIL_TRY_INTO(result, target, ...) \
  GPUX_DETAIL_RETURN_ERROR(result, __VA_ARGS__);  \
  target = GPUX_DETAIL_FORWARD(result).assume_value()
// NOLINTEND(bugprone-macro-parentheses)
