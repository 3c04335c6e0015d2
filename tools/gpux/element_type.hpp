// The types that the command line names: those of scalars, and of the elements of an output.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include <gpux/core/expected.hpp>
#include <gpux/ptx/type.hpp>

#include "refuse.hpp"

namespace gpux::command {

struct ElementType {
  std::string_view name;
  detail::ptx::Type ptx;
  std::string_view numpy;

  [[nodiscard]] constexpr std::size_t size() const { return bytes_of(ptx); }
};

inline constexpr auto element_types = [] {
  using enum detail::ptx::Type;
  // NumPy has no bf16, so an array of them is saved as their bits.
  // clang-format off
  return std::to_array<ElementType>({
      {"i8", s8, "|i1"}, {"u8", u8, "|u1"}, {"i16", s16, "<i2"}, {"u16", u16, "<u2"},
      {"i32", s32, "<i4"}, {"u32", u32, "<u4"}, {"i64", s64, "<i8"}, {"u64", u64, "<u8"},
      {"f16", f16, "<f2"}, {"bf16", bf16, "<u2"}, {"f32", f32, "<f4"}, {"f64", f64, "<f8"},
  });
  // clang-format on
}();

inline Expected<ElementType> find_element_type(std::string_view name) {
  std::string names;
  for (const ElementType& type : element_types) {
    if (type.name == name) return type;
    names.append(" ").append(type.name);
  }
  return refuse("'", name, "' is not a type; the types are", names);
}

}  // namespace gpux::command
