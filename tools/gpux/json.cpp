#include "json.hpp"

#include <vector>

#include <boost/nowide/utf/utf.hpp>

namespace gpux::command {
namespace {

namespace utf = boost::nowide::utf;

std::string enclose(char open, std::span<const std::string> items, char close) {
  std::string json(1, open);
  for (const std::string& item : items) json.append(json.size() > 1 ? ", " : "").append(item);
  return json + close;
}

}  // namespace

std::string json_string(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string json = "\"";
  while (!text.empty()) {
    const auto* next = text.begin();
    const utf::code_point letter = utf::utf_traits<char>::decode(next, text.end());
    if (!utf::is_valid_codepoint(letter)) {
      json += "\\ufffd";
      next = text.begin() + 1;
    } else if (letter < ' ') {
      json.append("\\u00").append({digits[letter >> 4], digits[letter & 15]});
    } else {
      json.append(letter == '"' || letter == '\\' ? "\\" : "").append(text.begin(), next);
    }
    text = {next, text.end()};
  }
  return json + '"';
}

std::string json_array(std::span<const std::string> items) { return enclose('[', items, ']'); }

std::string json_object(std::initializer_list<std::pair<std::string_view, std::string>> members) {
  std::vector<std::string> items;
  for (const auto& [name, value] : members) items.push_back(json_string(name) + ": " + value);
  return enclose('{', items, '}');
}

}  // namespace gpux::command
