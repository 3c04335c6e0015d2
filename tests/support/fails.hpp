// Asserts that a result is a certain error.
#pragma once

#include <string>
#include <string_view>

#include <doctest/doctest.h>

#include <gpux/core/expected.hpp>

namespace gpux::test {

/// For `CHECK(fails(...))`. When it is false, it prints what the result was instead.
template <class T>
bool fails(const Expected<T>& result, Errc code, std::string_view mentioning = "") {
  if (result.has_value()) return false;
  const Error& error = result.error();
  if (error.code() == code && error.message().find(mentioning) != std::string::npos) return true;
  MESSAGE("the error was ", std::string(to_string(error.code())), ": ", error.message());
  return false;
}

}  // namespace gpux::test
