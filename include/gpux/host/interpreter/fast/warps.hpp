// Fast paths for barriers and shuffles whose threads are already together.
#pragma once

#include <cstdint>

#include <gpux/host/interpreter/fast/elementwise.hpp>
#include <gpux/host/interpreter/fast/match.hpp>
#include <gpux/host/interpreter/general/barriers.hpp>
#include <gpux/host/interpreter/general/meetings.hpp>
#include <gpux/host/ops/shuffle.hpp>

namespace gpux::detail::host::interpreter::fast::warps {

/// `bar.sync` for the whole block.
GPUX_DETAIL_HOT inline const Step* barrier(Block& block, const Step& step) {
  const Register& number = block.registers[step.a];
  const auto index = static_cast<std::uint32_t>(number.affine.base);
  const bool open = block.paths.alone() && number.form == Form::uniform && index < barrier_count &&
                    block.barriers[index].warps_arrived == 0;
  if (!open) return general::barrier(block, step);
  block.notify(&Observer::block_passes_barrier);
  return &step + 1;
}

/// Whether each warp's active lanes are just the members that have not exited. Only the general step tells observers.
GPUX_DETAIL_INLINE bool have_met(Block& block, const Step& step) {
  const Register& members = block.registers[step.in.back().slot];
  if (members.form != Form::uniform || !block.observers.empty()) return false;
  const ThreadSet& active = block.paths.active();
  Bits strays = 0;
  for (const unsigned warp : active.warps())
    strays |= active.mask()[warp] ^ (members.affine.base & block.paths.alive()[warp]);
  return strays == 0;
}

GPUX_DETAIL_HOT inline const Step* synchronise(Block& block, const Step& step) {
  return have_met(block, step) ? block.paths.go_to(&step + 1) : general::meet(block, step);
}

/// Where each lane of a warp reads from.
struct Routes {
  std::uint32_t lanes[warp_size];  // NOLINT(modernize-avoid-c-arrays): see GPUX_DETAIL_HOT
  std::uint32_t in_range;
};

GPUX_DETAIL_VECTOR_INLINE void find_routes(ops::ShuffleMode mode, const std::byte* b, const std::byte* c,
                                           Routes& routes) {
  routes.in_range = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const std::size_t at = lane * sizeof(std::uint32_t);
    const ops::ShuffleSource source =
        ops::shuffle_source(mode, lane, load<std::uint32_t>(b + at), load<std::uint32_t>(c + at));
    routes.lanes[lane] = source.lane;
    routes.in_range |= std::uint32_t{source.in_range} << lane;
  }
}

template <ops::ShuffleMode mode>
GPUX_DETAIL_VECTOR const Step* shuffle(Block& block, const Step& step) {
  if (!have_met(block, step)) return general::meet(block, step);
  RegisterFile& registers = block.registers;
  Copies copies[3];  // NOLINT(modernize-avoid-c-arrays): see GPUX_DETAIL_HOT
  const Source values = source_of(registers, step.a, Width::narrow, copies[0]);
  const Source b = source_of(registers, step.b, Width::narrow, copies[1]);
  const Source c = source_of(registers, step.c, Width::narrow, copies[2]);
  const ThreadSet& active = block.paths.active();
  Routes routes{};
  for (const unsigned warp : active.warps()) {
    if (b.bytes_per_warp + c.bytes_per_warp != 0 || warp == *active.warps().begin())
      find_routes(mode, b.of(warp), c.of(warp), routes);
    std::uint32_t* results =
        registers[spare_slot(Width::narrow)].lanes<std::uint32_t>() + std::size_t{warp} * warp_size;
    const std::uint32_t members = active.mask()[warp];
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      const std::size_t from = routes.lanes[lane];
      results[lane] = load<std::uint32_t>(values.of(warp) + from * sizeof(std::uint32_t)) & (0 - (members >> from & 1));
    }
    registers[spare_slot(Width::predicate)].lanes<std::uint32_t>()[warp] = routes.in_range;
  }
  for (const Use& result : step.out) take_spare(block, result.slot);
  return block.paths.go_to(&step + 1);
}

inline Handler select_shuffle(const Step& step) {
  using enum ops::ShuffleMode;
  const auto plain = [](const Use& use) { return is_plain(use); };
  if (!has_member_mask(*step.instruction) || !std::ranges::all_of(step.in, plain)) return nullptr;
  switch (ops::shuffle_mode(*step.instruction)) {
    case up: return shuffle<up>;
    case down: return shuffle<down>;
    case butterfly: return shuffle<butterfly>;
    default: return shuffle<index>;
  }
}

inline Handler select_barrier(const Step& step) {
  if (step.instruction->has(".warp"_mod)) return synchronise;
  return step.instruction->has(".sync"_mod) && step.in.size() == 1 ? barrier : nullptr;
}

}  // namespace gpux::detail::host::interpreter::fast::warps
