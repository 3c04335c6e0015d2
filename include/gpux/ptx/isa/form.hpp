// One way to write an instruction: the words after its opcode, and its operands.
//
// The tables in isa/ declare forms in the manual's notation, with the little that it leaves to prose:
//
//   .rnd = .rn .rz;     a set of words, for the rest of its table
//   ab = a, b;          a list of operands, likewise
//   .ftz  .rnd          a word, or one of a set
//   .m64nNk16           N is any multiple of 8 up to 256
//   (.a|.b)  {.a|.b}    one of these; at most one of these
//   unknown max...      a form that gpux lacks, and that only its operands tell from one that it has
//
//   d  p                written, and p is a predicate. An operand of any other name is read
//   a:2  a:.u32         of the instruction's second type; of that type. Otherwise of its first, or .u32 if it has none
//   d:wide              of twice the first type's width
//   a:label  a:labels   a label; the name of a .branchtargets
//   a[4]  a[v]          a vector of four; of the instruction's vector width
//   a[mk/32]            an m by k matrix that 32 threads share, packed into registers
//   a+                  its register may be wider than its type
//   &a                  may be a special register, or a variable that stands for its address
//   #n  #4|8            a constant; one of these
//   [a]  [a]:.global    an address in the instruction's state space; in that one
//   [t, c]:2[4]         a handle and four coordinates. Any geometry may be given four
//   d|p  d{|p}          with a second result, which is a predicate
//   {-}a                may be negated
//   a{.part}            may have a video selector of that kind
//   a{, b}              b may be left out
//   c if .bool          there exactly if the instruction has such a word
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <gpux/ptx/instruction.hpp>
#include <gpux/ptx/isa/word.hpp>

namespace gpux::detail::ptx {

using Words = std::vector<std::string_view>;

enum class Presence : std::uint8_t { never, optional, always };

/// A place for one word.
struct Slot {
  Words choices;
  bool is_optional = false;
  Sequence sequence = Sequence::none;
};

/// What a video selector may look like: `.b0` or `.h1`; `.h32`; `.b7654`; `.h10`; `.b320`.
enum class SelectorKind : std::uint8_t { part, halves, bytes, half_mask, byte_mask };
inline constexpr std::array<std::string_view, 5> selector_kinds{".part", ".halves", ".bytes", ".half_mask",
                                                                ".byte_mask"};

/// What may be written between two commas.
struct Pattern {
  enum class Kind : std::uint8_t { source, result, constant, address, coordinates, label, labels };

  Kind kind = Kind::source;
  Type type = Type::none;
  unsigned count = 1;  ///< Of scalars.
  bool is_optional = false;
  bool may_be_wider = false;
  bool may_be_name = false;
  bool may_be_negated = false;
  Presence second_result = Presence::never;
  std::optional<SelectorKind> selector{};
  std::optional<Space> space{};
  std::vector<std::int32_t> values{};  ///< That a constant may have; any if empty.
};

/// A `.b128` is two halves.
inline unsigned scalar_count(const Pattern& pattern) { return pattern.type == Type::b128 ? 2 : pattern.count; }

/// A pattern whose type, count and presence still depend on the words of the instruction.
struct FormOperand {
  Pattern pattern{};
  unsigned type_position = 0;  ///< Unless the pattern has a type.
  bool is_wide = false;
  std::string_view extent{};  ///< "v", "mk", "kn" or "mn".
  unsigned threads = 1;
  Words condition{};
};

struct Form {
  Opcode opcode{};
  bool is_known = true;
  std::vector<Slot> slots{};
  std::vector<FormOperand> operands{};
};

}  // namespace gpux::detail::ptx
