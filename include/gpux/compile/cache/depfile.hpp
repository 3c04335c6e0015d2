// Reads the list of files that a compiler writes for Make.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpux::detail::cache {

/// The prerequisites of the first rule.
inline std::vector<std::string> read_depfile(std::string_view rule) {
  std::vector<std::string> files;
  std::string word;
  bool is_past_target = false;
  const auto end_word = [&] {
    if (is_past_target && !word.empty()) files.push_back(word);
    is_past_target = is_past_target || word.ends_with(':');
    word.clear();
  };
  while (!rule.empty() && (!is_past_target || rule[0] != '\n')) {
    const bool is_escape = rule.starts_with("\\ ") || rule.starts_with("\\#") || rule.starts_with("$$");
    const bool continues = rule.starts_with("\\\n");
    if (continues || rule[0] == ' ' || rule[0] == '\t' || rule[0] == '\n') {
      end_word();
    } else {
      word += rule[is_escape ? 1 : 0];
    }
    rule.remove_prefix(is_escape || continues ? 2 : 1);
  }
  end_word();
  return files;
}

}  // namespace gpux::detail::cache
