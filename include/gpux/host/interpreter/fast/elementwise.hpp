// Runs a step as a loop over vectors. Only that loop is compiled for each instruction; all else here is shared.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <gpux/core/unroll.hpp>
#include <gpux/host/interpreter/block.hpp>
#include <gpux/host/interpreter/fast/float_vector.hpp>
#include <gpux/host/interpreter/fast/vector.hpp>
#include <gpux/host/interpreter/general/lanewise.hpp>
#include <gpux/host/kernel/float_mode.hpp>

namespace gpux::detail::host::interpreter {

/// A register's lanes. A uniform one is a single warp's, read again and again.
struct Source {
  const std::byte* lanes;
  std::size_t bytes_per_warp;

  [[nodiscard]] GPUX_DETAIL_INLINE const std::byte* of(unsigned warp) const { return lanes + warp * bytes_per_warp; }
};

/// What a loop works on. It computes every lane of each warp.
struct Batch {
  Source sources[3];  // NOLINT(modernize-avoid-c-arrays): see GPUX_DETAIL_HOT
  void* results;
  Slice<std::uint8_t> warps;
};

namespace fast {

/// As a function's source: a predicate, in the top bit of each lane. As its result: one that is stored as a predicate.
template <class V>
struct Truth {
  V lanes;
};

template <class T>
struct Part {
  static constexpr unsigned lanes = lanes_in<T>;
  GPUX_DETAIL_VECTOR_INLINE static T read(const std::byte* warp, unsigned lane) {
    return load<T>(warp + lane * sizeof(LaneOf<T>));
  }
};

template <class V>
struct Part<Truth<V>> {
  static constexpr unsigned lanes = lanes_in<V>;
  GPUX_DETAIL_VECTOR_INLINE static Truth<V> read(const std::byte* warp, unsigned lane) {
    return {from_bits<V>(load<std::uint32_t>(warp), lane)};
  }
};

template <auto function, class = decltype(function)>
struct LoopOver;

template <auto function, class Result, class... In>
struct LoopOver<function, Result (*)(In...)> {
  GPUX_DETAIL_VECTOR static void run(const Batch& batch) { over(batch, std::index_sequence_for<In...>{}); }

 private:
  template <std::size_t... i>
  GPUX_DETAIL_VECTOR_INLINE static void over(const Batch& shared, std::index_sequence<i...> /*sources*/) {
    const Batch batch = shared;  // No store can change a copy.
    for (const unsigned warp : batch.warps) {
      [[maybe_unused]] std::uint32_t bits = 0;
      GPUX_DETAIL_UNROLL(4)
      for (unsigned lane = 0; lane < warp_size; lane += Part<Result>::lanes) {
        const Result result = function(Part<In>::read(batch.sources[i].of(warp), lane)...);
        if constexpr (requires { result.lanes; }) {
          bits |= top_bits(result.lanes) << lane;
        } else {
          store(static_cast<LaneOf<Result>*>(batch.results) + std::size_t{warp} * warp_size + lane, result);
        }
      }
      if constexpr (requires(Result result) { result.lanes; }) static_cast<std::uint32_t*>(batch.results)[warp] = bits;
    }
  }
};

template <auto function>
inline constexpr Loop loop = LoopOver<function>::run;

/// Room for one warp's lanes.
struct alignas(32) Copies {
  std::byte bytes[warp_size * sizeof(Bits)];  // NOLINT(modernize-avoid-c-arrays): see GPUX_DETAIL_HOT
};

GPUX_DETAIL_VECTOR_INLINE Source source_of(RegisterFile& registers, Slot slot, Width width, Copies& copies) {
  Register& reg = registers[slot];
  if (reg.form != Form::uniform) {
    registers.expand(reg);
    return {reg.lanes<std::byte>(), bytes_per_warp(width)};
  }
  const Bits value = width == Width::predicate ? 0 - reg.affine.base : reg.affine.base;
  const Narrow vector = width == Width::wide ? reinterpret_cast<Narrow>(splat<Wide>(value)) : splat<Narrow>(value);
  GPUX_DETAIL_UNROLL(4)
  for (unsigned i = 0; i < 4; ++i) store(copies.bytes + i * sizeof vector, vector);
  if (width == Width::wide) {
    GPUX_DETAIL_UNROLL(4)
    for (unsigned i = 4; i < 8; ++i) store(copies.bytes + i * sizeof vector, vector);
  }
  return {copies.bytes, 0};
}

template <class V>
GPUX_DETAIL_VECTOR void blend_lanes(const ThreadSet& active, const LaneOf<V>* from, LaneOf<V>* to) {
  for (const unsigned warp : active.warps()) {
    const std::uint32_t mask = active.mask()[warp];
    GPUX_DETAIL_UNROLL(4)
    for (unsigned lane = 0; lane < warp_size; lane += lanes_in<V>) {
      const std::size_t thread = std::size_t{warp} * warp_size + lane;
      store(to + thread, choose(from_bits<V>(mask, lane), load<V>(from + thread), load<V>(to + thread)));
    }
  }
}

/// Gives `slot` the active threads' results, which lie in the spare register.
GPUX_DETAIL_VECTOR_INLINE void take_spare(Block& block, Slot slot, bool inverted = false) {
  Register& reg = block.registers[slot];
  Register& spare = block.registers[spare_slot(reg.width)];
  const ThreadSet& active = block.paths.active();
  const bool held = block.paths.is_held(slot);
  if (held) block.registers.expand(reg);
  reg.set_varying();
  if (reg.width == Width::predicate) {
    const Mask& mask = active.mask();
    const Mask& results = *spare.lanes<Mask>();
    *reg.lanes<Mask>() = without(*reg.lanes<Mask>(), mask) | (inverted ? without(mask, results) : mask & results);
  } else if (!held) {
    void* const storage = reg.storage;
    reg.storage = spare.storage;
    spare.storage = storage;
  } else if (reg.width == Width::wide) {
    blend_lanes<Wide>(active, spare.lanes<Bits>(), reg.lanes<Bits>());
  } else {
    blend_lanes<Narrow>(active, spare.lanes<std::uint32_t>(), reg.lanes<std::uint32_t>());
  }
}

/// The GPU has one f32 NaN.
GPUX_DETAIL_VECTOR inline void make_nans_canonical(const Batch& batch) {
  for (const unsigned warp : batch.warps) {
    std::uint32_t* lanes = static_cast<std::uint32_t*>(batch.results) + std::size_t{warp} * warp_size;
    const Narrow low = floats::compare<floats::Relation::ordered>(load<Narrow>(lanes), load<Narrow>(lanes + 8));
    const Narrow high = floats::compare<floats::Relation::ordered>(load<Narrow>(lanes + 16), load<Narrow>(lanes + 24));
    for (unsigned lane = top_bits(low & high) == 0xFF ? warp_size : 0; lane < warp_size; lane += lanes_in<Narrow>) {
      const auto value = load<Narrow>(lanes + lane);
      store(lanes + lane, choose(floats::is_number(value), value, splat<Narrow>(0x7FFF'FFFF)));
    }
  }
}

/// Replaces the results that the loop could not be sure of with those of the instruction's definition.
template <class V>
GPUX_DETAIL_VECTOR void settle_doubts(Block& block, const Step& step, const Batch& batch) {
  for (const unsigned warp : batch.warps) {
    LaneOf<V>* lanes = static_cast<LaneOf<V>*>(batch.results) + std::size_t{warp} * warp_size;
    std::uint32_t doubtful = 0;
    GPUX_DETAIL_UNROLL(8)
    for (unsigned lane = 0; lane < warp_size; lane += lanes_in<V>) {
      const V value = load<V>(lanes + lane);
      const bool of_floats = lane_bits<V> == 64 || step.doubt == Doubt::not_a_number;
      doubtful |= top_bits(of_floats ? ~floats::is_number(value) : reinterpret_cast<V>(value == floats::sign_bit<V>))
                  << lane;
    }
    for (const unsigned lane : LaneSet{doubtful & block.paths.active().mask()[warp]}) {
      lanes[lane] = static_cast<LaneOf<V>>(general::compute(block.registers, step, warp * warp_size + lane)[0]);
    }
  }
}

[[gnu::noinline]] GPUX_DETAIL_VECTOR inline const Step* run_loop(Block& block, const Step& step) {
  RegisterFile& registers = block.registers;
  if ((registers[step.a].form | registers[step.b].form | registers[step.c].form) == Form::uniform) {
    return general::lanewise(block, step);
  }
  Copies a;
  Copies b;
  Copies c;
  Batch batch;
  batch.sources[0] = source_of(registers, step.a, step.a_width, a);
  if (step.count > 1) batch.sources[1] = source_of(registers, step.b, step.b_width, b);
  if (step.count > 2) batch.sources[2] = source_of(registers, step.c, step.c_width, c);
  batch.warps = block.paths.active().warps();

  Register& target = registers[step.result];
  const bool needs_sources = step.doubt > Doubt::nan_bits;
  const bool in_place = !needs_sources && !step.inverted && !block.paths.is_held(step.result);
  batch.results = in_place ? target.storage : registers[spare_slot(target.width)].storage;

  const bool changes_mode = step.mode.flushes || step.mode.direction != Direction::nearest;
  if (changes_mode) set_float_mode(step.mode);
  step.loop(batch);
  if (changes_mode) set_float_mode({});

  if (step.doubt == Doubt::nan_bits) make_nans_canonical(batch);
  if (needs_sources) (target.width == Width::wide ? settle_doubts<Wide> : settle_doubts<Narrow>)(block, step, batch);
  in_place ? target.set_varying() : take_spare(block, step.result, step.inverted);
  return &step + 1;
}

/// The sources of a step, none of them varying.
struct AffineSources {
  const Box& box;
  const Affine& a;
  const Affine& b;
  const Affine& c;
};

/// False if the result is not affine.
using AffineRule = bool (*)(const AffineSources&, Affine& result);

template <AffineRule rule>
GPUX_DETAIL_HOT const Step* run_rule(Block& block, const Step& step) {
  const Register& a = block.registers[step.a];
  const Register& b = block.registers[step.b];
  const Register& c = block.registers[step.c];
  Affine result;
  if ((a.form | b.form | c.form) == Form::varying ||
      !rule({block.paths.active().box(), a.affine, b.affine, c.affine}, result)) {
    return run_loop(block, step);
  }
  block.assign(step.result, result);
  return &step + 1;
}

/// How a step can be run faster. Empty if it cannot.
struct Method {
  Loop loop = nullptr;
  Doubt doubt = Doubt::none;
  Handler run = run_loop;
};

template <auto function, AffineRule rule>
inline constexpr Method with_rule{.loop = loop<function>, .run = run_rule<rule>};

}  // namespace fast
}  // namespace gpux::detail::host::interpreter
