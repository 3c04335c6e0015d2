// Small operations on the text that compilers take and give.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/core/trimmed.hpp>

namespace gpux::detail::compile {

using Words = std::vector<std::string>;

constexpr bool is_digit(char character) { return character >= '0' && character <= '9'; }

/// Of an identifier or a number.
constexpr bool is_word_part(char character) {
  const auto byte = static_cast<unsigned char>(character);
  return is_digit(character) || ((byte | 0x20U) >= 'a' && (byte | 0x20U) <= 'z') || byte == '_' || byte == '$' ||
         byte >= 0x80;
}

inline bool is_identifier(std::string_view name) {
  return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, is_word_part);
}

constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool has(const Words& words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();  // NOLINT(modernize-use-ranges): compiles faster
}

inline void add_once(Words& words, const std::string& word) {
  if (!word.empty() && !has(words, word)) words.push_back(word);
}

/// Leaves out empty parts.
inline Words split(std::string_view text, char separator) {
  Words parts;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find(separator), text.size());
    if (length > 0) parts.emplace_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return parts;
}

inline std::string joined(const Words& words, std::string_view separator) {
  std::string text;
  for (const std::string& word : words) text.append(&word == words.data() ? "" : separator).append(word);
  return text;
}

inline std::string replaced(std::string text, std::string_view old_part, std::string_view new_part) {
  for (std::size_t at = text.find(old_part); at != std::string::npos; at = text.find(old_part, at + new_part.size())) {
    text.replace(at, old_part.size(), new_part);
  }
  return text;
}

/// Adds `more` to a log, as whole lines.
inline void append_lines(std::string& log, std::string_view more) {
  if (!trimmed(more).empty()) log.append(trimmed(more)).append("\n");
}

/// The number that `text` starts with, up to six digits of it; 0 if there is none.
constexpr unsigned leading_number(std::string_view text) {
  unsigned number = 0;
  for (const char character : text.substr(0, 6)) {
    if (!is_digit(character)) break;
    number = (number * 10) + static_cast<unsigned>(character - '0');
  }
  return number;
}

/// For a C interface. They point into `words`.
inline std::vector<const char*> pointers_to(const Words& words) {
  std::vector<const char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(word.c_str());
  return pointers;
}

}  // namespace gpux::detail::compile
