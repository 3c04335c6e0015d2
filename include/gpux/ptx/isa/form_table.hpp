// Reads the tables of isa/ into forms, once.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/ptx/isa/arithmetic.hpp>
#include <gpux/ptx/isa/control.hpp>
#include <gpux/ptx/isa/conversion.hpp>
#include <gpux/ptx/isa/form.hpp>
#include <gpux/ptx/isa/matrix.hpp>
#include <gpux/ptx/isa/memory.hpp>
#include <gpux/ptx/isa/texture.hpp>
#include <gpux/ptx/isa/video.hpp>
#include <gpux/ptx/syntax/cursor.hpp>
#include <gpux/ptx/syntax/literal.hpp>

namespace gpux::detail::ptx {

inline constexpr std::array form_tables{isa::integer, isa::bitwise,    isa::floating, isa::comparison, isa::video,
                                        isa::move,    isa::conversion, isa::access,   isa::atomic,     isa::cache,
                                        isa::control, isa::warp,       isa::barrier,  isa::wmma,       isa::mma,
                                        isa::wgmma,   isa::texture,    isa::surface};

class FormReader {
 public:
  explicit FormReader(Cursor& table) : cursor_(table) {}

  std::vector<Form> read() {
    std::vector<Form> forms;
    while (!cursor_.at_end()) {
      if (cursor_.peek_second().text == "=") {
        read_definition();
      } else {
        forms.push_back(read_form());
      }
      cursor_.expect(';');
    }
    return forms;
  }

 private:
  using Kind = Pattern::Kind;

  void read_definition() {
    const Token name = cursor_.take();
    cursor_.expect('=');
    if (name.kind == Token::Kind::name) {
      lists_[name.text] = read_operands();
      return;
    }
    Words words;
    while (cursor_.at(Token::Kind::word)) read_words(words);
    sets_[name.text] = words;
  }

  void read_words(Words& words) {
    const std::string_view word = cursor_.expect(Token::Kind::word, "a word").text;
    if (const auto set = sets_.find(word); set != sets_.end()) {
      words.insert(words.end(), set->second.begin(), set->second.end());
    } else {
      words.push_back(word);
    }
  }

  Form read_form() {
    Form form{.is_known = !cursor_.accept("unknown")};
    const auto opcode = find_word<Opcode>(opcode_names, cursor_.peek().text);
    if (!opcode) cursor_.fail_expecting("an opcode");
    cursor_.skip();
    form.opcode = opcode.value_or(Opcode{});
    while (cursor_.at(Token::Kind::word) || cursor_.at('{') || cursor_.at('(')) form.slots.push_back(read_slot());
    if (!cursor_.at(';')) form.operands = read_operands();
    return form;
  }

  Slot read_slot() {
    Slot slot{.choices = {}, .is_optional = cursor_.accept('{')};
    const bool has_brackets = slot.is_optional || cursor_.accept('(');
    do {
      read_words(slot.choices);
    } while (has_brackets && cursor_.accept('|'));
    if (has_brackets) cursor_.expect(slot.is_optional ? '}' : ')');
    slot.sequence = sequence_of(slot.choices.front());
    return slot;
  }

  std::vector<FormOperand> read_operands() {
    std::vector<FormOperand> operands;
    do {
      if (const auto list = lists_.find(cursor_.peek().text); list != lists_.end()) {
        cursor_.skip();
        operands.insert(operands.end(), list->second.begin(), list->second.end());
      } else {
        operands.push_back(read_operand());
      }
    } while (cursor_.accept(','));
    if (accept_brace_and(",")) {
      operands.emplace_back(read_operand()).pattern.is_optional = true;
      cursor_.expect('}');
    }
    return operands;
  }

  bool accept_brace_and(std::string_view second) {
    return cursor_.peek_second().text == second && cursor_.accept('{') && cursor_.accept(second);
  }

  FormOperand read_operand() {
    FormOperand operand{.pattern = read_name()};
    if (cursor_.accept(':')) read_type(operand);
    if (cursor_.accept('[')) read_extent(operand);
    operand.pattern.may_be_wider = cursor_.accept('+');
    read_second_result(operand.pattern);
    read_selector(operand.pattern);
    if (cursor_.accept("if")) read_words(operand.condition);
    return operand;
  }

  Pattern read_name() {
    Pattern pattern{.may_be_name = cursor_.accept('&'), .may_be_negated = accept_brace_and("-")};
    if (pattern.may_be_negated) cursor_.expect('}');
    if (cursor_.accept('#')) {
      pattern.kind = Kind::constant;
      if (!cursor_.accept(Token::Kind::name)) read_values(pattern);
      return pattern;
    }
    if (cursor_.accept('[')) pattern.kind = Kind::address;
    const std::string_view name = cursor_.expect(Token::Kind::name, "an operand").text;
    if (pattern.kind == Kind::address) {
      if (cursor_.accept(',') && cursor_.accept(Token::Kind::name)) pattern.kind = Kind::coordinates;
      cursor_.expect(']');
    }
    if (name == "d" || name == "p") pattern.kind = Kind::result;
    if (name == "p") pattern.type = Type::pred;
    return pattern;
  }

  void read_values(Pattern& pattern) {
    pattern.type = Type::s32;
    do {
      const int sign = cursor_.accept('-') ? -1 : 1;
      pattern.values.push_back(sign * static_cast<std::int32_t>(read_small_number()));
    } while (cursor_.accept('|'));
  }

  void read_type(FormOperand& operand) {
    if (cursor_.accept("wide")) {
      operand.is_wide = true;
    } else if (cursor_.accept("label")) {
      operand.pattern.kind = Kind::label;
    } else if (cursor_.accept("labels")) {
      operand.pattern.kind = Kind::labels;
    } else if (cursor_.at(Token::Kind::number)) {
      operand.type_position = read_small_number() - 1;
    } else {
      const std::string_view word = cursor_.take().text;
      operand.pattern.type = type_named(word);
      operand.pattern.space = space_named(word);
    }
  }

  void read_extent(FormOperand& operand) {
    if (cursor_.at(Token::Kind::number)) {
      operand.pattern.count = read_small_number();
    } else {
      operand.extent = cursor_.take().text;
      if (cursor_.accept('/')) operand.threads = read_small_number();
    }
    cursor_.expect(']');
  }

  void read_second_result(Pattern& pattern) {
    const bool is_optional = accept_brace_and("|");
    if (!is_optional && !cursor_.accept('|')) return;
    pattern.second_result = is_optional ? Presence::optional : Presence::always;
    cursor_.expect(Token::Kind::name, "a predicate");
    if (is_optional) cursor_.expect('}');
  }

  void read_selector(Pattern& pattern) {
    if (!cursor_.at('{')) return;
    pattern.selector = find_word<SelectorKind>(selector_kinds, cursor_.peek_second().text);
    if (pattern.selector) read_slot();
  }

  unsigned read_small_number() { return static_cast<unsigned>(read_count(cursor_, "a number")); }

  Cursor& cursor_;
  std::map<std::string_view, Words> sets_;
  std::map<std::string_view, std::vector<FormOperand>> lists_;
};

/// In the order of the tables. Empty for an instruction that gpux has in no form.
inline std::span<const Form> forms_of(Opcode opcode) {
  using Index = std::array<std::vector<Form>, opcode_names.size()>;
  // Never destroyed: a program may be loaded while static objects are.
  static const Index* const index = [] {
    auto* forms = new Index;
    for (const char* const table : form_tables) {
      Cursor cursor(table);
      for (Form& form : FormReader(cursor).read()) {
        (*forms)[static_cast<std::size_t>(form.opcode)].push_back(std::move(form));
      }
    }
    return forms;
  }();
  return (*index)[static_cast<std::size_t>(opcode)];
}

}  // namespace gpux::detail::ptx
