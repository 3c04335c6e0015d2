// Reads one instruction: its guard, its mnemonic, and its operands by the form that they fit.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/ptx/isa/mnemonic.hpp>
#include <gpux/ptx/parser/arguments.hpp>
#include <gpux/ptx/parser/binder.hpp>
#include <gpux/ptx/parser/call.hpp>
#include <gpux/ptx/parser/context.hpp>
#include <gpux/ptx/parser/flat_map.hpp>

namespace gpux::detail::ptx {

class StatementReader {
 public:
  explicit StatementReader(Context& context) : context_(context), cursor_(context.cursor), arguments_(context) {}

  /// Reads the rest of a statement that opens with `start`, which is `@` or an opcode.
  void read(const Token& start) {
    const bool is_guarded = start.kind == Token::Kind::punctuation;
    const std::optional<Guard> guard = is_guarded ? read_guard() : std::nullopt;
    const Token opcode = is_guarded ? cursor_.expect(Token::Kind::name, "an instruction") : start;
    const Mnemonic* const mnemonic = read_mnemonic(opcode);
    if (!mnemonic) return;
    if (mnemonic->overloads.empty()) {
      context_.note_unknown(mnemonic->unknown, opcode);
      skip_operands();
      return;
    }
    Instruction instruction = mnemonic->model;
    instruction.guard = guard;
    instruction.line = start.line;
    instruction.offset = context_.offset_of(start.text);
    instruction.source = context_.draft.locations.source();
    instruction.caller = context_.draft.locations.caller();
    if (instruction.opcode == "call"_op) {
      CallReader(context_, arguments_, instruction).read();
    } else if (!read_operands(*mnemonic, opcode, instruction)) {
      return;
    }
    context_.body.push_back(std::move(instruction));
  }

 private:
  std::optional<Guard> read_guard() {
    const bool negated = cursor_.accept('!');
    const Token name = cursor_.expect(Token::Kind::name, "a predicate");
    const auto [symbol, index] = context_.mention(name);
    if (symbol && symbol->specifiers.type == Type::pred) return Guard{.predicate = *index, .negated = negated};
    if (!symbol) context_.fail_undeclared(name);
    cursor_.fail(name, quote(name.text) + " guards an instruction, so it must be a .pred register");
    return std::nullopt;
  }

  /// A module has few distinct mnemonics, so each is matched once.
  const Mnemonic* read_mnemonic(const Token& opcode) {
    if (cursor_.failed()) return nullptr;
    words_.clear();
    for (; cursor_.at(Token::Kind::word); cursor_.skip()) words_.push_back(cursor_.peek().text);
    const std::string_view last = words_.empty() ? opcode.text : words_.back();
    const std::size_t start = context_.offset_of(opcode.text);
    const std::string_view text = context_.text.substr(start, context_.offset_of(last) + last.size() - start);
    const Mnemonic*& known = by_text_.find_or_add(text);
    if (known) return known;
    if (const auto found = find_word<Opcode>(opcode_names, opcode.text)) {
      return known = &mnemonics_.emplace_back(match_mnemonic(*found, words_));
    }
    cursor_.fail(opcode, quote(opcode.text) + " is not a PTX instruction");
    return nullptr;
  }

  /// Of an unknown form, gpux can only check that its brackets match.
  void skip_operands() {
    constexpr std::string_view openers = "([{";
    constexpr std::string_view closers = ")]}";
    std::string open;
    while (!cursor_.at(';') && !cursor_.at_end() && !cursor_.at(Token::Kind::invalid)) {
      const char sign = cursor_.peek().text.front();
      if (const std::size_t kind = openers.find(sign); kind != std::string_view::npos) {
        open += closers[kind];
      } else if (closers.find(sign) != std::string_view::npos) {
        if (!open.ends_with(sign)) break;
        open.pop_back();
      }
      cursor_.skip();
    }
    if (!open.empty()) cursor_.fail_expecting(quote({&open.back(), 1}));
    cursor_.expect(';');
  }

  [[nodiscard]] bool has_right_count(const Overload& overload) const {
    const std::size_t count = arguments_.all().size();
    return count == overload.patterns.size() ||
           (count + 1 == overload.patterns.size() && overload.patterns.back().is_optional);
  }

  /// Forms with the same words differ in how many operands they have, how long those are, and which are predicates.
  [[nodiscard]] bool has_right_shapes(const Overload& overload) const {
    const auto fits = [&](const Argument& argument, const Pattern& pattern) {
      const bool is_predicate = arguments_.terms_of(argument).front().type == Type::pred;
      return argument.shape == Argument::Shape::pair || argument.shape == Argument::Shape::coordinates ||
             (argument.count == scalar_count(pattern) && (!is_predicate || pattern.type == Type::pred));
    };
    const std::span<const Argument> all = arguments_.all();
    return std::equal(all.begin(), all.end(), overload.patterns.begin(), fits);
  }

  /// The overload that fits, or else one that can say why not.
  const Overload* choose(const Mnemonic& mnemonic, const Token& opcode) {
    const Overload* nearest = nullptr;
    for (const Overload& overload : mnemonic.overloads) {
      if (has_right_count(overload) && (mnemonic.overloads.size() == 1 || has_right_shapes(overload))) return &overload;
      if (!nearest && has_right_count(overload)) nearest = &overload;
    }
    if (!nearest) {
      cursor_.fail(opcode,
                   concat(mnemonic.spelling, " takes ", describe_counts(mnemonic), ", not ", arguments_.all().size()));
    }
    return nearest;
  }

  static std::string describe_counts(const Mnemonic& mnemonic) {
    std::size_t fewest = SIZE_MAX;
    std::size_t most = 0;
    for (const auto& [patterns, is_known] : mnemonic.overloads) {
      if (!is_known) continue;
      fewest = std::min(fewest, patterns.size() - (!patterns.empty() && patterns.back().is_optional ? 1 : 0));
      most = std::max(most, patterns.size());
    }
    return (fewest < most ? std::to_string(fewest) + " or " : "") + counted(most, "operand");
  }

  /// False if they make the statement one that gpux does not know.
  bool read_operands(const Mnemonic& mnemonic, const Token& opcode, Instruction& instruction) {
    arguments_.read_until(';');
    const Overload* const overload = cursor_.failed() ? nullptr : choose(mnemonic, opcode);
    if (!overload) return false;
    const std::span<const Argument> arguments = arguments_.all();
    if (!overload->is_known) {
      context_.note_unknown(mnemonic.spelling + " with " + counted(arguments.size(), "operand"), opcode);
      return false;
    }
    for (const Term& term : arguments_.terms()) {
      if (!term.symbol || !term.symbol->specifiers.is_opaque) continue;
      context_.note_unknown(concat("the texture, sampler or surface reference ", term.token.text), opcode);
      return false;
    }
    instruction.operands.reserve(arguments_.terms().size());
    Binder binder(context_, instruction, mnemonic.spelling);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      binder.bind(overload->patterns[i], arguments[i].shape, arguments_.terms_of(arguments[i]), i);
    }
    add_implicit_operands(instruction, static_cast<std::uint8_t>(arguments.size()));
    return true;
  }

  void add_implicit_operands(Instruction& instruction, std::uint8_t position) {
    const auto add_carry = [&](Operand::Role role) {
      std::optional<std::uint32_t>& carry = context_.draft.carry;
      if (!carry) carry = context_.add_registers(Type::pred);
      instruction.operands.push_back(
          {.kind = Operand::Kind::reg, .role = role, .type = Type::pred, .position = position, .index = *carry});
    };
    const Opcode opcode = instruction.opcode;
    if (opcode == "addc"_op || opcode == "subc"_op || opcode == "madc"_op) add_carry(Operand::Role::read);
    if (instruction.has(".cc"_mod)) add_carry(Operand::Role::write);
    if (!instruction.has(".mma_async"_mod)) return;
    for (std::size_t i = 0; i < instruction.operands.size() && instruction.operands[i].position == 0; ++i) {
      Operand accumulator = instruction.operands[i];
      if (accumulator.kind == Operand::Kind::sink) accumulator.kind = Operand::Kind::immediate;
      accumulator.role = Operand::Role::read;
      accumulator.position = position;
      instruction.operands.push_back(accumulator);
    }
  }

  Context& context_;
  Cursor& cursor_;
  Arguments arguments_;
  Words words_;
  std::deque<Mnemonic> mnemonics_;
  FlatMap<std::string_view, const Mnemonic*> by_text_;
};

}  // namespace gpux::detail::ptx
