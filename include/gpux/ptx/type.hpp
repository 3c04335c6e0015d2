// The types and state spaces of PTX.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace gpux::detail::ptx {

// clang-format off
enum class Type : std::uint8_t {
  none, pred,
  b1, b8, b16, b32, b64, b128,
  u2, u4, u8, u16, u32, u64, u16x2,
  s2, s4, s8, s16, s32, s64, s16x2,
  e4m3, e5m2, f16, bf16, tf32, f32, f64, e4m3x2, e5m2x2, f16x2, bf16x2,
};
// clang-format on

enum class TypeClass : std::uint8_t { none, predicate, bits, unsigned_integer, signed_integer, floating };

struct TypeFacts {
  std::string_view name;
  TypeClass type_class;
  unsigned bits;  ///< Of the whole value: 32 for `.f16x2`.
};

/// In the order of `Type`.
inline constexpr auto type_facts = [] {
  using enum TypeClass;
  // clang-format off
  return std::to_array<TypeFacts>({
      {"", none, 0}, {".pred", predicate, 1},
      {".b1", bits, 1}, {".b8", bits, 8}, {".b16", bits, 16}, {".b32", bits, 32}, {".b64", bits, 64},
      {".b128", bits, 128},
      {".u2", unsigned_integer, 2}, {".u4", unsigned_integer, 4}, {".u8", unsigned_integer, 8},
      {".u16", unsigned_integer, 16}, {".u32", unsigned_integer, 32}, {".u64", unsigned_integer, 64},
      {".u16x2", unsigned_integer, 32},
      {".s2", signed_integer, 2}, {".s4", signed_integer, 4}, {".s8", signed_integer, 8},
      {".s16", signed_integer, 16}, {".s32", signed_integer, 32}, {".s64", signed_integer, 64},
      {".s16x2", signed_integer, 32},
      {".e4m3", floating, 8}, {".e5m2", floating, 8}, {".f16", floating, 16}, {".bf16", floating, 16},
      {".tf32", floating, 32}, {".f32", floating, 32}, {".f64", floating, 64},
      {".e4m3x2", floating, 16}, {".e5m2x2", floating, 16}, {".f16x2", floating, 32}, {".bf16x2", floating, 32},
  });
  // clang-format on
}();

constexpr const TypeFacts& facts_of(Type type) { return type_facts[static_cast<std::size_t>(type)]; }
constexpr std::string_view name_of(Type type) { return facts_of(type).name; }
constexpr unsigned bits_of(Type type) { return facts_of(type).bits; }
constexpr unsigned bytes_of(Type type) { return (bits_of(type) + 7) / 8; }
constexpr bool is_signed(Type type) { return facts_of(type).type_class == TypeClass::signed_integer; }
constexpr bool is_unsigned(Type type) { return facts_of(type).type_class == TypeClass::unsigned_integer; }
constexpr bool is_float(Type type) { return facts_of(type).type_class == TypeClass::floating; }

/// `Type::none` unless `word` is such as ".f32".
constexpr Type type_named(std::string_view word) {
  for (std::size_t i = 0; i < type_facts.size(); ++i) {
    if (type_facts[i].name == word) return static_cast<Type>(i);
  }
  return Type::none;
}

/// 2 for ".v2", and so on.
constexpr std::optional<std::uint8_t> vector_named(std::string_view word) {
  if (word != ".v2" && word != ".v4" && word != ".v8") return std::nullopt;
  return static_cast<std::uint8_t>(word.back() - '0');
}

enum class Space : std::uint8_t { generic, global, shared, local, constant, param };

constexpr std::string_view name_of(Space space) {
  constexpr std::array<std::string_view, 6> names{"generic", "global", "shared", "local", "const", "param"};
  return names[static_cast<std::size_t>(space)];
}

/// The space that `word` names, if it is such as ".global".
constexpr std::optional<Space> space_named(std::string_view word) {
  for (const Space space : {Space::global, Space::shared, Space::local, Space::constant, Space::param}) {
    if (word.starts_with('.') && word.substr(1) == name_of(space)) return space;
  }
  return std::nullopt;
}

enum class Linkage : std::uint8_t { internal, visible, weak, common, external };

}  // namespace gpux::detail::ptx
