// Splits PTX text into tokens.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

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
  /// The text ends at its first NUL, which spares every loop a second test.
  explicit Lexer(const char* text) : next_(text) {}

  void read(Token& token) {
    const char* start = skip_blanks(next_);
    const std::uint8_t traits = traits_of(*start);
    if ((traits & opens_name) != 0) {
      token.kind = Kind::name;
      next_ = end_of_name(start + 1);
    } else if ((traits & stands_alone) != 0) {
      token.kind = Kind::punctuation;
      next_ = start + 1;
    } else if (*start == '%' && continues_name(start[1])) {
      token.kind = Kind::name;
      next_ = end_of_name(start + 2);
    } else {
      start = skip_comments(start);
      token.kind = scan(start);
    }
    token.text = {start, next_};
    token.line = line_;
  }

 private:
  using Kind = Token::Kind;

  // Only the commonest tokens are told by their first character. `W` may open `WARP_SZ`.
  static constexpr std::uint8_t blank = 1, in_name = 2, opens_name = 4, stands_alone = 8;

  static constexpr auto character_traits = [] {
    std::array<std::uint8_t, 256> traits{};
    const auto mark = [&](std::string_view characters, std::uint8_t trait) {
      for (const char c : characters) traits[static_cast<unsigned char>(c)] = trait;
    };
    mark(" \t\n\v\f\r", blank);
    mark("0123456789W", in_name);
    mark("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVXYZ_$", in_name | opens_name);
    mark(",;:()[]{}@+-*^~?", stands_alone);
    return traits;
  }();

  static std::uint8_t traits_of(char c) { return character_traits[static_cast<unsigned char>(c)]; }
  static bool continues_name(char c) { return (traits_of(c) & in_name) != 0; }

  static const char* end_of_name(const char* at) {
    while (continues_name(*at)) ++at;
    return at;
  }

  static const char* end_of_digits(const char* at) {
    while (is_digit(*at)) ++at;
    return at;
  }

  /// Passes `12`, `1.5`, `.5` or `1e-3`.
  static const char* end_of_decimal(const char* at) {
    at = end_of_digits(at);
    if (*at == '.') at = end_of_digits(at + 1);
    if (*at != 'e' && *at != 'E') return at;
    const char* const exponent = at + (at[1] == '+' || at[1] == '-' ? 2 : 1);
    return is_digit(*exponent) ? end_of_digits(exponent) : at;
  }

  /// The C preprocessor leaves `# 12 "file"` and `#line 12` behind.
  static bool is_line_marker(const char* at) {
    return *at == '#' && ((at[1] == ' ' && is_digit(at[2])) || std::strncmp(at, "#line", 5) == 0);
  }

  /// Null if the comment never ends.
  static const char* end_of_block_comment(const char* at) {
    for (at += 2; *at != '\0'; ++at) {
      if (*at == '*' && at[1] == '/') return at + 2;
    }
    return nullptr;
  }

  const char* skip_blanks(const char* at) {
    for (; traits_of(*at) == blank; ++at) {
      if (*at == '\n') ++line_;
    }
    return at;
  }

  const char* skip_comments(const char* at) {
    for (;; at = skip_blanks(at)) {
      if ((*at == '/' && at[1] == '/') || is_line_marker(at)) {
        at += std::strcspn(at, "\n");
        continue;
      }
      const char* const end = *at == '/' && at[1] == '*' ? end_of_block_comment(at) : nullptr;
      if (!end) return at;
      line_ += static_cast<std::uint32_t>(std::count(at, end, '\n'));
      at = end;
    }
  }

  /// Passes the token at `start`, whatever it is.
  Kind scan(const char* start) {
    const char c = *start;
    next_ = start;
    if (c == '\0') return Kind::end;
    // `.5` is a number, and `.2d` a word.
    if (is_digit(c) || (c == '.' && is_digit(start[1]) && !continues_name(*end_of_decimal(start)))) {
      next_ = end_of_name(end_of_decimal(start));
      return Kind::number;
    }
    if (c == '.' && continues_name(start[1])) {
      next_ = end_of_name(start + 1);
      while (*next_ == ':' && next_[1] == ':') next_ = end_of_name(next_ + 2);
      return Kind::word;
    }
    if (continues_name(c) || (c == '%' && continues_name(start[1]))) {
      next_ = end_of_name(start + 1);
      return std::string_view(start, next_) == warp_size_name ? Kind::number : Kind::name;
    }
    return c == '"' ? scan_string() : scan_punctuation();
  }

  Kind scan_string() {
    for (++next_; *next_ != '\0' && *next_ != '\n'; ++next_) {
      if (*next_ == '"') {
        ++next_;
        return Kind::string;
      }
      if (*next_ == '\\' && (next_[1] == '"' || next_[1] == '\\')) ++next_;
    }
    return Kind::invalid;
  }

  Kind scan_punctuation() {
    const char first = *next_++;
    if (first == '/' && *next_ == '*') {
      next_ += std::strlen(next_);
      return Kind::invalid;
    }
    const auto is_among = [&](std::string_view signs) { return signs.find(first) != std::string_view::npos; };
    if ((*next_ == first && is_among("<>&|")) || (*next_ == '=' && is_among("<>=!"))) ++next_;
    return traits_of(first) == stands_alone || is_among("<>&|=!/%") ? Kind::punctuation : Kind::invalid;
  }

  const char* next_;
  std::uint32_t line_ = 1;
};

}  // namespace gpux::detail::ptx
