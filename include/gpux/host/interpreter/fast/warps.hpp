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
  return open ? &step + 1 : general::barrier(block, step);
}

/// Whether each warp's active lanes are just the members that have not exited.
GPUX_DETAIL_INLINE bool have_met(Block& block, const Step& step) {
  const Register& members = block.registers[step.in.back().slot];
  if (members.form != Form::uniform) return false;
  const ThreadSet& active = block.paths.active();
  for (unsigned warp = active.first_warp(); warp < active.end_warp(); ++warp) {
    const std::uint32_t lanes = active.mask()[warp];
    if (lanes != 0 && lanes != (members.affine.base & block.paths.alive()[warp])) return false;
  }
  return true;
}

GPUX_DETAIL_HOT inline const Step* synchronise(Block& block, const Step& step) {
  return have_met(block, step) ? block.paths.go_to(&step + 1) : general::meet(block, step);
}

/// A lane that is no member gives 0.
GPUX_DETAIL_VECTOR_INLINE WarpOf<Narrow> permute(const std::uint32_t* values, const WarpOf<Narrow>& sources,
                                                 std::uint32_t members) {
  WarpOf<Narrow> results{};
#pragma GCC unroll 4
  for (unsigned i = 0; i < results.count; ++i) {
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < lanes_in<Narrow>; ++lane)
      results.vectors[i][lane] = values[sources.vectors[i][lane]];
    results.vectors[i] &= -(splat<Narrow>(members) >> sources.vectors[i] & 1);
  }
  return results;
}

template <ops::ShuffleMode mode>
GPUX_DETAIL_VECTOR const Step* shuffle(Block& block, const Step& step) {
  if (!have_met(block, step)) return general::meet(block, step);
  {
    const bool same_in_each_warp = (block.registers[step.b].form | block.registers[step.c].form) == Form::uniform;
    const Source<Narrow> values(block.registers, step.a);
    const Source<Narrow> b(block.registers, step.b);
    const Source<Narrow> c(block.registers, step.c);
    const Target<Narrow> target(block, step.result);
    const PredicateTarget found(block, step.out.size() > 1 ? step.out[1].slot : block.code.unused_predicate);
    const ThreadSet& active = block.paths.active();
    WarpOf<Narrow> sources{};
    std::uint32_t in_range = 0;
    for (unsigned warp = active.first_warp(); warp < active.end_warp(); ++warp) {
      if (active.mask()[warp] == 0) continue;
      if (!same_in_each_warp || warp == active.first_warp()) {
        in_range = 0;
        for (unsigned lane = 0; lane < warp_size; ++lane) {
          const ops::ShuffleSource source = ops::shuffle_source(mode, lane, b.lanes(warp)[lane], c.lanes(warp)[lane]);
          sources.vectors[lane / 8][lane % 8] = source.lane;
          in_range |= std::uint32_t{source.in_range} << lane;
        }
      }
      target.write(warp, active.mask()[warp], permute(values.lanes(warp), sources, active.mask()[warp]));
      found.write(warp, active.mask()[warp], in_range);
    }
  }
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
