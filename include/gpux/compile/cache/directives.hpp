// Picks the preprocessor's directives out of C++ text, in every branch of every #if.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/compile/text.hpp>
#include <gpux/ptx/text.hpp>

namespace gpux::detail::cache {

struct Directive {
  std::string name;  ///< Such as "include".
  std::string rest;  ///< On one line, with a space for each comment.
};

inline constexpr std::string_view blanks = " \t\v\f";

/// The identifier or number that `text` starts with.
inline std::string_view first_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, compile::is_word_part)};
}

/// Removes each backslash that ends a line, and that line's end.
inline std::string join_lines(std::string_view text) {
  std::string joined;
  joined.reserve(text.size());
  for (std::size_t at = text.find('\\'); at != std::string_view::npos; at = text.find('\\')) {
    const std::size_t next = text.find_first_not_of(blanks, at + 1);
    const bool ends_line = next != std::string_view::npos && text[next] == '\n';
    joined += text.substr(0, ends_line ? at : at + 1);
    text.remove_prefix((ends_line ? next : at) + 1);
  }
  return joined += text;
}

/// Leans on the C library's searches, which are fast in a build without optimisation too.
class DirectiveReader {
 public:
  explicit DirectiveReader(std::string text) : text_(join_lines(ptx::decode(std::move(text)))), at_(text_.c_str()) {}

  std::vector<Directive> read() && {
    std::vector<Directive> found;
    while (*at_ != '\0') {
      skip_blanks();
      if (*at_ == '#' || (at_[0] == '%' && at_[1] == ':')) {
        found.push_back(read_directive());
      } else {
        pass_line(nullptr);
      }
      if (*at_ == '\n') ++at_;
    }
    return found;
  }

 private:
  Directive read_directive() {
    at_ += *at_ == '#' ? 1 : 2;
    skip_blanks();
    Directive directive;
    while (compile::is_word_part(*at_)) directive.name += *at_++;
    skip_blanks();
    // No comment starts inside <a//b.h>.
    const char* const start = at_;
    if (*at_ == '<') at_ += std::strcspn(at_, ">\n");
    directive.rest.assign(start, at_);
    pass_line(&directive.rest);
    return directive;
  }

  void skip_blanks() {
    do {
      at_ += std::strspn(at_, " \t\v\f");
    } while (skip_comment());
  }

  bool skip_comment() {
    if (at_[0] != '/' || (at_[1] != '/' && at_[1] != '*')) return false;
    if (at_[1] == '/') {
      at_ += std::strcspn(at_, "\n");
    } else {
      at_ += 2;
      skip_past("*/");
    }
    return true;
  }

  void skip_past(std::string_view end) {
    const std::size_t found = std::string_view(text_).find(end, static_cast<std::size_t>(at_ - text_.c_str()));
    at_ = text_.c_str() + (found == std::string_view::npos ? text_.size() : found + end.size());
  }

  void pass_line(std::string* kept) {
    while (*at_ != '\0' && *at_ != '\n') {
      const char* const start = at_;
      if (skip_comment()) {
        if (kept != nullptr) *kept += ' ';
        continue;
      }
      if (*at_ == '"' || *at_ == '\'') {
        skip_literal();
      } else {
        at_ += 1 + std::strcspn(at_ + 1, "\n\"'/");
      }
      if (kept != nullptr) kept->append(start, at_);
    }
  }

  /// One that is not closed ends with its line, like the apostrophe in `#error don't`.
  void skip_literal() {
    const char* word = at_;
    while (word != text_.c_str() && compile::is_word_part(word[-1])) --word;
    const std::string_view prefix(word, at_);
    const char quote = *at_++;
    const bool follows_separator = word == after_separator_;
    if (quote == '\'' && !prefix.empty() && (compile::is_digit(prefix[0]) || follows_separator)) {  // 0xFF'FF'FF
      after_separator_ = at_;
      return;
    }
    if (quote == '"' && (prefix == "R" || prefix == "u8R" || prefix == "uR" || prefix == "UR" || prefix == "LR")) {
      const std::string delimiter(at_, std::strcspn(at_, "() \n"));
      if (at_[delimiter.size()] == '(') {
        skip_past(')' + delimiter + '"');
        return;
      }
    }
    while (*at_ != '\0' && *at_ != '\n' && *at_ != quote) at_ += at_[0] == '\\' && at_[1] > '\n' ? 2 : 1;
    if (*at_ == quote) ++at_;
  }

  std::string text_;
  const char* at_;
  const char* after_separator_ = nullptr;
};

inline std::vector<Directive> read_directives(std::string text) { return DirectiveReader(std::move(text)).read(); }

}  // namespace gpux::detail::cache
