// Tests of whether a step has the plain shape that a fast path expects.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include <gpux/host/interpreter/fast/elementwise.hpp>

namespace gpux::detail::host::interpreter::fast {

/// Whether the instruction has no modifier but these.
inline bool has_only(const Step& step, std::initializer_list<ptx::Modifier> allowed) {
  auto others = step.instruction->modifiers;
  for (const ptx::Modifier modifier : allowed) others.reset(static_cast<std::size_t>(modifier));
  return others.none();
}

/// Whether the slot's value can be used as it stands.
inline bool is_plain(const Use& use) { return use.width == width_of(use.type) && use.offset == 0 && !use.negated; }

inline bool is_plain(const Step& step, std::size_t sources) {
  return step.out.size() == 1 && is_plain(step.out[0]) && step.in.size() == sources &&
         std::ranges::all_of(step.in, [](const Use& use) { return is_plain(use); });
}

/// Calls `choose` with a value of the C++ type of a 16-, 32- or 64-bit integer. Gives nothing for any other type.
template <class Choose>
Method by_integer_type(ptx::Type type, Choose choose) {
  using enum ptx::Type;
  switch (type) {
    case b16:
    case u16: return choose(std::uint16_t{});
    case b32:
    case u32: return choose(std::uint32_t{});
    case b64:
    case u64: return choose(std::uint64_t{});
    case s16: return choose(std::int16_t{});
    case s32: return choose(std::int32_t{});
    case s64: return choose(std::int64_t{});
    default: return {};
  }
}

}  // namespace gpux::detail::host::interpreter::fast
