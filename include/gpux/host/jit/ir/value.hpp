// The types and operands of LLVM IR.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>

namespace gpux::detail::host::jit::ir {

enum class Element : std::uint8_t { none, i1, i8, i16, i32, i64, f16, f32, f64 };

/// There are no pointers: an address is an `i64`.
struct Type {
  Element element = Element::none;
  std::uint16_t lanes = 0;  ///< 0 for a scalar.

  friend constexpr bool operator==(Type, Type) = default;
  friend constexpr auto operator<=>(Type, Type) = default;

  [[nodiscard]] constexpr bool is_vector() const { return lanes != 0; }
  [[nodiscard]] constexpr bool is_float() const { return element >= Element::f16; }
  [[nodiscard]] constexpr Type scalar() const { return {element}; }
  [[nodiscard]] constexpr Type times(unsigned count) const { return {element, static_cast<std::uint16_t>(count)}; }
  /// As many lanes, of another element.
  [[nodiscard]] constexpr Type of(Type other) const { return {other.element, lanes}; }

  /// Of one element.
  [[nodiscard]] constexpr unsigned bits() const {
    return std::array{0U, 1U, 8U, 16U, 32U, 64U, 16U, 32U, 64U}[static_cast<std::size_t>(element)];
  }
  /// Of all elements.
  [[nodiscard]] constexpr unsigned bytes() const { return bits() * std::max(unsigned{lanes}, 1U) / 8; }
  [[nodiscard]] constexpr std::uint64_t all_ones() const { return ~std::uint64_t{0} >> (64 - bits()); }

  [[nodiscard]] std::string text() const {
    constexpr std::array names{"void", "i1", "i8", "i16", "i32", "i64", "half", "float", "double"};
    const char* name = names[static_cast<std::size_t>(element)];
    return is_vector() ? '<' + std::to_string(lanes) + " x " + name + '>' : name;
  }

  /// As in the name of an intrinsic: "v32f32".
  [[nodiscard]] std::string suffix() const {
    return (is_vector() ? 'v' + std::to_string(lanes) : "") + (is_float() ? 'f' : 'i') + std::to_string(bits());
  }
};

inline constexpr Type nothing{};
inline constexpr Type i1{Element::i1};
inline constexpr Type i8{Element::i8};
inline constexpr Type i16{Element::i16};
inline constexpr Type i32{Element::i32};
inline constexpr Type i64{Element::i64};
inline constexpr Type f16{Element::f16};
inline constexpr Type f32{Element::f32};
inline constexpr Type f64{Element::f64};

/// `bits` is 1, 8, 16, 32 or 64.
constexpr Type integer(unsigned bits) {
  return bits == 1 ? i1 : Type{static_cast<Element>(std::countr_zero(bits) - 1)};
}

class Builder;

/// Two are equal if they are the same instruction's result, or the same constant.
struct Value {
  enum class Kind : std::uint8_t {
    constant,  ///< `bits` is an integer, in every lane.
    literal,   ///< `bits` numbers one of the builder's texts.
    result,    ///< `bits` numbers an instruction; later ones have higher numbers.
  };

  Builder* builder = nullptr;
  Type type{};
  Kind kind = Kind::constant;
  std::uint8_t zeros = 0;  ///< How many of an integer's low bits are known to be zero.
  std::uint64_t bits = 0;
  std::uint64_t bound = ~std::uint64_t{0};  ///< See `most`.

  friend bool operator==(const Value& a, const Value& b) {
    return a.type == b.type && a.kind == b.kind && a.bits == b.bits;
  }

  [[nodiscard]] bool is_constant() const { return kind == Kind::constant; }
  [[nodiscard]] bool is(std::uint64_t constant) const { return is_constant() && bits == (constant & type.all_ones()); }
  [[nodiscard]] bool is_vector() const { return type.is_vector(); }

  /// What an integer is known not to exceed, when read as unsigned.
  [[nodiscard]] std::uint64_t most() const { return is_constant() ? bits : std::min(bound, type.all_ones()); }

  /// Of a constant.
  [[nodiscard]] std::int64_t as_signed() const {
    return static_cast<std::int64_t>(bits << (64 - type.bits())) >> (64 - type.bits());
  }

  /// An integer constant of the same type.
  [[nodiscard]] Value like(std::uint64_t constant) const {
    constant &= type.all_ones();
    return {builder, type, Kind::constant, static_cast<std::uint8_t>(std::countr_zero(constant)), constant};
  }
};

}  // namespace gpux::detail::host::jit::ir
