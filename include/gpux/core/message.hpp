// Builds the text of errors, off the path of success.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

#include <gpux/core/error.hpp>

namespace gpux::detail {

/// A string, a character or an integer, for the length of one call. Erasing the type keeps each caller's code small.
class Part {
 public:
  Part(std::string_view text) : text_(text) {}
  Part(const std::string& text) : text_(text) {}
  Part(const char* text) : text_(text) {}
  Part(const char& character) : text_(&character, 1) {}

  template <std::integral T>
  Part(T number)
      : number_(static_cast<std::uint64_t>(number)), form_(std::is_signed_v<T> ? Form::signed_number : Form::number) {}

  void append_to(std::string& text) const {
    if (form_ == Form::text) {
      text += text_;
    } else if (form_ == Form::number) {
      text += std::to_string(number_);
    } else {
      text += std::to_string(static_cast<std::int64_t>(number_));
    }
  }

 private:
  enum class Form { text, number, signed_number };

  std::string_view text_;
  std::uint64_t number_ = 0;
  Form form_ = Form::text;
};

[[gnu::cold, gnu::noinline]] inline std::string join(std::initializer_list<Part> parts) {
  std::string text;
  for (const Part& part : parts) part.append_to(text);
  return text;
}

[[gnu::cold, gnu::noinline]] inline Error joined_failure(Errc code, std::initializer_list<Part> parts) {
  return {code, join(parts)};
}

[[gnu::cold, gnu::noinline]] inline Error joined_context(const Error& error, std::initializer_list<Part> parts) {
  if (error.code() == Errc::kernel_fault) return error;
  return {error.code(), join({join(parts), ": ", error.message()}), error.native_code()};
}

template <class... Parts>
std::string concat(const Parts&... parts) {
  return join({parts...});
}

template <class... Parts>
[[gnu::cold, gnu::noinline]] Error failure(Errc code, const Parts&... parts) {
  return joined_failure(code, {parts...});
}

/// Puts what was asked in front of what went wrong. A fault belongs to no one call, and stays as it is.
template <class... Parts>
[[gnu::cold, gnu::noinline]] Error in_context(const Error& error, const Parts&... parts) {
  return joined_context(error, {parts...});
}

/// "1 byte", "2 bytes".
inline std::string counted(std::size_t count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

[[gnu::cold, gnu::noinline]] inline Error empty_object(std::string_view operation, std::string_view noun) {
  return failure(Errc::expired, operation, ": the ", noun, " is empty (default-constructed or moved from)");
}

[[gnu::cold, gnu::noinline]] inline Error foreign_object(std::string_view operation, std::string_view noun) {
  return failure(Errc::invalid_argument, operation, ": the ", noun,
                 " belongs to another device; make it on the device that uses it");
}

}  // namespace gpux::detail
