// Reads the Python literal that is the header of a .npy file.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace gpux::command {

struct PythonLiteral {
  enum class Kind : std::uint8_t { word, string, sequence, dictionary };

  Kind kind = Kind::word;
  std::string_view text{};             ///< A number or a constant, or what stands between a string's quotes.
  std::vector<PythonLiteral> items{};  ///< Of a tuple or a list; a dictionary's keys and values alternate.

  /// A dictionary's value for `key`, or null.
  [[nodiscard]] const PythonLiteral* find(std::string_view key) const;
};

/// The result points into `text`. It is empty unless `text` is one literal, nested at most 64 deep.
std::optional<PythonLiteral> parse_python_literal(std::string_view text);

}  // namespace gpux::command
