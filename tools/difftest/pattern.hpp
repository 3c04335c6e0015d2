// Patterns, each of which stands for many PTX statements.
//
//   (a|b|)       one of the alternatives
//   (T:u32|s32)  likewise, and each `T` after one of `.<>%` is what was chosen
//   B, W         the bit type of T's width, and the type of twice its width
//   <u32, >f16   a source and a result, by type or `Domain`; `<f32*4` is four of them
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "domain.hpp"

namespace difftest {

std::size_t count_expansions(std::string_view pattern);

/// Makes the choices that `which`, below `count_expansions`, encodes. Leaves the operands open.
std::string expand(std::string_view pattern, std::size_t which);

/// A register or an immediate.
struct Operand {
  std::string text;
  Domain domain{};
  bool is_loggable = true;  ///< False for an immediate, and for a product that a store would keep from being fused.
};

/// One or more instructions, separated by "; ".
struct Statement {
  std::string text;
  std::vector<Operand> sources{};
  std::vector<Operand> results{};
};

/// Is shown the statement so far.
using OperandChooser = std::function<Operand(Domain, const Statement&)>;

Statement bind_operands(std::string_view expansion, const OperandChooser& source, const OperandChooser& result);

}  // namespace difftest
