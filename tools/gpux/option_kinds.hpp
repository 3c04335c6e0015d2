// The kinds of value that an option takes: counts, shapes, paths and lists.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include <CLI/CLI.hpp>

#include <gpux/core/expected.hpp>
#include <gpux/core/launch.hpp>

#include "number.hpp"

namespace gpux::command {

/// CLI11 would read 010 as eight, and wrap -1 around.
template <class T>
T count_of(const std::string& option, std::string_view text, T least, T most = std::numeric_limits<T>::max()) {
  const Expected<std::uint64_t> count =
      parse_count(text, static_cast<std::uint64_t>(least), static_cast<std::uint64_t>(most));
  if (!count) throw CLI::ValidationError(option, count.error().message());
  return static_cast<T>(*count);
}

template <class T>
CLI::Option* add_count(CLI::App& app, const std::string& name, auto& count, T least, const char* help,
                       T most = std::numeric_limits<T>::max()) {
  const auto read = [&count, name, least, most](const std::string& text) { count = count_of(name, text, least, most); };
  return app.add_option_function<std::string>(name, read, help)->type_name("N");
}

inline void add_shape(CLI::App& app, const std::string& name, Dim3& shape, const char* help) {
  const auto read = [&shape, name](const std::string& text) {
    std::string_view rest = text;
    for (std::int64_t* extent : {&shape.x, &shape.y, &shape.z}) {
      const std::size_t comma = rest.find(',');
      *extent = count_of(name, rest.substr(0, comma), std::uint32_t{0});
      if (comma == std::string_view::npos) return;
      rest.remove_prefix(comma + 1);
    }
    throw CLI::ValidationError(name, "'" + text + "' has more than three extents");
  };
  app.add_option_function<std::string>(name, read, help)->type_name("X[,Y[,Z]]")->required();
}

/// An option that may be repeated, and takes one word each time.
template <class Take>
CLI::Option* add_each(CLI::App& app, const std::string& name, const char* type, const char* help, Take take) {
  const auto read = [take](const std::vector<std::string>& words) { std::ranges::for_each(words, take); };
  return app.add_option_function<std::vector<std::string>>(name, read, help)->type_name(type)->allow_extra_args(false);
}

CLI::Option* add_path(CLI::App& app, const std::string& name, auto& path, const char* help) {
  const auto read = [&path](const std::string& text) { path = text; };
  return app.add_option_function<std::string>(name, read, help)->type_name("PATH");
}

/// `parse` gives an `Expected`.
CLI::Option* add_parsed(CLI::App& app, const std::string& name, auto& value, auto parse, const char* help) {
  const auto read = [&value, name, parse](const std::string& text) {
    const auto parsed = parse(text);
    if (!parsed) throw CLI::ValidationError(name, parsed.error().message());
    value = *parsed;
  };
  return app.add_option_function<std::string>(name, read, help);
}

}  // namespace gpux::command
