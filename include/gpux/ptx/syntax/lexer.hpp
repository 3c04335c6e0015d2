// Splits PTX text into tokens.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace gpux::detail::ptx {

struct Token {
  enum class Kind : std::uint8_t {
    end,
    name,    ///< `add`, `%r1`, `$L__BB0_1`, `_`
    word,    ///< Opens with a dot: `.reg`, `.f32`, `.shared::cta`, `.x`
    number,  ///< `WARP_SZ` too.
    string,  ///< With its quotes.
    punctuation,
    invalid,  ///< A stray byte, or a comment or string that does not end.
  };

  std::string_view text{};  ///< A view of the lexer's text, so it also says where the token is.
  std::uint32_t line = 0;
  Kind kind = Kind::end;
};

inline constexpr std::string_view warp_size_name = "WARP_SZ";

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Never fails: what is no token comes back as `Token::Kind::invalid`. Cheap to copy, for looking ahead.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  [[nodiscard]] std::string_view text() const { return text_; }

  Token next() {
    skip_blanks_and_comments();
    const std::size_t start = position_;
    const Token::Kind kind = scan();
    return {.text = {text_.data() + start, position_ - start}, .line = line_, .kind = kind};
  }

 private:
  using Kind = Token::Kind;

  static bool continues_name(char c) {
    static constexpr auto table = [] {
      std::array<bool, 256> allowed{};
      for (const char letter : std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$")) {
        allowed[static_cast<unsigned char>(letter)] = true;
      }
      return allowed;
    }();
    return table[static_cast<unsigned char>(c)];
  }

  [[nodiscard]] char at(std::size_t position) const { return position < text_.size() ? text_[position] : '\0'; }
  [[nodiscard]] char ahead(std::size_t distance = 0) const { return at(position_ + distance); }

  [[nodiscard]] std::size_t end_of_name(std::size_t position) const {
    while (continues_name(at(position))) ++position;
    return position;
  }

  [[nodiscard]] std::size_t end_of_digits(std::size_t position) const {
    while (is_digit(at(position))) ++position;
    return position;
  }

  /// Passes `12`, `1.5`, `.5` or `1e-3`.
  [[nodiscard]] std::size_t end_of_decimal(std::size_t position) const {
    position = end_of_digits(position);
    if (at(position) == '.') position = end_of_digits(position + 1);
    if (at(position) != 'e' && at(position) != 'E') return position;
    const std::size_t exponent = position + (at(position + 1) == '+' || at(position + 1) == '-' ? 2 : 1);
    return is_digit(at(exponent)) ? end_of_digits(exponent) : position;
  }

  /// The C preprocessor leaves `# 12 "file"` and `#line 12` behind.
  [[nodiscard]] bool at_line_marker() const {
    return (ahead(1) == ' ' && is_digit(ahead(2))) || text_.substr(position_).starts_with("#line");
  }

  void skip_blanks_and_comments() {
    for (;;) {
      const char c = ahead();
      if (c == ' ' || (c >= '\t' && c <= '\r')) {
        line_ += c == '\n' ? 1U : 0U;
        ++position_;
      } else if ((c == '/' && ahead(1) == '/') || (c == '#' && at_line_marker())) {
        position_ = std::min(text_.find('\n', position_), text_.size());
      } else if (c != '/' || ahead(1) != '*' || !skip_block_comment()) {
        return;
      }
    }
  }

  bool skip_block_comment() {
    const std::size_t close = text_.find("*/", position_ + 2);
    if (close == std::string_view::npos) return false;
    for (; position_ < close + 2; ++position_) line_ += text_[position_] == '\n' ? 1U : 0U;
    return true;
  }

  Kind scan() {
    if (position_ == text_.size()) return Kind::end;
    const char c = ahead();
    // `.5` is a number, and `.2d` a word.
    if (is_digit(c) || (c == '.' && is_digit(ahead(1)) && !continues_name(at(end_of_decimal(position_))))) {
      position_ = end_of_name(end_of_decimal(position_));
      return Kind::number;
    }
    if (continues_name(c) || (c == '%' && continues_name(ahead(1)))) {
      const std::size_t start = std::exchange(position_, end_of_name(position_ + 1));
      return text_.substr(start, position_ - start) == warp_size_name ? Kind::number : Kind::name;
    }
    if (c == '.' && continues_name(ahead(1))) {
      position_ = end_of_name(position_ + 1);
      while (ahead() == ':' && ahead(1) == ':') position_ = end_of_name(position_ + 2);
      return Kind::word;
    }
    return c == '"' ? scan_string() : scan_punctuation();
  }

  Kind scan_string() {
    for (++position_; position_ < text_.size() && ahead() != '\n'; ++position_) {
      if (ahead() == '"') {
        ++position_;
        return Kind::string;
      }
      if (ahead() == '\\' && (ahead(1) == '"' || ahead(1) == '\\')) ++position_;
    }
    return Kind::invalid;
  }

  Kind scan_punctuation() {
    const char c = text_[position_++];
    // clang-format off
    switch (c) {
      case ',': case ';': case ':': case '(': case ')': case '[': case ']': case '{': case '}':
      case '@': case '+': case '-': case '*': case '%': case '^': case '~': case '?':
        return Kind::punctuation;
      case '<': case '>':
        if (ahead() == c || ahead() == '=') ++position_;
        return Kind::punctuation;
      case '&': case '|':
        if (ahead() == c) ++position_;
        return Kind::punctuation;
      case '=': case '!':
        if (ahead() == '=') ++position_;
        return Kind::punctuation;
      case '/':
        if (ahead() != '*') return Kind::punctuation;
        position_ = text_.size();
        return Kind::invalid;
      default:
        return Kind::invalid;
    }
    // clang-format on
  }

  std::string_view text_;
  std::size_t position_ = 0;
  std::uint32_t line_ = 1;
};

}  // namespace gpux::detail::ptx
