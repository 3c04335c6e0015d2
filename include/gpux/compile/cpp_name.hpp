// C++ names of kernels and variables: from their mangled form, and in one spelling that can be compared.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/compile/text.hpp>
#include <gpux/core/demangled.hpp>

namespace gpux::detail::compile {

/// Without the result type, and without what nvcc adds to make a private name unique.
inline std::string cpp_name_of(const std::string& name) {
  std::string_view symbol = name;
  // Relocatable code has "__nv_static_LENGTH__MODULE_" before such a name.
  if (constexpr std::string_view prefix = "__nv_static_"; symbol.starts_with(prefix)) {
    const std::size_t module = symbol.find('_', prefix.size()) + 1;
    symbol.remove_prefix(std::min(symbol.size(), module + leading_number(symbol.substr(prefix.size())) + 1));
  }
  // gpux's linker tells private names apart by "$2".
  const std::size_t last = symbol.find_last_not_of("0123456789");
  if (symbol.starts_with("_Z") && symbol[last] == '$' && last + 1 < symbol.size()) symbol = symbol.substr(0, last);
  const std::string plain = demangled(symbol.empty() ? name : std::string(symbol));
  std::string_view text = plain;
  if (text.starts_with("void ")) text.remove_prefix(5);
  if (text.starts_with("_INTERNAL_") && contains(text, "::")) text.remove_prefix(text.find("::") + 2);
  return std::string(text);
}

/// Words and single signs. A number loses its suffix, and `unsigned int` its second word.
inline Words tokens_of(std::string_view text) {
  Words tokens;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    for (end = at + 1; is_word_part(text[at]) && end < text.size() && is_word_part(text[end]);) ++end;
    std::string_view token = text.substr(at, end - at);
    if (is_digit(token[0])) token = token.substr(0, token.find_last_not_of("uUlL") + 1);
    const std::string_view last = tokens.empty() ? std::string_view() : tokens.back();
    const bool is_implied = token == "int" && (last == "unsigned" || last == "long" || last == "short");
    if (!trimmed(token).empty() && !is_implied) tokens.emplace_back(token);
  }
  return tokens;
}

/// Turns `const T*` into `T const*`, which is how a demangler writes it.
inline void put_const_last(Words& tokens) {
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    if (tokens[at] != "const" || !contains("<(,", tokens[at - 1])) continue;
    int depth = 0;
    for (std::size_t next = at + 1; next < tokens.size(); ++next) {
      if (depth == 0 && contains("*&,>)", tokens[next])) break;
      depth += static_cast<int>(tokens[next] == "<") - static_cast<int>(tokens[next] == ">");
      std::swap(tokens[next - 1], tokens[next]);
    }
  }
}

/// Takes a closing group, such as "(int)" or "<float>", off the end of `text`.
inline std::string take_group(std::string& text, char opening, char closing) {
  if (!text.ends_with(closing)) return "";
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    depth += static_cast<int>(text[at] == closing) - static_cast<int>(text[at] == opening);
    if (depth > 0) continue;
    std::string group = text.substr(at);
    text.resize(at);
    return group;
  }
  return "";
}

/// "blas::scale<float>(float*)" in its three parts.
struct CppName {
  explicit CppName(std::string_view text) {
    Words tokens = tokens_of(replaced(std::string(text), "(anonymous namespace)::", ""));
    put_const_last(tokens);
    if (tokens.size() > 1 && (tokens[0] == "void" || tokens[0] == "&")) tokens.erase(tokens.begin());
    for (const std::string& token : tokens) {
      if (!path.empty() && is_word_part(path.back()) && is_word_part(token[0])) path += ' ';
      path += token;
    }
    parameters = take_group(path, '(', ')');
    arguments = take_group(path, '<', '>');
  }

  /// Without its namespaces.
  [[nodiscard]] std::string_view identifier() const { return std::string_view(path).substr(path.rfind(':') + 1); }

  std::string path;
  std::string arguments;
  std::string parameters;
};

}  // namespace gpux::detail::compile
