// What each word after an opcode means, and where an Instruction keeps it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <gpux/ptx/instruction.hpp>
#include <gpux/ptx/syntax/literal.hpp>

namespace gpux::detail::ptx {

/// The position of `name` in a list of vocabulary.hpp.
template <class Word, class Names>
std::optional<Word> find_word(const Names& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Word>(found - names.begin()));
}

/// Words of the same one of these kinds are told apart by their order; all others may come in any.
enum class Sequence : std::uint8_t { none, types, spaces, layouts };

inline Sequence sequence_of(std::string_view word) {
  if (type_named(word) != Type::none) return Sequence::types;
  if (space_named(word)) return Sequence::spaces;
  return word == ".row" || word == ".col" ? Sequence::layouts : Sequence::none;
}

/// Reads `.m16n8k16` or `.m8n8`.
inline std::optional<MatrixShape> shape_named(std::string_view word) {
  const std::size_t n = word.find('n');
  const std::size_t k = std::min(word.find('k'), word.size());
  if (!word.starts_with(".m") || n >= k) return std::nullopt;
  const auto extent = [&](std::size_t letter, std::size_t end) {
    return static_cast<std::uint16_t>(parse_digits(word.substr(letter + 1, end - letter - 1)).value_or(0));
  };
  const MatrixShape shape{extent(1, n), extent(n, k), k < word.size() ? extent(k, word.size()) : std::uint16_t{}};
  return shape.m != 0 ? std::optional(shape) : std::nullopt;
}

/// Without a qualifier that changes nothing. Each block is a cluster of its own, so a cluster's memory is the block's.
inline std::string_view plain_word(std::string_view word) {
  const bool is_qualified =
      word == ".shared::cta" || word == ".shared::cluster" || word == ".param::entry" || word == ".param::func";
  return is_qualified ? word.substr(0, word.find(':')) : word;
}

/// Whether `word` is one that a table's `listed` stands for. In `.m64nNk16`, N is a multiple of 8 up to 256.
inline bool stands_for(std::string_view listed, std::string_view word) {
  constexpr std::string_view stem = ".m64n";
  if (!listed.starts_with(".m64nN")) return listed == word;
  const std::string_view depth = listed.substr(stem.size() + 1);
  if (!word.starts_with(stem) || !word.ends_with(depth)) return false;
  const std::uint64_t n = parse_digits(word.substr(stem.size(), word.size() - stem.size() - depth.size())).value_or(0);
  return n != 0 && n <= 256 && n % 8 == 0;
}

/// Records a word of a matched form, which has no more types and layouts than an instruction has room for. False for a
/// word that is not in the vocabulary.
inline bool apply_word(std::string_view word, Instruction& instruction) {
  if (const Type type = type_named(word); type != Type::none) {
    *std::ranges::find(instruction.types, Type::none) = type;
  } else if (const auto space = space_named(word)) {
    if (instruction.space == Space::generic) instruction.space = *space;
  } else if (sequence_of(word) == Sequence::layouts) {
    *std::ranges::find(instruction.layouts, Layout::none) = word == ".row" ? Layout::row : Layout::column;
  } else if (const auto width = vector_named(word)) {
    instruction.vector = *width;
  } else if (const auto shape = shape_named(word)) {
    instruction.shape = *shape;
  } else if (const auto modifier = find_word<std::size_t>(modifier_names, word)) {
    instruction.modifiers[*modifier] = true;
  } else {
    return false;
  }
  return true;
}

}  // namespace gpux::detail::ptx
