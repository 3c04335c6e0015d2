// Reads a number of bytes as people write one.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <system_error>

namespace gpux::detail {

/// Such as "4096", "500M", "3kB" or "2 GiB". Every unit is a power of 1024.
inline std::optional<std::uint64_t> size_in(std::string_view text) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  std::string_view unit = text.substr(static_cast<std::size_t>(end - text.data()));
  if (unit.starts_with(' ')) unit.remove_prefix(1);
  std::size_t shift = 0;
  if (const std::size_t letter = std::string_view("KkMmGgTt").find_first_of(unit.substr(0, 1));
      letter != std::string_view::npos) {
    shift = 10 * (letter / 2 + 1);
    unit.remove_prefix(unit.substr(1) == "iB" ? 2 : 1);
  }
  if (error != std::errc{} || (!unit.empty() && unit != "B") ||
      count > std::numeric_limits<std::uint64_t>::max() >> shift) {
    return std::nullopt;
  }
  return count << shift;
}

}  // namespace gpux::detail
