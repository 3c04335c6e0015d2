// One verified PTX instruction, with its names resolved and each operand's role and type known.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <gpux/ptx/type.hpp>
#include <gpux/ptx/vocabulary.hpp>

namespace gpux::detail::ptx {

/// The suffix of a video instruction's operand: `.b2`, `.h1`, `.b3210`, `.h10`.
struct Selector {
  std::uint8_t element_bits = 0;         ///< 8 or 16; 0 when the operand has no selector.
  std::uint8_t count = 0;                ///< How many digits were written.
  std::array<std::uint8_t, 4> digits{};  ///< From right to left.
};

/// One scalar. `{a, b}`, `p|q`, a vector register and a `.b128` register (two `.b64` halves, low first) each become
/// several operands of the same `position`.
struct Operand {
  enum class Kind : std::uint8_t {
    reg,              ///< `index` into `Function::registers`.
    immediate,        ///< `value` holds the bits, already converted to `type`.
    special,          ///< `index` is a `Special`; `value` numbers `%envreg` and `%pm`.
    local_variable,   ///< `index` into `Function::variables`; stands for its address in its own state space.
    module_variable,  ///< `index` into `Module::variables`; likewise.
    function,         ///< `index` into `Module::functions`.
    label,            ///< `index` into `Function::body`, or its size for the end. `brx.idx` lists each target.
    sink,             ///< `_`
  };
  enum class Role : std::uint8_t { read, write, address };

  Kind kind = Kind::sink;
  Role role = Role::read;
  Type type = Type::none;     ///< As the instruction sees it; for `ld`, `st` and `cvt` the register may be wider.
  std::uint8_t position = 0;  ///< Which of the comma-separated operands this is, or is part of.
  bool negated = false;       ///< `!p`, or `-a` in `vmad`.
  Selector selector{};
  std::uint32_t index = 0;
  std::uint64_t value = 0;  ///< For a register, variable or function: the offset of `[a+4]` or `name+4`.
};

struct Guard {
  std::uint32_t predicate = 0;  ///< Into `Function::registers`.
  bool negated = false;
};

struct MatrixShape {
  std::uint16_t m = 0, n = 0, k = 0;
};

enum class Layout : std::uint8_t { none, row, column };

/// Where `.loc` says that an instruction came from. Line 0 is unknown.
struct SourceLine {
  std::uint32_t file = 0;  ///< A key of `Module::files`.
  std::uint32_t line = 0;
};

struct Instruction {
  Opcode opcode{};
  Space space = Space::generic;  ///< The first one written; `.shared::cta` is `shared`, `.param::entry` is `param`.
  std::uint8_t vector = 1;       ///< 2 for `.v2`, and so on.
  std::array<Type, 4> types{};   ///< In the order written.
  std::array<Layout, 2> layouts{};
  MatrixShape shape{};
  std::bitset<modifier_names.size()> modifiers{};
  std::optional<Guard> guard{};

  /// In the order written. What PTX leaves implicit comes last: the carry flag, as a `.pred` register that `addc` reads
  /// and `.cc` writes, and the accumulator that `wgmma` reads. In a `call`, results are written and have position 0,
  /// the callee has position 1 and the arguments position 2.
  std::vector<Operand> operands{};

  std::uint32_t line = 0;    ///< In the PTX text, from 1.
  std::uint32_t offset = 0;  ///< Of the statement in `Module::text`.
  SourceLine source{};       ///< Of inlined code, the innermost line.
  SourceLine caller{};       ///< The innermost line that shares a file with the outermost; `source` if not inlined.

  [[nodiscard]] bool has(Modifier modifier) const { return modifiers[static_cast<std::size_t>(modifier)]; }
  [[nodiscard]] Type type() const { return types[0]; }
};

}  // namespace gpux::detail::ptx
