// What the names in a module mean, through nested braces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>
#include <vector>

#include <gpux/ptx/parser/flat_map.hpp>
#include <gpux/ptx/syntax/declaration.hpp>
#include <gpux/ptx/syntax/lexer.hpp>

namespace gpux::detail::ptx {

struct Symbol {
  enum class Kind : std::uint8_t { reg, local_variable, module_variable, function, opaque, prototype, branch_targets };
  static constexpr std::uint32_t unused = UINT32_MAX;

  Kind kind = Kind::reg;
  Specifiers specifiers{};
  std::uint32_t index = unused;          ///< Into the list of things of its kind, once it has been mentioned.
  std::optional<std::uint32_t> count{};  ///< Of a family such as `%r<100>`.
};

/// `%r12` as `%r` and 12.
struct NumberedName {
  static constexpr std::uint32_t no_number = UINT32_MAX;

  std::string_view stem;
  std::uint32_t number = no_number;

  explicit NumberedName(std::string_view name) : stem(name) {
    constexpr std::size_t most_digits = 9;
    std::uint32_t value = 0;
    for (std::uint32_t weight = 1; !stem.empty() && is_digit(stem.back()); stem.remove_suffix(1), weight *= 10) {
      value += weight * static_cast<std::uint32_t>(stem.back() - '0');
    }
    if (stem.size() < name.size() && name.size() - stem.size() <= most_digits) number = value;
  }
};

/// Labels are not here, since they may be used before they are declared.
class Scopes {
 public:
  /// A symbol, or one member of a family.
  struct Match {
    const Symbol* symbol = nullptr;
    std::uint32_t* index = nullptr;  ///< Valid until the next `find`.
  };

  /// Families with `budget` members in all get arrays. Any beyond that pay for each member as it is mentioned.
  explicit Scopes(std::size_t budget) : budget_(budget) {}

  [[nodiscard]] std::size_t depth() const { return starts_.size(); }

  void open() { starts_.push_back(entries_.size()); }

  void close() {
    for (; entries_.size() > starts_.back(); entries_.pop_back()) {
      const Entry& entry = entries_.back();
      table_for(entry.symbol).find_or_add(entry.name) = entry.hidden;
    }
    starts_.pop_back();
  }

  /// False if the innermost scope has the name already.
  bool declare(std::string_view name, const Symbol& symbol) {
    const Entry* const rival = symbol.count ? innermost(families_, name) : find_entry(name, NumberedName(name));
    if (rival && rival->depth == depth()) return false;
    Entry*& visible = table_for(symbol).find_or_add(name);
    visible = &entries_.emplace_back(Entry{.name = name, .symbol = symbol, .depth = depth(), .hidden = visible});
    if (symbol.count && *symbol.count <= budget_) {
      budget_ -= *symbol.count;
      visible->members.assign(*symbol.count, Symbol::unused);
    }
    return true;
  }

  [[gnu::flatten]] Match find(std::string_view name) {
    const NumberedName parts(name);
    Entry* const entry = find_entry(name, parts);
    if (!entry) return {};
    if (!entry->symbol.count) return {&entry->symbol, &entry->symbol.index};
    if (!entry->members.empty()) return {&entry->symbol, &entry->members[parts.number]};
    return {&entry->symbol, &entry->scattered_members.find_or_add(parts.number, Symbol::unused)};
  }

 private:
  struct Entry {
    std::string_view name;
    Symbol symbol;
    std::size_t depth;
    Entry* hidden;  ///< Has the same name, in an outer scope.
    std::vector<std::uint32_t> members{};
    FlatMap<std::uint32_t, std::uint32_t> scattered_members{};
  };
  using Table = FlatMap<std::string_view, Entry*>;

  Table& table_for(const Symbol& symbol) { return symbol.count ? families_ : singles_; }

  static Entry* innermost(const Table& table, std::string_view name) {
    Entry* const* const found = table.find(name);
    return found ? *found : nullptr;
  }

  [[nodiscard]] Entry* find_entry(std::string_view name, const NumberedName& parts) const {
    Entry* family = innermost(families_, parts.stem);
    while (family && parts.number >= *family->symbol.count) family = family->hidden;
    if (family && family->depth == depth()) return family;
    Entry* const single = innermost(singles_, name);
    return !family || (single && single->depth > family->depth) ? single : family;
  }

  std::size_t budget_;
  std::deque<Entry> entries_;
  std::vector<std::size_t> starts_;
  Table singles_;
  Table families_;
};

}  // namespace gpux::detail::ptx
