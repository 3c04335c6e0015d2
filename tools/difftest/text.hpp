// Joins words and numbers into text.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>

namespace difftest {

template <class... Parts>
std::string join(const Parts&... parts) {
  std::string text;
  const auto append = [&]<class Part>(const Part& part) {
    if constexpr (std::integral<Part>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

/// With leading zeros, and without a prefix.
inline std::string hexadecimal(std::uint64_t value, unsigned bits) {
  std::string text((bits + 3) / 4, '0');
  for (auto digit = text.rbegin(); digit != text.rend(); ++digit, value >>= 4) *digit = "0123456789abcdef"[value & 15];
  return text;
}

}  // namespace difftest
