// Every definition that a macro has anywhere, and so every header that `#include MACRO` or `__has_include` may name.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/compile/cache/directives.hpp>
#include <gpux/compile/text.hpp>
#include <gpux/core/trimmed.hpp>

namespace gpux::detail::cache {

/// `"name"` or `<name>` from the start of `text`, with its delimiters; empty if there is none.
inline std::string_view header_name(std::string_view text) {
  if (!text.starts_with('"') && !text.starts_with('<')) return {};
  return text.substr(0, text.find(text[0] == '<' ? '>' : '"', 1) + 1);
}

/// Where `word` stands in `text` as a whole word, at `from` or later.
inline std::size_t find_word(std::string_view text, std::string_view word, std::size_t from = 0) {
  for (std::size_t at = text.find(word, from); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if ((at == 0 || !compile::is_word_part(text[at - 1])) && first_word(text.substr(at)) == word) return at;
  }
  return std::string_view::npos;
}

class Macros {
 public:
  using Texts = std::set<std::string, std::less<>>;

  /// `text` is what follows `#define`.
  void define(std::string_view text) {
    const std::string_view name = first_word(text);
    text.remove_prefix(name.size());
    const std::string_view parameters = text.substr(0, text.starts_with('(') ? text.find(')') + 1 : 0);
    definitions_.emplace(name,
                         Definition{std::string(parameters), std::string(trimmed(text.substr(parameters.size())))});
  }

  /// The header names that the operand of an #include may come to; none known if it needs more than plain macros.
  [[nodiscard]] std::optional<Texts> headers(std::string_view operand) const {
    operand = trimmed(operand);
    if (const std::string_view name = header_name(operand); !name.empty()) return Texts{std::string(name)};
    // A macro that nothing defines is in a branch that is not taken, or the compiler would have refused it.
    if (first_word(operand) == operand && !definitions_.contains(operand)) return Texts{};
    Expansion expansion;
    const std::optional<Texts> texts = expand(operand, expansion);
    if (!texts) return std::nullopt;
    Texts names;
    for (const std::string& text : *texts) {
      if (const std::string_view name = header_name(trimmed(text)); !name.empty()) names.emplace(name);
    }
    return names;
  }

  /// Finds the macros that pass a parameter on to `__has_include`, and gives the other operands in definitions.
  Texts find_probes() {
    Texts operands;
    for (std::size_t known = 0; known != probes_.size();) {
      known = probes_.size();
      for (const auto& [name, definition] : definitions_) {
        if (probes_.contains(definition.body)) probes_.insert(name);
        for (const std::string& operand : probed_in(definition.body)) {
          if (is_parameter(operand, definition)) {
            probes_.insert(name);
          } else {
            operands.insert(uses_parameter(operand, definition) ? "(" : operand);  // "(" comes to no known name.
          }
        }
      }
    }
    return operands;
  }

  /// The operands in `text` of `__has_include`, and of the macros that `find_probes` found to stand for it.
  [[nodiscard]] Texts probed_in(std::string_view text) const {
    Texts operands;
    for (const std::string& probe : probes_) {
      for (std::size_t at = find_word(text, probe); at != std::string_view::npos; at = find_word(text, probe, at + 1)) {
        std::string_view rest = trimmed(text.substr(at + probe.size()));
        if (!rest.starts_with('(')) continue;
        rest = trimmed(rest.substr(1));
        operands.emplace(header_name(rest).empty() ? trimmed(rest.substr(0, rest.find(')'))) : header_name(rest));
      }
    }
    return operands;
  }

 private:
  struct Definition {
    std::string parameters;  ///< With their parentheses.
    std::string body;
  };

  struct Expansion {
    std::vector<std::string_view> open;  ///< A macro is not expanded inside itself.
    std::size_t steps = 0;
  };

  static constexpr std::size_t most_steps = 1024;
  static constexpr std::size_t most_texts = 1024;

  static bool is_parameter(std::string_view word, const Definition& definition) {
    if (word == "__VA_ARGS__") return true;
    return !word.empty() && find_word(definition.parameters, word) != std::string_view::npos;
  }

  static bool uses_parameter(std::string_view operand, const Definition& definition) {
    if (operand.starts_with('"')) return false;
    for (; !operand.empty(); operand.remove_prefix(std::max<std::size_t>(1, first_word(operand).size()))) {
      if (is_parameter(first_word(operand), definition)) return true;
    }
    return false;
  }

  std::optional<Texts> expand(std::string_view text, Expansion& expansion) const {
    if (text.starts_with('"')) return Texts{std::string(text)};
    if (text.find_first_of("(#,") != std::string_view::npos) return std::nullopt;
    Texts texts{""};
    while (!text.empty()) {
      const std::string_view token = text.substr(0, std::max<std::size_t>(1, first_word(text).size()));
      text.remove_prefix(token.size());
      const std::optional<Texts> meanings = expand_token(token, expansion);
      if (!meanings || texts.size() * meanings->size() > most_texts) return std::nullopt;
      Texts longer;
      for (const std::string& before : texts) {
        for (const std::string& meaning : *meanings) longer.insert(before + meaning);
      }
      texts = std::move(longer);
    }
    return texts;
  }

  /// It may stand for itself too, since no definition need be in force.
  std::optional<Texts> expand_token(std::string_view token, Expansion& expansion) const {
    Texts meanings{std::string(token)};
    if (std::ranges::find(expansion.open, token) != expansion.open.end()) return meanings;
    const auto [first, last] = definitions_.equal_range(token);
    const bool may_be_predefined = first == last && token.starts_with("__") && token.ends_with("__");
    if (may_be_predefined || ++expansion.steps > most_steps) return std::nullopt;
    expansion.open.push_back(token);
    for (auto definition = first; definition != last; ++definition) {
      if (!definition->second.parameters.empty()) continue;  // `expand` lets no call through.
      std::optional<Texts> texts = expand(definition->second.body, expansion);
      if (!texts) return std::nullopt;
      meanings.merge(*texts);
    }
    expansion.open.pop_back();
    return meanings;
  }

  std::multimap<std::string, Definition, std::less<>> definitions_;
  Texts probes_{"__has_include", "__has_include_next"};
};

}  // namespace gpux::detail::cache
