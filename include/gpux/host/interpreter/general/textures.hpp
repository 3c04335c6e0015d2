// Textures and surfaces, a thread at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>

#include <gpux/core/message.hpp>
#include <gpux/core/texture_rules.hpp>
#include <gpux/host/interpreter/block.hpp>
#include <gpux/host/interpreter/general/memory.hpp>
#include <gpux/host/ops/texture/fetch.hpp>
#include <gpux/host/ops/texture/surface.hpp>

namespace gpux::detail::host::interpreter::general {

inline const char* noun_of(bool is_surface) { return is_surface ? "surface" : "texture"; }

/// What the handle names. Empty after a fault.
inline std::optional<Image> image_named(Block& block, const Step& step, unsigned thread, Bits handle) {
  const TextureTable& table = block.launch.device().machine.memory->textures();
  const bool wants_surface = ops::texture::names_surface(*step.instruction);
  const std::optional<Image> image = table.find(handle);
  if (image && image->is_surface == wants_surface) return image;
  std::string what = concat("the handle ", hexadecimal(handle), " names no ", noun_of(wants_surface));
  if (image) {
    what += concat(", but a ", noun_of(image->is_surface));
  } else if (table.has_given(handle)) {
    what = concat("use after free: ", what, ", as that was dropped");
  }
  block.fail(FaultKind::out_of_bounds, what, step, thread);
  return std::nullopt;
}

/// Runs `visit(thread, image, source)` on each active thread for as long as it gives true. `source(i)` reads a source.
template <class Visit>
const Step* for_each_image(Block& block, const Step& step, Visit visit) {
  std::optional<Image> image;
  Bits known = 0;
  const bool done = block.paths.active().all_of([&](unsigned thread) {
    const auto source = [&](std::size_t i) { return block.registers.read(step.in[i], thread); };
    const Bits handle = source(0);
    if (!image || handle != known) image = image_named(block, step, thread, handle);
    known = handle;
    return image && visit(thread, *image, source);
  });
  return done ? &step + 1 : nullptr;
}

inline Access texel_access(unsigned thread, std::uint64_t address, unsigned bytes, Action action) {
  return {thread, ptx::Space::global, address, bytes, 1, action};
}

inline const Step* fetch_texels(Block& block, const Step& step) {
  using namespace ops::texture;  // NOLINT(google-build-using-namespace)
  const FetchForm form(*step.instruction);
  return for_each_image(block, step, [&](unsigned thread, const Image& image, auto source) {
    const Fetch fetch = form.with(source);
    const Cell cell = cell_of(image, fetch);
    Corners<const std::byte*> texels{};
    for (std::size_t i = 0; i < corner_count; ++i) {
      if (cell.addresses[i] <= Cell::border) continue;
      texels[i] = block.reach(
          step, texel_access(thread, cell.addresses[i], detail::bytes_of(image.layout.format), Action::read));
      if (texels[i] == nullptr) return false;
    }
    const Channels channels = sample(image, fetch, cell, texels);
    for (std::size_t i = 0; i < step.out.size(); ++i) {
      block.registers.write(step.out[i], thread, result_of(step.out[i].type, channels, i));
    }
    return true;
  });
}

/// There are no mipmaps, so any level but the first has no extent.
inline const Step* query_image(Block& block, const Step& step) {
  return for_each_image(block, step, [&](unsigned thread, const Image& image, auto source) {
    const bool is_first_level = step.in.size() == 1 || source(1) == 0;
    block.registers.write(step.out[0], thread, is_first_level ? ops::texture::extent_of(image, *step.instruction) : 0);
    return true;
  });
}

inline Action action_on_surface(const ptx::Instruction& instruction) {
  if (instruction.opcode == "suld"_op) return Action::read;
  return instruction.opcode == "sust"_op ? Action::write : Action::update;
}

[[gnu::noinline]] inline void refuse_landing(Block& block, const Step& step, unsigned thread, const Image& image,
                                             const ops::texture::Landing& landing) {
  const auto [x, y, z] = landing.at;
  const TexelLayout& layout = image.layout;
  const std::string what =
      concat(describe(action_on_surface(*step.instruction), landing.bytes), " at byte ", x, " of row ", y, " of plane ",
             z, " of a surface with ", counted(layout.row_bytes(), "byte"), " in a row, ",
             counted(layout.size[1], "row"), " and ", counted(layout.size[2], "plane"));
  if (landing.kind == ops::texture::Landing::Kind::trapped) {
    block.fail(FaultKind::out_of_bounds, what, step, thread);
  } else {
    block.fail(FaultKind::misaligned, what + "; x counts bytes, and must be a multiple of the size", step, thread);
  }
}

/// Runs `visit(thread, image, landing, value)` for each active thread that does not fault, for as long as it gives
/// true. `value(i)` reads what a store or a reduction is given.
template <class Visit>
const Step* for_each_landing(Block& block, const Step& step, Visit visit) {
  using Kind = ops::texture::Landing::Kind;
  const ptx::Instruction& instruction = *step.instruction;
  const Geometry geometry = ops::texture::geometry_of(instruction);
  return for_each_image(block, step, [&](unsigned thread, const Image& image, auto source) {
    const auto landing =
        ops::texture::landing_of(instruction, geometry, image, ops::texture::place_of(geometry, source));
    if (landing.kind == Kind::trapped || landing.kind == Kind::misaligned) {
      refuse_landing(block, step, thread, image, landing);
      return false;
    }
    return visit(thread, image, landing, [&](std::size_t i) { return source(step.in.size() - step.count + i); });
  });
}

inline const Step* access_surface(Block& block, const Step& step) {
  const Action action = action_on_surface(*step.instruction);
  return for_each_landing(block, step, [&](unsigned thread, const Image& image, const auto& landing, auto value) {
    alignas(Bits) ops::texture::StoredBytes nowhere{};
    std::byte* bytes = nowhere.data();
    if (landing.kind == ops::texture::Landing::Kind::inside) {
      Access access = texel_access(thread, landing.address, landing.bytes, action);
      if (action == Action::update) access.alignment = landing.bytes;
      bytes = block.reach(step, access);
      if (bytes == nullptr) return false;
    }
    if (action == Action::write) {
      std::memcpy(bytes, ops::texture::stored_by(*step.instruction, image.layout.format, value).data(), landing.bytes);
    } else if (action == Action::update) {
      Exchange values{.operand = {value(0)}};
      update_element(step, ptx::Space::global, bytes, landing.bytes, values, 0);
    }
    const unsigned size = landing.bytes / step.count;
    for (std::size_t i = 0; i < step.out.size(); ++i) {
      block.registers.write(step.out[i], thread, read_element(bytes + (i * size), size, false));
    }
    return true;
  });
}

/// A gradient needs coordinates that are floats.
inline Handler select_fetch(const ptx::Instruction& instruction) {
  return instruction.has(".grad"_mod) && instruction.types[1] != ptx::Type::f32 ? nullptr : fetch_texels;
}

}  // namespace gpux::detail::host::interpreter::general
