// A number from the environment, with which a random test is given another seed or a longer run.
#pragma once

#include <charconv>
#include <cstdint>
#include <string_view>

#include <gpux/core/environment.hpp>

namespace gpux::test {

inline std::uint32_t setting(const char* name, std::uint32_t otherwise) {
  const std::string_view text = detail::environment(name);
  std::from_chars(text.data(), text.data() + text.size(), otherwise);
  return otherwise;
}

}  // namespace gpux::test
