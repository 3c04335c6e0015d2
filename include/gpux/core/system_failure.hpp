// Errors that `errno` explains.
#pragma once

#include <cerrno>
#include <initializer_list>
#include <system_error>

#include <gpux/core/error.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail {

/// "cannot", then `action`, then the system's words.
[[gnu::cold]] inline Error system_failure(int number, std::initializer_list<Part> action, Errc code = Errc::io_failed) {
  return {code, concat("cannot ", join(action), ": ", std::generic_category().message(number)), number};
}

/// For a file that is meant to exist.
inline Error file_failure(int number, std::initializer_list<Part> action) {
  return system_failure(number, action, number == ENOENT ? Errc::not_found : Errc::io_failed);
}

}  // namespace gpux::detail
