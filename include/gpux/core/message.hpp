// Builds the text of errors, off the path of success.
#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>

#include <gpux/core/error.hpp>

namespace gpux::detail {

template <class Part>
void append_part(std::string& text, const Part& part) {
  if constexpr (std::integral<Part> && !std::same_as<Part, char>) {
    text += std::to_string(part);
  } else {
    text += part;
  }
}

/// Joins strings, characters and integers.
template <class... Parts>
std::string concat(Parts... parts) {
  std::string text;
  (append_part(text, parts), ...);
  return text;
}

template <class... Parts>
[[gnu::cold, gnu::noinline]] Error failure(Errc code, Parts... parts) {
  return Error(code, concat(parts...));
}

/// Puts what was asked in front of what went wrong. A fault belongs to no one call, and stays as it is.
template <class... Parts>
[[gnu::cold, gnu::noinline]] Error in_context(const Error& error, Parts... parts) {
  if (error.code() == Errc::kernel_fault) return error;
  return Error(error.code(), concat(parts..., ": ", error.message()), error.native_code());
}

/// "1 byte", "2 bytes".
inline std::string counted(std::size_t count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

inline Error empty_object(std::string_view operation, std::string_view noun) {
  return failure(Errc::expired, operation, ": the ", noun, " is empty (default-constructed or moved from)");
}

inline Error foreign_object(std::string_view operation, std::string_view noun) {
  return failure(Errc::invalid_argument, operation, ": the ", noun,
                 " belongs to another device; make it on the device that uses it");
}

}  // namespace gpux::detail
