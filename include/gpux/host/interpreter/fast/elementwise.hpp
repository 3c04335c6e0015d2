// Makes a step out of a function on vectors, and out of its rule for affine values if it has one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <gpux/host/interpreter/block.hpp>
#include <gpux/host/interpreter/fast/float_vector.hpp>
#include <gpux/host/interpreter/fast/vector.hpp>
#include <gpux/host/interpreter/general/lanewise.hpp>

namespace gpux::detail::host::interpreter::fast {

/// A register to be read in vectors. A uniform one is a single warp's lanes, read again and again.
template <class V>
class Source {
 public:
  using Lane = LaneOf<V>;

  GPUX_DETAIL_VECTOR_INLINE Source(RegisterFile& registers, Slot slot) {
    Register& reg = registers[slot];
    if (reg.form == Form::uniform) {
#pragma GCC unroll 8
      for (unsigned lane = 0; lane < warp_size; lane += lanes_in<V>) store(copies_ + lane, splat<V>(reg.affine.base));
    } else {
      registers.expand(reg);
      lanes_ = reg.lanes<Lane>();
      stride_ = warp_size;
    }
  }
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  [[nodiscard]] GPUX_DETAIL_INLINE const Lane* lanes(unsigned warp) const { return lanes_ + warp * stride_; }
  [[nodiscard]] GPUX_DETAIL_VECTOR_INLINE V at(unsigned warp, unsigned lane) const {
    return load<V>(lanes(warp) + lane);
  }

 private:
  alignas(32) Lane copies_[warp_size];  // NOLINT(modernize-avoid-c-arrays): see GPUX_DETAIL_HOT
  const Lane* lanes_ = copies_;
  std::size_t stride_ = 0;
};

/// One warp's lanes.
template <class V>
struct WarpOf {
  static constexpr unsigned count = warp_size / lanes_in<V>;
  V vectors[count];  // NOLINT(modernize-avoid-c-arrays): see GPUX_DETAIL_HOT
};

/// A register to be written a warp at a time, after its step's sources have been set up.
template <class V>
class Target {
 public:
  GPUX_DETAIL_INLINE Target(Block& block, Slot slot)
      : register_(block.registers[slot]), lanes_(register_.lanes<LaneOf<V>>()), held_(block.paths.is_held(slot)) {
    if (held_) block.registers.make_varying(register_);
  }
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  GPUX_DETAIL_INLINE ~Target() { register_.set_varying(); }

  GPUX_DETAIL_VECTOR_INLINE void write(unsigned warp, std::uint32_t active, const WarpOf<V>& values) const {
    LaneOf<V>* lanes = lanes_ + std::size_t{warp} * warp_size;
    if (held_ && active != all_lanes) {
#pragma GCC unroll 8
      for (unsigned i = 0; i < values.count; ++i) {
        LaneOf<V>* part = lanes + i * lanes_in<V>;
        store(part, choose(from_bits<V>(active, i * lanes_in<V>), values.vectors[i], load<V>(part)));
      }
    } else {
#pragma GCC unroll 8
      for (unsigned i = 0; i < values.count; ++i) store(lanes + i * lanes_in<V>, values.vectors[i]);
    }
  }

 private:
  Register& register_;
  LaneOf<V>* lanes_;
  bool held_;
};

/// As `Target`, for a predicate.
class PredicateTarget {
 public:
  GPUX_DETAIL_INLINE PredicateTarget(Block& block, Slot slot) : register_(block.registers[slot]) {
    if (block.paths.is_held(slot)) block.registers.make_varying(register_);
  }
  PredicateTarget(const PredicateTarget&) = delete;
  PredicateTarget& operator=(const PredicateTarget&) = delete;
  GPUX_DETAIL_INLINE ~PredicateTarget() { register_.set_varying(); }

  GPUX_DETAIL_INLINE void write(unsigned warp, std::uint32_t active, std::uint32_t bits) const {
    std::uint32_t& word = register_.lanes<std::uint32_t>()[warp];
    word = (word & ~active) | (bits & active);
  }

 private:
  Register& register_;
};

/// The sources of a step, none of them varying.
struct AffineSources {
  const Box& box;
  const Affine& a;
  const Affine& b;
  const Affine& c;
};

/// False if the result is not affine.
using AffineRule = bool (*)(const AffineSources&, Affine& result);

/// The results of a vector function that may be wrong, and that the instruction's definition must give instead.
enum class Doubt : std::uint8_t { none, not_a_number, most_negative };

template <Doubt doubt, class V>
GPUX_DETAIL_VECTOR_INLINE V doubtful(V result) {
  if constexpr (doubt == Doubt::not_a_number) {
    return ~floats::is_number(result);
  } else {
    return reinterpret_cast<V>(result == floats::sign_bit<V>);
  }
}

template <class Lane>
[[gnu::noinline]] void ask_definition(Block& block, const Step& step, unsigned warp, std::uint32_t lanes,
                                      void* results) {
  for (const unsigned lane : LaneSet{lanes}) {
    const auto result = static_cast<Lane>(general::compute(block.registers, step, warp * warp_size + lane)[0]);
    __builtin_memcpy(static_cast<Lane*>(results) + lane, &result, sizeof result);
  }
}

template <auto function, auto rule, Doubt doubt, class = decltype(function)>
struct Elementwise;

template <auto function, auto rule, Doubt doubt, class Result, class... In>
struct Elementwise<function, rule, doubt, Result (*)(In...)> {
  GPUX_DETAIL_VECTOR static const Step* run(Block& block, const Step& step) {
    RegisterFile& registers = block.registers;
    const Register& a = registers[step.a];
    const Register& b = registers[step.b];
    const Register& c = registers[step.c];
    const Form form = a.form | b.form | c.form;
    if constexpr (!std::is_null_pointer_v<decltype(rule)>) {
      if (Affine result;
          form != Form::varying && rule({block.paths.active().box(), a.affine, b.affine, c.affine}, result)) {
        block.assign(step.result, result);
        return &step + 1;
      }
    }
    return on_lanes(block, step, form, std::index_sequence_for<In...>{});
  }

 private:
  template <std::size_t i>
  GPUX_DETAIL_INLINE static Slot source(const Step& step) {
    return i == 0 ? step.a : i == 1 ? step.b : step.c;
  }

  template <std::size_t... i>
  [[gnu::noinline]] GPUX_DETAIL_VECTOR static const Step* on_lanes(Block& block, const Step& step, Form form,
                                                                   std::index_sequence<i...> /*indices*/) {
    if (form != Form::uniform) {
      on_warps(block, step, Source<In>(block.registers, source<i>(step))...);
      return &step + 1;
    }
    const Result result = function(splat<In>(block.registers[source<i>(step)].affine.base)...);
    if constexpr (doubt != Doubt::none) {
      if (top_bits(doubtful<doubt>(result)) != 0) return general::lanewise(block, step);
    }
    block.assign_uniform(step.result, result[0]);
    return &step + 1;
  }

  GPUX_DETAIL_VECTOR_INLINE static void on_warps(Block& block, const Step& step, const Source<In>&... sources) {
    const ThreadSet& active = block.paths.active();
    const Target<Result> target(block, step.result);
    for (unsigned warp = active.first_warp(), end = active.end_warp(); warp < end; ++warp) {
      const std::uint32_t lanes = active.mask()[warp];
      if (lanes == 0) continue;
      WarpOf<Result> results;
#pragma GCC unroll 8
      for (unsigned i = 0; i < results.count; ++i)
        results.vectors[i] = function(sources.at(warp, i * lanes_in<Result>)...);
      if constexpr (doubt != Doubt::none) settle_doubts(block, step, warp, lanes, results);
      target.write(warp, lanes, results);
    }
  }

  GPUX_DETAIL_VECTOR_INLINE static void settle_doubts(Block& block, const Step& step, unsigned warp,
                                                      std::uint32_t active, WarpOf<Result>& results) {
    std::uint32_t lanes = 0;
#pragma GCC unroll 8
    for (unsigned i = 0; i < results.count; ++i)
      lanes |= top_bits(doubtful<doubt>(results.vectors[i])) << (i * lanes_in<Result>);
    if ((lanes & active) == 0) [[likely]]
      return;
    WarpOf<Result> copy = results;  // So that `results` can stay in the CPU's registers.
    ask_definition<LaneOf<Result>>(block, step, warp, lanes & active, &copy);
    results = copy;
  }
};

template <auto function, auto rule = nullptr, Doubt doubt = Doubt::none>
inline constexpr Handler elementwise = Elementwise<function, rule, doubt>::run;

}  // namespace gpux::detail::host::interpreter::fast
