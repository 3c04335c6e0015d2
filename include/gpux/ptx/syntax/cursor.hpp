// A parser's place in the tokens, and the first mistake that it found.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/core/message.hpp>
#include <gpux/ptx/syntax/lexer.hpp>

namespace gpux::detail::ptx {

/// A piece of the user's text, cut short enough for a message.
[[gnu::cold]] inline std::string quote(std::string_view text) {
  constexpr std::size_t longest = 200;
  return concat("'", text.substr(0, longest), text.size() > longest ? "...'" : "'");
}

inline std::string describe(const Token& token) {
  if (token.kind == Token::Kind::end) return "the end of the text";
  if (token.kind != Token::Kind::invalid) return quote(token.text);
  if (token.text.starts_with("/*")) return "a comment that is never closed";
  if (token.text.starts_with('"')) return "a string that is not closed on its line";
  const auto byte = static_cast<unsigned char>(token.text.front());
  if (byte >= 0x80) return "a character outside ASCII";
  return byte < ' ' || byte == 0x7F ? "the control character " + std::to_string(byte) : quote(token.text);
}

struct Mistake {
  Token where;
  std::string cause;
};

/// After a mistake the text appears to have ended, so every loop of a parser stops, and only the caller that wants the
/// result has to ask whether it is valid.
class Cursor {
 public:
  explicit Cursor(const char* text) : lexer_(text) { lexer_.read(token_); }

  [[nodiscard]] const Token& peek() const { return token_; }
  [[nodiscard]] Token peek_second() const {
    Token second;
    Lexer(lexer_).read(second);
    return second;
  }
  [[nodiscard]] bool at(Token::Kind kind) const { return token_.kind == kind; }
  [[nodiscard]] bool at(std::string_view text) const { return token_.text == text; }
  [[nodiscard]] bool at(char sign) const { return token_.text.size() == 1 && token_.text.front() == sign; }
  [[nodiscard]] bool at_end() const { return at(Token::Kind::end); }

  void skip() {
    if (!at_end()) lexer_.read(token_);
  }

  Token take() {
    const Token taken = token_;
    skip();
    return taken;
  }

  template <class Expectation>
  bool accept(Expectation expectation) {
    if (!at(expectation)) return false;
    skip();
    return true;
  }

  void expect(char sign) {
    if (!accept(sign)) fail_expecting(quote({&sign, 1}));
  }

  Token expect(Token::Kind kind, std::string_view description) {
    if (!at(kind)) fail_expecting(description);
    return take();
  }

  [[gnu::cold]] void fail(const Token& where, std::string cause) {
    if (failed()) return;
    mistake_ = Mistake{.where = where, .cause = std::move(cause)};
    token_ = {};
  }

  [[gnu::cold]] void fail_expecting(std::string_view description) {
    fail(token_, concat("expected ", description, ", found ", describe(token_)));
  }

  [[nodiscard]] bool failed() const { return mistake_.has_value(); }
  [[nodiscard]] const std::optional<Mistake>& mistake() const { return mistake_; }

 private:
  Lexer lexer_;
  Token token_;
  std::optional<Mistake> mistake_;
};

}  // namespace gpux::detail::ptx
