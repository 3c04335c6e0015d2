#include "pattern.hpp"

#include <algorithm>
#include <cctype>
#include <map>

namespace difftest {
namespace {

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::size_t count_alternatives(std::string_view group) {
  return static_cast<std::size_t>(std::ranges::count(group, '|')) + 1;
}

std::string_view alternative(std::string_view group, std::size_t which) {
  for (; which > 0; --which) group.remove_prefix(group.find('|') + 1);
  return group.substr(0, group.find('|'));
}

/// Calls `visit(text, group)` for each group and the text before it, and returns the text after the last.
template <class Visit>
std::string_view for_each_group(std::string_view pattern, Visit visit) {
  for (std::size_t open = 0; (open = pattern.find('(')) != std::string_view::npos;) {
    const std::size_t close = pattern.find(')');
    visit(pattern.substr(0, open), pattern.substr(open + 1, close - open - 1));
    pattern.remove_prefix(close + 1);
  }
  return pattern;
}

std::string substitute(const std::string& text, std::map<char, std::string> names) {
  if (names.contains('T')) {
    const std::string& type = names['T'];
    const unsigned bits = bits_of(domain_named(type));
    names['B'] = 'b' + std::to_string(bits);
    names['W'] = type.front() + std::to_string(2 * bits);
  }
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_name = names.contains(text[i]) && !is_word_character(text[i + 1]) &&
                         std::string_view(".<>%").find(text[i - 1]) != std::string_view::npos;
    is_name ? result += names[text[i]] : result += text[i];
  }
  return result;
}

}  // namespace

std::size_t count_expansions(std::string_view pattern) {
  std::size_t count = 1;
  for_each_group(pattern, [&](std::string_view, std::string_view group) { count *= count_alternatives(group); });
  return count;
}

std::string expand(std::string_view pattern, std::size_t which) {
  std::string text;
  std::map<char, std::string> names;
  const std::string_view rest = for_each_group(pattern, [&](std::string_view before, std::string_view group) {
    const bool is_named = group.size() > 1 && group[1] == ':';
    const std::string_view choice = alternative(group.substr(is_named ? 2 : 0), which % count_alternatives(group));
    which /= count_alternatives(group);
    if (is_named) names[group.front()] = choice;
    text.append(before).append(choice);
  });
  return substitute(text.append(rest), std::move(names));
}

Statement bind_operands(std::string_view expansion, const OperandChooser& source, const OperandChooser& result) {
  Statement statement;
  for (std::size_t mark = 0; (mark = expansion.find_first_of("<>")) != std::string_view::npos;) {
    const bool is_source = expansion[mark] == '<';
    statement.text += expansion.substr(0, mark);
    expansion.remove_prefix(mark + 1);
    const auto length =
        static_cast<std::size_t>(std::ranges::find_if_not(expansion, is_word_character) - expansion.begin());
    const Domain domain = domain_named(expansion.substr(0, length));
    expansion.remove_prefix(length);
    int count = 1;
    if (expansion.starts_with('*')) {
      count = expansion[1] - '0';
      expansion.remove_prefix(2);
    }
    for (int i = 0; i < count; ++i) {
      const Operand operand = (is_source ? source : result)(domain, statement);
      statement.text.append(i > 0 ? ", " : "").append(operand.text);
      (is_source ? statement.sources : statement.results).push_back(operand);
    }
  }
  statement.text += expansion;
  return statement;
}

}  // namespace difftest
