// Translates a kernel to LLVM IR, with a function for each region.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include <gpux/host/jit/flow/walk.hpp>
#include <gpux/host/jit/translation.hpp>

namespace gpux::detail::host::jit {

inline std::string function_name(std::size_t region) { return "region" + std::to_string(region); }

/// Whether the kernel can tell which threads share a warp.
inline bool depends_on_warps(const interpreter::Code& code) {
  const auto names_warps = [&](const interpreter::PresetSlot& entry) {
    return code.slots[entry.slot].can_vary && !name_of(entry.preset.special).starts_with("%tid");
  };
  return std::ranges::any_of(code.launch_presets, names_warps) || std::ranges::any_of(code.steps, [](const Step& step) {
           return is_meeting(step) || is(step, "activemask"_op) || (is(step, "ld"_op) && polls(step));
         });
}

/// Gives the emitter a flow with the gang's lanes, or goes to `idle` if it has none.
inline void start_gang(Emitter& e, const Region& region, const Barriers& barriers, ir::Label idle) {
  const Program& program = e.translation.program;
  std::vector<Bits> masks(program.gangs.size());
  for (unsigned gang = 0; gang < program.gangs.size(); ++gang) masks[gang] = program.gangs[gang].mask;
  const Value place = barriers.place_of_gang(program.masks);
  const Value mask = region.barrier != nullptr ? load(ir::i32, place) : of_gang(e.gang, "masks", masks);
  e.builder.continue_if(nonzero(mask), idle, Odds::mostly);
  e.flow.party = {0, region.is_full ? mask.like(masks[0]) : mask};
  e.builder.set(e.alive, e.mask());
  store(mask.like(0), place);

  const Value gang_bytes = load_invariant(ir::i64, e.field(offsetof(Workspace, gang_bytes)));
  e.gang_memory =
      load_invariant(ir::i64, e.field(offsetof(Workspace, gang_memory))) + resize(e.gang, ir::i64) * gang_bytes;
  e.presets.enter_gang(e.gang);
}

inline void write_region(Translation& translation, std::size_t number, const Outline& outline) {
  const Region region = translation.program.regions[number];
  Emitter e(translation);
  ir::Builder& builder = e.builder;
  Barriers barriers(e);
  const ir::Variable gang = builder.variable(ir::i32);
  const ir::Label again = builder.label();
  const ir::Label next_gang = builder.label();
  builder.set(gang, e.constant(ir::i32, 0));
  builder.fall_into(again);
  e.gang = builder.get(gang);
  start_gang(e, region, barriers, next_gang);
  region.barrier != nullptr ? barriers.leave(region) : clear(e, translation.code.read_before_written);
  Walk(e, outline, barriers).write();
  builder.jump(next_gang);

  builder.begin(e.abandon);
  store(e.constant(ir::i32, 0), e.field(offsetof(Workspace, is_doomed)));
  builder.fall_into(next_gang);
  builder.set(gang, e.gang + 1);
  builder.continue_if(equal(e.gang + 1, translation.program.gangs.size()), again);
  builder.emit(ir::nothing, "ret " + builder.typed(barriers.agreement()));
  builder.define(function_name(number), "i32");
}

struct Translated {
  Program program;
  std::string text;

  Costs costs;
};

/// Regions are written again until each fits what all its barriers bring.
inline Translated translate_for(const KernelPlan& plan, const interpreter::Code& code, const Variant& variant,
                                const Target& target, Gangs::Kind kind) {
  Program program{Gangs(variant.threads, kind)};
  program.flushes = lanes::wants_flushing(plan, target);
  program.can_poll = std::ranges::any_of(code.steps, polls);
  Translation translation(plan, code, variant, target, program);
  std::deque<Outline> outlines;
  do {
    translation.restart();
    for (std::size_t number = 0; number < program.regions.size(); ++number) {
      const Region& region = program.regions[number];
      const Step* start = region.barrier != nullptr ? region.barrier + 1 : &code.steps[code.entry];
      if (number == outlines.size()) outlines.emplace_back(translation.itinerary.graph_from(start, region.scope));
      write_region(translation, number, outlines[number]);
    }
  } while (translation.has_changed);
  std::string text = translation.module.text();
  return {std::move(program), std::move(text), translation.costs};
}

/// The program points into the code. Ragged loops that mostly gather, as over sparse rows, gain nothing from vectors.
inline Translated translate(const KernelPlan& plan, const interpreter::Code& code, const Variant& variant,
                            const Target& target) {
  if (depends_on_warps(code)) return translate_for(plan, code, variant, target, Gangs::Kind::warps);
  Translated in_gangs = translate_for(plan, code, variant, target, Gangs::Kind::boxes);
  const bool has_locals = std::ranges::any_of(in_gangs.program.scopes, &Scope::stack_top);
  if (has_locals || !in_gangs.costs.favour_single_threads(in_gangs.program.gangs)) return in_gangs;
  return translate_for(plan, code, variant, target, Gangs::Kind::single_threads);
}

}  // namespace gpux::detail::host::jit
