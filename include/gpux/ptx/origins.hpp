// Says where each line of linked PTX came from, in comments that a driver passes over.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/core/message.hpp>

namespace gpux::detail::ptx {

struct Place {
  std::string_view name;
  std::uint32_t line = 0;

  /// "kernels.ptx:71"
  [[nodiscard]] std::string to_string() const { return concat(name, ':', line); }
};

class Origins {
 public:
  static constexpr std::string_view opening = "// Linked by gpux. A comment //# gives the origin of the next line.\n";

  /// A line of its own.
  static std::string comment(const Place& place) {
    std::string name(place.name);
    std::ranges::replace_if(name, [](char c) { return c == '\n' || c == '\r' || c == '\0'; }, '?');
    return concat(mark, place.line, ' ', name, '\n');
  }

  Origins() = default;

  explicit Origins(std::string_view text) {
    if (!text.starts_with(opening)) return;
    for (std::uint32_t number = 1; !text.empty(); ++number) {
      std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(text.size(), line.size() + 1));
      if (!line.starts_with(mark)) continue;
      line.remove_prefix(mark.size());
      Run& run = runs_.emplace_back(Run{.first = number + 1, .name = std::string(line.substr(line.find(' ') + 1))});
      std::from_chars(line.data(), line.data() + line.size(), run.first_in_source);
    }
  }

  /// `name` is that of the text itself, for what was not linked.
  [[nodiscard]] Place place(std::string_view name, std::uint32_t line) const {
    const auto after = std::ranges::partition_point(runs_, [&](const Run& run) { return run.first <= line; });
    if (after == runs_.begin()) return {name, line};
    return {after[-1].name, after[-1].first_in_source + (line - after[-1].first)};
  }

 private:
  struct Run {
    std::uint32_t first = 0;
    std::uint32_t first_in_source = 1;
    std::string name;
  };

  static constexpr std::string_view mark = "//# ";

  std::vector<Run> runs_;
};

}  // namespace gpux::detail::ptx
