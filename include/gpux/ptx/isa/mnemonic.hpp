// Matches the words of a statement, such as `ld.global.v2.f32`, against the forms of its opcode.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/ptx/instruction.hpp>
#include <gpux/ptx/isa/form.hpp>
#include <gpux/ptx/isa/form_table.hpp>
#include <gpux/ptx/isa/word.hpp>
#include <gpux/ptx/syntax/cursor.hpp>

namespace gpux::detail::ptx {

/// The operands that one form takes, given the words.
struct Overload {
  std::vector<Pattern> patterns;
  bool is_known = true;
};

/// All that follows from an opcode and its words.
struct Mnemonic {
  std::string spelling;
  Instruction model{};
  std::vector<Overload> overloads{};
  std::string unknown{};  ///< What gpux lacks, if there is no overload.
};

inline bool takes(const Slot& slot, std::string_view word) {
  return std::ranges::any_of(slot.choices, [&](std::string_view listed) { return stands_for(listed, word); });
}

/// Whether each word has a slot, and each slot that needs a word has one. A modifier may be repeated.
inline bool matches(const Form& form, const Words& words) {
  Words placed(form.slots.size());
  const auto place = [&](std::string_view word) {
    const Sequence sequence = sequence_of(word);
    for (std::size_t i = 0; i < placed.size(); ++i) {
      if (sequence == Sequence::none && placed[i] == word) return true;
      if (!placed[i].empty() || form.slots[i].sequence != sequence) continue;
      if (takes(form.slots[i], word)) {
        placed[i] = word;
        return true;
      }
      if (sequence != Sequence::none) break;
    }
    return false;
  };
  const auto is_satisfied = [](const Slot& slot, std::string_view word) { return slot.is_optional || !word.empty(); };
  return std::ranges::all_of(words, place) && std::ranges::equal(form.slots, placed, is_satisfied);
}

/// No vector is wider than 128 bits.
inline bool is_too_wide(const Instruction& instruction) {
  return instruction.vector * bits_of(instruction.type()) > 128;
}

inline Type widened(Type type) {
  if (is_signed(type)) return type == Type::s16 ? Type::s32 : Type::s64;
  return type == Type::u16 ? Type::u32 : Type::u64;
}

inline unsigned elements_of(std::string_view matrix, MatrixShape shape) {
  const auto extent = [&](char letter) -> unsigned {
    if (letter == 'm') return shape.m;
    return letter == 'n' ? shape.n : shape.k;
  };
  return extent(matrix[0]) * extent(matrix[1]);
}

inline Pattern pattern_of(const FormOperand& operand, const Instruction& instruction) {
  Pattern pattern = operand.pattern;
  if (pattern.type == Type::none) pattern.type = instruction.types[operand.type_position];
  if (pattern.type == Type::none) pattern.type = Type::u32;
  if (operand.is_wide) pattern.type = widened(pattern.type);
  if (operand.extent == "v") {
    pattern.count = instruction.vector;
  } else if (!operand.extent.empty()) {
    const unsigned bits = elements_of(operand.extent, instruction.shape) / operand.threads * bits_of(pattern.type);
    if (bits_of(pattern.type) < 32) pattern.type = Type::b32;
    pattern.count = bits / bits_of(pattern.type);
  }
  return pattern;
}

inline Overload overload_of(const Form& form, const Words& words, const Instruction& instruction) {
  Overload overload{.patterns = {}, .is_known = form.is_known};
  for (const FormOperand& operand : form.operands) {
    if (operand.condition.empty() || std::ranges::find_first_of(words, operand.condition) != words.end()) {
      overload.patterns.push_back(pattern_of(operand, instruction));
    }
  }
  return overload;
}

/// Names the first word that no form of the opcode has, if there is one.
inline std::string describe_unknown(std::span<const Form> forms, const Words& words, std::string_view spelling) {
  for (const std::string_view word : words) {
    const auto has_word = [&](const Form& form) {
      return std::ranges::any_of(form.slots, [&](const Slot& slot) { return takes(slot, word); });
    };
    if (!forms.empty() && std::ranges::none_of(forms, has_word)) {
      return concat(sequence_of(word) == Sequence::types ? "the type " : "the modifier ", word, " of ", spelling);
    }
  }
  return std::string(spelling);
}

inline Mnemonic match_mnemonic(Opcode opcode, Words words) {
  Mnemonic mnemonic{.spelling = std::string(name_of(opcode)), .model = {.opcode = opcode}};
  for (std::string_view& word : words) {
    mnemonic.spelling += word;
    word = plain_word(word);
  }
  const std::span<const Form> forms = forms_of(opcode);
  for (const Form& form : forms) {
    if (!matches(form, words)) continue;
    if (mnemonic.overloads.empty()) {
      for (const std::string_view word : words) apply_word(word, mnemonic.model);
      if (is_too_wide(mnemonic.model)) break;
    }
    mnemonic.overloads.push_back(overload_of(form, words, mnemonic.model));
  }
  if (mnemonic.overloads.empty()) mnemonic.unknown = describe_unknown(forms, words, mnemonic.spelling);
  return mnemonic;
}

}  // namespace gpux::detail::ptx
