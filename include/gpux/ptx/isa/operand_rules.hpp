// Which registers and selectors may stand for an operand.
#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include <gpux/ptx/instruction.hpp>
#include <gpux/ptx/isa/form.hpp>
#include <gpux/ptx/type.hpp>

namespace gpux::detail::ptx {

inline bool holds_address(Type type) { return !is_float(type) && bits_of(type) >= 16 && bits_of(type) <= 64; }

/// Untyped bits go with any type, and signed integers with unsigned ones. Within braces only the width counts.
inline bool register_fits(Type declared, Type wanted, bool may_be_wider, bool is_in_vector) {
  if (declared == wanted) return true;
  if (declared == Type::pred || wanted == Type::pred) return false;
  const bool is_wider = bits_of(declared) > bits_of(wanted);
  if (bits_of(declared) < bits_of(wanted) || (is_wider && !may_be_wider)) return false;
  const auto is_untyped = [](Type type) { return facts_of(type).type_class == TypeClass::bits; };
  if (is_untyped(declared) || is_untyped(wanted) || declared == Type::f16x2 || is_in_vector) return true;
  return !is_float(wanted) && !is_float(declared);
}

inline bool selector_fits(const Selector& selector, SelectorKind kind) {
  const std::span digits = std::span(selector.digits).first(selector.count);
  const unsigned per_register = 32U / selector.element_bits;
  const unsigned largest = std::ranges::max(digits);
  if (kind == SelectorKind::part) return digits.size() == 1 && largest < per_register;
  if (per_register != (kind == SelectorKind::halves || kind == SelectorKind::half_mask ? 2U : 4U)) return false;
  if (kind == SelectorKind::halves || kind == SelectorKind::bytes) {
    return digits.size() == per_register && largest < 2 * per_register;
  }
  return largest < per_register && std::ranges::adjacent_find(digits, std::greater_equal{}) == digits.end();
}

}  // namespace gpux::detail::ptx
