// What the names in a module mean, through nested braces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <gpux/ptx/syntax/declaration.hpp>
#include <gpux/ptx/syntax/lexer.hpp>
#include <gpux/ptx/syntax/literal.hpp>

namespace gpux::detail::ptx {

struct Symbol {
  enum class Kind : std::uint8_t { reg, local_variable, module_variable, function, opaque, prototype, branch_targets };
  static constexpr std::uint32_t unused = UINT32_MAX;

  Kind kind = Kind::reg;
  Specifiers specifiers{};
  std::uint32_t index = unused;          ///< Into the list of things of its kind, once it has been mentioned.
  std::optional<std::uint32_t> count{};  ///< Of a family such as `%r<100>`.
};

/// Splits `%r12` into `%r` and 12.
inline std::pair<std::string_view, std::optional<std::uint64_t>> split_number(std::string_view name) {
  std::size_t length = name.size();
  while (length > 0 && is_digit(name[length - 1])) --length;
  return {name.substr(0, length), parse_digits(name.substr(length))};
}

/// Labels are not here, since they may be used before they are declared.
class Scopes {
 public:
  /// A symbol, or one member of a family.
  struct Match {
    const Symbol* symbol = nullptr;
    std::uint32_t* index = nullptr;
  };

  [[nodiscard]] std::size_t depth() const { return starts_.size(); }

  void open() { starts_.push_back(entries_.size()); }

  void close() {
    for (; entries_.size() > starts_.back(); entries_.pop_back()) {
      const Entry& entry = entries_.back();
      Table& table = table_for(entry.symbol);
      if (entry.hidden) {
        table[entry.name] = entry.hidden;
      } else {
        table.erase(entry.name);
      }
    }
    starts_.pop_back();
  }

  /// False if the innermost scope has the name already.
  bool declare(std::string_view name, const Symbol& symbol) {
    const Entry* const rival = symbol.count ? innermost(families_, name) : find_entry(name).first;
    if (rival && rival->depth == depth()) return false;
    Entry*& visible = table_for(symbol)[name];
    visible = &entries_.emplace_back(Entry{.name = name, .symbol = symbol, .depth = depth(), .hidden = visible});
    return true;
  }

  Match find(std::string_view name) {
    const auto [entry, number] = find_entry(name);
    if (!entry) return {};
    if (!entry->symbol.count) return {&entry->symbol, &entry->symbol.index};
    return {&entry->symbol, &entry->members.try_emplace(number, Symbol::unused).first->second};
  }

 private:
  struct Entry {
    std::string_view name;
    Symbol symbol;
    std::size_t depth;
    Entry* hidden;  ///< Has the same name, in an outer scope.
    std::unordered_map<std::uint32_t, std::uint32_t> members{};
  };
  using Table = std::unordered_map<std::string_view, Entry*>;

  Table& table_for(const Symbol& symbol) { return symbol.count ? families_ : singles_; }

  static Entry* innermost(const Table& table, std::string_view name) {
    const auto found = table.find(name);
    return found == table.end() ? nullptr : found->second;
  }

  [[nodiscard]] std::pair<Entry*, std::uint32_t> find_entry(std::string_view name) const {
    Entry* const single = innermost(singles_, name);
    const auto [stem, number] = split_number(name);
    if (!number) return {single, 0};
    Entry* family = innermost(families_, stem);
    while (family && *number >= family->symbol.count) family = family->hidden;
    if (!family || (single && single->depth >= family->depth)) return {single, 0};
    return {family, static_cast<std::uint32_t>(*number)};
  }

  std::deque<Entry> entries_;
  std::vector<std::size_t> starts_;
  Table singles_;
  Table families_;
};

}  // namespace gpux::detail::ptx
