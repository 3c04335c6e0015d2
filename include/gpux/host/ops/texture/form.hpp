// What the words and operands of an instruction on a texture or a surface ask for.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include <gpux/core/texels.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops::texture {

inline bool names_surface(const ptx::Instruction& instruction) {
  const ptx::Opcode opcode = instruction.opcode;
  return opcode == "suld"_op || opcode == "sust"_op || opcode == "sured"_op || opcode == "suq"_op;
}

inline Geometry geometry_of(const ptx::Instruction& instruction) {
  constexpr std::array words{".1d"_mod, ".2d"_mod, ".3d"_mod, ".a1d"_mod, ".a2d"_mod, ".cube"_mod, ".acube"_mod};
  return static_cast<Geometry>(std::ranges::find_if(words, [&](ptx::Modifier word) { return instruction.has(word); }) -
                               words.begin());
}

/// Besides the layer. A cubemap's make a direction.
constexpr std::size_t coordinate_count(Geometry geometry) {
  if (geometry == Geometry::line || geometry == Geometry::lines) return 1;
  return geometry == Geometry::plane || geometry == Geometry::planes ? 2 : 3;
}

/// The operands in the brackets, after the handle.
struct Place {
  std::uint32_t layer = 0;
  std::array<std::uint32_t, 3> coordinates{};  ///< Those that the geometry lacks are zero.
};

/// `source(i)` gives the instruction's sources, of which the handle is the first.
template <class Source>
Place place_of(Geometry geometry, Source source) {
  Place place;
  std::size_t next = 1;
  if (TexelLayout{geometry}.is_layered()) place.layer = static_cast<std::uint32_t>(source(next++));
  for (std::size_t i = 0; i < coordinate_count(geometry); ++i) {
    place.coordinates[i] = static_cast<std::uint32_t>(source(next++));
  }
  return place;
}

/// Where among the sources the operand at `position` begins, if there is one.
inline std::optional<std::size_t> source_at(const ptx::Instruction& instruction, unsigned position) {
  std::size_t sources = 0;
  for (const ptx::Operand& operand : instruction.operands) {
    if (operand.position == position) return sources;
    if (operand.role != ptx::Operand::Role::write) ++sources;
  }
  return std::nullopt;
}

}  // namespace gpux::detail::host::ops::texture
