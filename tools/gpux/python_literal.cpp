#include "python_literal.hpp"

#include <cstddef>
#include <utility>

namespace gpux::command {
namespace {

using Kind = PythonLiteral::Kind;

class Reader {
 public:
  explicit Reader(std::string_view text) : rest_(text) {}

  std::optional<PythonLiteral> whole() {
    std::optional<PythonLiteral> result = literal(0);
    skip_blanks();
    return rest_.empty() ? result : std::nullopt;
  }

 private:
  static constexpr int deepest = 64;

  std::optional<PythonLiteral> literal(int depth) {
    if (depth > deepest) return std::nullopt;
    if (accept('{')) return collection(Kind::dictionary, '}', depth);
    if (accept('(')) return collection(Kind::sequence, ')', depth);
    if (accept('[')) return collection(Kind::sequence, ']', depth);
    if (accept('\'')) return string('\'');
    if (accept('"')) return string('"');
    const std::string_view word = take(rest_.find_first_of(" \t\r\n,:)]}"));
    if (word.empty()) return std::nullopt;
    return PythonLiteral{Kind::word, word};
  }

  std::optional<PythonLiteral> collection(Kind kind, char close, int depth) {
    PythonLiteral result{kind};
    const auto item = [&] {
      std::optional<PythonLiteral> next = literal(depth + 1);
      if (next) result.items.push_back(std::move(*next));
      return next.has_value();
    };
    while (!accept(close)) {
      if (!item() || (kind == Kind::dictionary && !(accept(':') && item()))) return std::nullopt;
      if (!accept(',') && !rest_.starts_with(close)) return std::nullopt;
    }
    return result;
  }

  std::optional<PythonLiteral> string(char quote) {
    std::size_t length = 0;
    while (length < rest_.size() && rest_[length] != quote) length += rest_[length] == '\\' ? 2U : 1U;
    const std::string_view text = take(length);
    if (!accept(quote)) return std::nullopt;
    return PythonLiteral{Kind::string, text};
  }

  bool accept(char wanted) {
    skip_blanks();
    const bool found = rest_.starts_with(wanted);
    if (found) take(1);
    return found;
  }

  void skip_blanks() { take(rest_.find_first_not_of(" \t\r\n")); }

  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
};

}  // namespace

const PythonLiteral* PythonLiteral::find(std::string_view key) const {
  if (kind != Kind::dictionary) return nullptr;
  for (std::size_t i = 0; i < items.size(); i += 2) {
    if (items[i].text == key) return &items[i + 1];
  }
  return nullptr;
}

std::optional<PythonLiteral> parse_python_literal(std::string_view text) { return Reader(text).whole(); }

}  // namespace gpux::command
