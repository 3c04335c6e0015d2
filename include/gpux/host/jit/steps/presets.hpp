// The slots that a kernel only reads: constants, parameters and special registers.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <gpux/host/jit/data/datum.hpp>
#include <gpux/host/jit/ir/memory.hpp>
#include <gpux/host/jit/translation.hpp>

namespace gpux::detail::host::jit {

/// The address of a constant table.
inline Value table_of(ir::Builder& builder, const std::string& name, const std::vector<Bits>& numbers) {
  const std::string type = '[' + std::to_string(numbers.size()) + " x i32]";
  std::string list;
  for (const Bits number : numbers)
    list += (list.empty() ? "[" : ", ") + builder.typed(builder.constant(ir::i32, number));
  builder.module().set(name, '@' + name + " = internal constant " + type + ' ' + list + "], align 64");
  return builder.literal(ir::i64, "ptrtoint (" + type + "* @" + name + " to i64)");
}

/// The entry of `numbers` for the running gang.
inline Value of_gang(const Value& gang, const std::string& name, const std::vector<Bits>& numbers) {
  const Bits step = numbers.size() > 1 ? numbers[1] - numbers[0] : 0;
  const bool is_linear = numbers == ir::progression(static_cast<unsigned>(numbers.size()), numbers[0], step);
  const Value entry = is_linear
                          ? gang * step + numbers[0]
                          : load_invariant(ir::i32, table_of(*gang.builder, name, numbers) + resize(gang, ir::i64) * 4);
  Bits all = 0;
  for (const Bits number : numbers) all |= number;
  return knowing_most(knowing_zeros(entry, static_cast<unsigned>(std::countr_zero(all))), std::ranges::max(numbers));
}

/// A special register that differs between threads: a base for each gang and one pattern, wherever that is so.
inline Datum of_threads(const Gangs& gangs, const Value& gang, ptx::Special special) {
  const unsigned axis = static_cast<unsigned>(special) - static_cast<unsigned>("%tid.x"_special);
  const auto at = [&](unsigned number, unsigned lane) -> Bits {
    if (axis < 3) return gangs.extents()[axis] > 1 ? gangs[number].positions[lane][axis] : 0;
    return ops::special_value(special, 0, {.threads = gangs.extents()}, number * warp_size + lane);
  };
  std::vector<Bits> all;
  std::vector<Bits> bases;
  bool has_one_pattern = true;
  for (unsigned number = 0; number < gangs.size(); ++number) {
    bases.push_back(at(number, 0) - at(0, 0));
    for (unsigned lane = 0; lane < warp_size; ++lane) all.push_back(at(number, lane));
    for (const unsigned lane : LaneSet{gangs[number].mask})
      has_one_pattern &= at(number, lane) == bases.back() + at(0, lane);
  }
  const std::string name = "special." + std::to_string(static_cast<unsigned>(special));
  if (has_one_pattern)
    return tidied({of_gang(gang, name, bases), pattern_of([&](unsigned lane) { return at(0, lane); })});
  const ir::Type type = ir::i32.times(warp_size);
  return datum_of(load_invariant(type, table_of(*gang.builder, name, all) + resize(gang, ir::i64) * type.bytes()));
}

class Presets {
 public:
  /// Reads what is the same for all gangs.
  Presets(const Translation& translation, const Value& workspace) : translation_(translation) {
    ir::Builder& builder = *workspace.builder;
    for (const auto& [slot, place] : translation.program.presets) set(slot, load_invariant(ir::i64, workspace + place));
    for (const auto& [preset, slot] : translation.code.launch_presets) {
      const unsigned axis = static_cast<unsigned>(preset.special) - static_cast<unsigned>("%ntid.x"_special);
      if (preset.kind == interpreter::Preset::Kind::constant) set(slot, builder.constant(ir::i64, preset.value));
      if (axis < 3) set(slot, builder.constant(ir::i32, translation.variant.threads[axis]));
    }
    for (const auto& [preset, slot] : translation.code.block_presets) set(slot, of_block(preset.special, workspace));
  }

  void enter_gang(const Value& gang) {
    for (const auto& [preset, slot] : translation_.code.launch_presets) {
      if (translation_.code.slots[slot].can_vary)
        data_.insert_or_assign(slot, of_threads(translation_.program.gangs, gang, preset.special));
    }
  }

  /// Null for any other slot.
  [[nodiscard]] const Datum* find(Slot slot) const {
    const auto found = data_.find(slot);
    return found != data_.end() ? &found->second : nullptr;
  }

  /// Clocks change.
  void set(Slot slot, const Value& value) { data_.insert_or_assign(slot, datum_of(value)); }

 private:
  [[nodiscard]] Value of_block(ptx::Special special, const Value& workspace) const {
    if (special == "%smid"_special) return load_invariant(ir::i32, workspace + offsetof(Workspace, multiprocessor));
    const auto axis = static_cast<unsigned>(name_of(special).back() - 'x');
    const Value position = load_invariant(ir::i32, workspace + (offsetof(Workspace, block) + std::size_t{4} * axis));
    if (axis > 0) return knowing_most(position, 0xFFFF);
    const Variant& variant = translation_.variant;
    return variant.has_short_rows ? knowing_most(position, (1U << 31) / variant.threads[0] - 1) : position;
  }

  const Translation& translation_;
  std::map<Slot, Datum> data_;
};

}  // namespace gpux::detail::host::jit
