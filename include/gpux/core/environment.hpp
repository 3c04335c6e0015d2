// Reads environment variables.
#pragma once

#include <cstdlib>
#include <string_view>

namespace gpux::detail {

/// Empty if it is not set, or if the program runs with more rights than the user who set it.
inline std::string_view environment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace gpux::detail
