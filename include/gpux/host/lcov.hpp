// Counts of source lines, as the text of an lcov tracefile.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail::host {

/// By file, then by line.
using LineCounts = std::map<std::string, std::map<std::uint32_t, std::uint64_t>, std::less<>>;

/// The format has no escapes, and a line end in a name would start another record.
inline std::string lcov_file_name(std::string_view name) {
  std::string text(name);
  std::ranges::replace_if(text, [](char letter) { return static_cast<unsigned char>(letter) < ' '; }, '?');
  return text;
}

inline std::string to_lcov(const LineCounts& counts) {
  std::string text;
  for (const auto& [file, lines] : counts) {
    text += concat("TN:\nSF:", file, '\n');
    std::size_t hit = 0;
    for (const auto& [line, count] : lines) {
      text += concat("DA:", line, ',', count, '\n');
      if (count > 0) ++hit;
    }
    text += concat("LF:", lines.size(), "\nLH:", hit, "\nend_of_record\n");
  }
  return text;
}

/// Adds "LINE,COUNT" to `lines`, if that is all that `text` holds.
inline bool add_lcov_count(std::string_view text, LineCounts::mapped_type& lines) {
  const char* end = text.data() + text.size();
  std::uint32_t line = 0;
  std::uint64_t count = 0;
  const auto first = std::from_chars(text.data(), text.data() + text.size(), line);
  if (first.ec != std::errc{} || first.ptr == end || *first.ptr != ',') return false;
  const auto second = std::from_chars(first.ptr + 1, end, count);
  if (second.ec != std::errc{} || second.ptr != end) return false;
  lines[line] += count;
  return true;
}

/// Reads what `to_lcov` writes. Anything else is refused, because writing the file again would lose it.
inline Status add_lcov(std::string_view text, LineCounts& counts) {
  LineCounts::mapped_type* lines = nullptr;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  for (std::size_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);

    bool is_known = line.empty() || line == "TN:" || line.starts_with("LF:") || line.starts_with("LH:");
    if (line.starts_with("DA:")) {
      is_known = lines != nullptr && add_lcov_count(line.substr(3), *lines);
    } else if (line.starts_with("SF:")) {
      is_known = lines == nullptr;
      lines = &counts[std::string(line.substr(3))];
    } else if (line == "end_of_record") {
      is_known = lines != nullptr;
      lines = nullptr;
    }
    if (!is_known) return failure(Errc::io_failed, "line ", number, " is not the line coverage that gpux writes");
  }
  if (lines != nullptr) return failure(Errc::io_failed, "it ends inside a record");
  return {};
}

}  // namespace gpux::detail::host
