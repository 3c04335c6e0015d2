// Turns a plain function of an instruction's sources into a `LaneFunction`.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops {

inline bool has_any(const ptx::Instruction& instruction, std::same_as<ptx::Modifier> auto... modifiers) {
  return (instruction.has(modifiers) || ...);
}

/// A source, which becomes whatever integer the function that receives it declares.
struct AnySource {
  Bits bits;

  template <std::integral T>
  constexpr operator T() const {  // NOLINT(google-explicit-constructor): the conversion is the point.
    return static_cast<T>(bits);
  }
};

template <class Result, class... Parameters>
consteval std::size_t arity_of(Result (* /*function*/)(Parameters...)) {
  return sizeof...(Parameters);
}

template <class Result, class First, class... Rest>
consteval bool takes_instruction(Result (* /*function*/)(First, Rest...)) {
  return std::same_as<First, const ptx::Instruction&>;
}

/// Calls `function` with `context`, followed by as many sources as it has parameters left.
template <auto function>
constexpr Bits call_with_sources(const Bits* in, const auto&... context) {
  return [&]<std::size_t... index>(std::index_sequence<index...>) {
    return static_cast<Bits>(function(context..., AnySource{in[index]}...));
  }(std::make_index_sequence<arity_of(function) - sizeof...(context)>{});
}

/// The same, with the instruction in front if that is the function's first parameter.
template <auto function>
Bits result_of(const ptx::Instruction& instruction, const Bits* in, const auto&... context) {
  if constexpr (takes_instruction(function)) {
    return call_with_sources<function>(in, instruction, context...);
  } else {
    return call_with_sources<function>(in, context...);
  }
}

/// An instruction with one result, which `function` gives.
template <auto function>
void lift(const ptx::Instruction& instruction, const Bits* in, Bits* out) {
  out[0] = result_of<function>(instruction, in);
}

/// Whether a type holds two values.
constexpr bool is_packed(ptx::Type type) {
  using enum ptx::Type;
  return type == f16x2 || type == bf16x2 || type == u16x2 || type == s16x2 || type == e4m3x2 || type == e5m2x2;
}

/// Applies `function`, of up to three sources, to their low and to their high 16 bits.
template <LaneFunction function>
void on_halves(const ptx::Instruction& instruction, const Bits* in, Bits* out) {
  const std::size_t source_count = instruction.operands.size() - 1;
  Bits packed = 0;
  for (unsigned shift = 0; shift < 32; shift += 16) {
    std::array<Bits, 3> halves{};
    for (std::size_t i = 0; i < source_count; ++i) halves[i] = (in[i] >> shift) & 0xffff;
    Bits result = 0;
    function(instruction, halves.data(), &result);
    packed |= (result & 0xffff) << shift;
  }
  out[0] = packed;
}

/// `function`, on each half if the instruction's type is packed.
template <LaneFunction function>
LaneFunction elementwise(const ptx::Instruction& instruction) {
  return is_packed(instruction.type()) ? on_halves<function> : function;
}

/// Calls `choose` with a value of the C++ type of a 16-, 32- or 64-bit integer. A bit type counts as unsigned.
template <class Choose>
LaneFunction for_integer(ptx::Type type, Choose choose) {
  const bool is_signed = ptx::is_signed(type);
  switch (is_packed(type) ? 16 : ptx::bits_of(type)) {
    case 16: return is_signed ? choose(std::int16_t{}) : choose(std::uint16_t{});
    case 32: return is_signed ? choose(std::int32_t{}) : choose(std::uint32_t{});
    default: return is_signed ? choose(std::int64_t{}) : choose(std::uint64_t{});
  }
}

}  // namespace gpux::detail::host::ops
