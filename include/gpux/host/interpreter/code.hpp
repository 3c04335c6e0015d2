// A kernel as the interpreter runs it: steps that read and write the slots of a register file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <gpux/host/interpreter/attributes.hpp>
#include <gpux/host/kernel/float_mode.hpp>
#include <gpux/host/kernel/plan.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::interpreter {

/// PTX registers that are never live at once share a slot, which keeps the register file in the cache.
using Slot = std::uint32_t;

/// What a slot holds for each thread: a bit, 32 bits or 64. Above a register's own width its bits mean nothing.
enum class Width : std::uint8_t { predicate, narrow, wide };

constexpr Width width_of(ptx::Type type) {
  if (type == ptx::Type::pred) return Width::predicate;
  return bits_of(type) > 32 ? Width::wide : Width::narrow;
}

GPUX_DETAIL_INLINE std::size_t bytes_per_warp(Width width) {
  return width == Width::predicate ? 4 : std::size_t{128} * static_cast<unsigned>(width);
}

/// The first slots hold nothing from one step to the next. They take results that nobody reads, or that are not final.
GPUX_DETAIL_INLINE Slot spare_slot(Width width) { return static_cast<Slot>(width); }

struct SlotSet {
  std::vector<std::uint64_t> words;

  static std::size_t words_for(std::size_t slots) { return (slots + 63) / 64; }

  void insert(Slot slot) {
    if (slot / 64 >= words.size()) words.resize(slot / 64 + 1);
    words[slot / 64] |= std::uint64_t{1} << (slot % 64);
  }
  void erase(Slot slot) {
    if (slot / 64 < words.size()) words[slot / 64] &= ~(std::uint64_t{1} << (slot % 64));
  }
  [[nodiscard]] bool contains(Slot slot) const {
    return slot / 64 < words.size() && (words[slot / 64] >> (slot % 64) & 1) != 0;
  }
  [[nodiscard]] std::vector<Slot> members() const {
    std::vector<Slot> slots;
    for (Slot slot = 0; slot < words.size() * 64; ++slot) {
      if (contains(slot)) slots.push_back(slot);
    }
    return slots;
  }
};

/// An operand. Its value is that of the slot plus `offset`, cut to `type`.
struct Use {
  Use(Slot in_slot, Width slot_width, ptx::Type seen_as, std::uint64_t plus = 0)
      : offset(plus),
        slot(in_slot),
        type(seen_as),
        width(slot_width),
        unused_bits(static_cast<std::uint8_t>(64 - bits_of(seen_as))),
        is_signed(ptx::is_signed(seen_as) && seen_as != ptx::Type::s16x2) {}

  std::uint64_t offset;
  Slot slot;
  std::uint32_t variable_size = 0;
  bool is_variable = false;  ///< A call's `.param` variable, whose local address the value is.
  ptx::Type type;
  Width width;
  std::uint8_t unused_bits;
  bool is_signed;
  bool negated = false;
};

struct Batch;
struct Block;
struct Step;

/// Carries out a step for the block's active threads. Gives the next step, or null when no thread can go on.
using Handler = const Step* (*)(Block&, const Step&);

/// The part of a fast path that computes.
using Loop = void (*)(const Batch&);

/// Which of a loop's results may be wrong: an f32 NaN in its bits alone, or else any that has the given value.
enum class Doubt : std::uint8_t { none, nan_bits, not_a_number, most_negative };

struct alignas(64) Step {
  Handler run = nullptr;

  // What the fast paths need comes first, to share a cache line.
  Loop loop = nullptr;
  Slot result = 0;
  Slot a = 0;  ///< A source that is missing repeats the first.
  Slot b = 0;
  Slot c = 0;
  std::uint64_t offset = 0;  ///< Of the address.
  std::int32_t taken = 0;    ///< A branch's targets, counted from this step.
  std::int32_t skipped = 0;
  std::uint32_t site = 0;  ///< Numbers the steps that touch memory.
  ptx::Space space = ptx::Space::generic;
  std::uint8_t count = 0;  ///< Of a loop's sources, or of the values that an access moves.
  Width a_width{};
  Width b_width{};
  Width c_width{};
  FloatMode mode{};
  Doubt doubt = Doubt::none;
  bool inverted = false;  ///< Of a comparison that is run as its opposite.
  Slot values[4]{};       // NOLINT(modernize-avoid-c-arrays): what an access moves; see GPUX_DETAIL_HOT

  const ptx::Instruction* instruction = nullptr;
  ops::LaneFunction lane_function = nullptr;
  ops::WarpFunction warp_function = nullptr;
  std::vector<Use> in{};
  std::vector<Use> out{};
  std::vector<std::int32_t> table{};  ///< The targets of `brx`.
  /// For the steps at which threads can be left behind: what they, or their callers, may still read. It spans all
  /// slots.
  std::optional<SlotSet> live{};
  std::vector<Slot> saved{};  ///< What a recursive call must restore.
};

/// A barrier's sources are its number, the count of threads if there is one, and the predicate of `bar.red`.
inline bool has_thread_count(const Step& step) { return step.in.size() > 1 + step.out.size(); }

/// A slot that the kernel only reads.
struct Preset {
  enum class Kind : std::uint8_t { constant, parameter, special };

  Kind kind = Kind::constant;
  std::uint64_t value = 0;           ///< The constant, the parameter's offset, or the special register's number.
  ptx::Type type = ptx::Type::none;  ///< What the parameter is loaded as.
  ptx::Special special{};

  friend bool operator==(const Preset&, const Preset&) = default;
  friend auto operator<=>(const Preset&, const Preset&) = default;
};

struct PresetSlot {
  Preset preset;
  Slot slot;
};

struct Callee {
  const Routine* routine = nullptr;  ///< Null if the module does not define it.
  std::optional<SystemCall> system_call{};
  std::size_t entry = 0;
  std::vector<Slot> read_before_written{};
  std::vector<Use> parameters{};
  std::vector<Use> results{};
};

struct SlotFacts {
  Width width;
  bool can_vary;  ///< Between threads. Otherwise it needs no lanes.
};

struct Code {
  std::vector<Step> steps;  ///< Callees first, so that they return before their callers' other threads go on.
  std::size_t entry = 0;
  std::vector<SlotFacts> slots;
  std::vector<PresetSlot> launch_presets;
  std::vector<PresetSlot> block_presets;
  std::vector<Slot> read_before_written;
  Slot frame = 0;               ///< The local address of the running function's frame; the kernel's is 0.
  SlotSet live_across_calls;    ///< What the callers of a function may still need.
  std::vector<Callee> callees;  ///< By the function's index in the module.
  std::uint32_t sites = 0;
  std::uint64_t live_sets = 0;  ///< At most this many steps have one.
};

}  // namespace gpux::detail::host::interpreter
