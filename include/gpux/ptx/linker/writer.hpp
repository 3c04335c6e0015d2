// Writes linked modules as one, in an order that declares every name before its use.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/ptx/linker/symbols.hpp>
#include <gpux/ptx/origins.hpp>

namespace gpux::detail::ptx::linker {

class Writer {
 public:
  Writer(const std::deque<Input>& inputs, const std::deque<Symbol>& symbols) : inputs_(inputs) {
    for (const Symbol& symbol : symbols) {
      if (!symbol.is_dropped) (symbol.item->kind == Item::Kind::variable ? variables_ : functions_).push_back(&symbol);
    }
    // Labels in sections belong to no function, so all modules share their names.
    for (const Input& input : inputs) {
      for (const Passage& section : input.outline.strings) {
        for (const std::string_view label : section.references) {
          labels_.emplace(std::pair(&input, label), concat("$L__linked_string", labels_.size()));
        }
      }
    }
  }

  std::string write() && {
    const bool is_debug = write_preamble();
    write_each(&Outline::pragmas);
    for (const Symbol* function : functions_) {
      if (function->item->kind == Item::Kind::function || !function->users.empty()) declare_function(*function);
    }
    for (const Symbol* variable : variables_) define_after_its_uses(*variable);
    for (const bool aliases : {false, true}) {  // An alias comes after the function that it names.
      for (const Symbol* function : functions_) {
        if (function->item->is_definition && function->item->is_alias == aliases) define_function(*function);
      }
    }
    write_each(&Outline::files);
    write_each(&Outline::strings);
    // ptxas wants these beside the option debug, which must stay because it turns optimisation off.
    if (is_debug) text_ += ".section .debug_abbrev { }\n.section .debug_info { }\n";
    return std::move(text_);
  }

 private:
  /// Asks for the latest version and architecture, and all options. Says whether `debug` is one.
  bool write_preamble() {
    unsigned version = 0;
    std::string_view architecture;
    std::set<std::string_view> options;
    for (const Input& input : inputs_) {
      version = std::max(version, input.outline.version);
      for (const std::string_view word : input.outline.target) {
        if (!word.starts_with("sm_") && !word.starts_with("compute_")) {
          options.insert(word);
        } else if (architecture.empty() || demands(word) > demands(architecture)) {
          architecture = word;
        }
      }
    }
    text_ = concat(Origins::opening, ".version ", version / 10, '.', version % 10, "\n.target ", architecture);
    for (const std::string_view option : options) text_ += concat(", ", option);
    text_ += "\n.address_size 64\n";
    return options.contains("debug");
  }

  /// sm_100 asks for less than sm_100f, and that for less than sm_100a.
  static std::pair<std::uint64_t, std::size_t> demands(std::string_view architecture) {
    const std::size_t suffix = std::string_view("fa").find(architecture.back()) + 1;
    architecture.remove_prefix(architecture.find('_') + 1);
    if (suffix != 0) architecture.remove_suffix(1);
    return {parse_digits(architecture).value_or(0), suffix};
  }

  static std::string_view linkage_of(const Item& item) {
    if (!item.is_definition) return ".extern ";
    switch (item.linkage) {
      case Linkage::internal: return "";
      case Linkage::weak: return ".weak ";
      case Linkage::common: return ".common ";
      default: return ".visible ";
    }
  }

  void declare_function(const Symbol& symbol) {
    const Item& item = *symbol.item;
    const auto lines_before = std::count(item.head.begin(), item.name.text.begin(), '\n');
    begin(*symbol.input, item.name.line - static_cast<std::uint32_t>(lines_before), linkage_of(item));
    write(*symbol.input, {.text = item.head, .references = {item.name.text}});
    text_ += ";\n";
  }

  void define_function(const Symbol& symbol) {
    const Item& item = *symbol.item;
    begin(*symbol.input, item.passage.line, item.is_alias ? "" : linkage_of(item));
    write(*symbol.input, item.passage);
    text_ += '\n';
  }

  /// An initialiser can name only earlier variables. Keeps its own stack, as a chain of them may be long.
  void define_after_its_uses(const Symbol& first) {
    if (!is_written_.emplace(&first, false).second) return;
    for (std::vector<std::pair<const Symbol*, std::size_t>> path{{&first, 0}}; !path.empty();) {
      auto& [symbol, next] = path.back();
      if (next == symbol->uses.size()) {
        define_variable(*symbol);
        path.pop_back();
        continue;
      }
      const Symbol* const used = symbol->uses[next++];
      if (used->item->kind != Item::Kind::variable) continue;
      if (const auto [state, is_new] = is_written_.emplace(used, false); is_new) {
        path.emplace_back(used, 0);
      } else if (!state->second) {
        declare_variable(*used);
      }
    }
  }

  /// Only for variables that hold one another's addresses.
  void declare_variable(const Symbol& symbol) {
    const Item& item = *symbol.item;
    begin(*symbol.input, item.name.line, ".extern ");
    write_specifiers(symbol);
    const std::string_view declarator = item.passage.text.substr(0, item.passage.text.find('='));
    write(*symbol.input, {.text = declarator, .references = {item.name.text}});
    text_ += ";\n";
  }

  void define_variable(const Symbol& symbol) {
    begin(*symbol.input, symbol.item->name.line, linkage_of(*symbol.item));
    write_specifiers(symbol);
    write(*symbol.input, symbol.item->passage);
    text_ += ";\n";
  }

  /// On one line, and with the symbol's alignment.
  void write_specifiers(const Symbol& symbol) {
    const std::string head(symbol.item->head);
    for (Cursor cursor(head.c_str()); !cursor.at_end();) {
      if (cursor.accept(".align")) {
        cursor.skip();
        continue;
      }
      const std::string_view word = cursor.take().text;
      text_ += concat(word, ' ');
      if (space_named(word) && !symbol.item->variable.is_opaque) text_ += concat(".align ", symbol.alignment, ' ');
    }
    is_written_[&symbol] = true;
  }

  void write_each(std::vector<Passage> Outline::* passages) {
    for (const Input& input : inputs_) {
      for (const Passage& passage : input.outline.*passages) {
        begin(input, passage.line, "");
        write(input, passage);
        text_ += '\n';
      }
    }
  }

  void begin(const Input& input, std::uint32_t line, std::string_view linkage) {
    text_.append(Origins::comment(input.place(line))).append(linkage);
  }

  void write(const Input& input, const Passage& passage) {
    const char* copied = passage.text.begin();
    for (const std::string_view reference : passage.references) {
      text_.append(copied, reference.begin());
      write_reference(input, reference);
      copied = reference.end();
    }
    text_.append(copied, passage.text.end());
  }

  void write_reference(const Input& input, std::string_view reference) {
    if (is_digit(reference.front())) {
      const std::uint64_t number = parse_number(reference).value_or(Constant{}).bits;
      text_ += concat(files_.emplace(std::pair(&input, number), files_.size() + 1).first->second);
    } else if (const auto symbol = input.symbols.find(reference); symbol != input.symbols.end()) {
      text_ += symbol->second->name;
    } else if (const auto label = labels_.find({&input, reference}); label != labels_.end()) {
      text_ += label->second;
    } else {
      text_ += reference;
    }
  }

  const std::deque<Input>& inputs_;
  std::vector<const Symbol*> functions_;
  std::vector<const Symbol*> variables_;
  std::map<const Symbol*, bool> is_written_;  // Of variables; false while it waits for those that it uses.
  std::map<std::pair<const Input*, std::string_view>, std::string> labels_;
  std::map<std::pair<const Input*, std::uint64_t>, std::size_t> files_;
  std::string text_;
};

}  // namespace gpux::detail::ptx::linker
