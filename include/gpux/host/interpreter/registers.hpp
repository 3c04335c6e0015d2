// The registers of a block's threads, slot by slot.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include <gpux/host/interpreter/affine.hpp>
#include <gpux/host/interpreter/attributes.hpp>
#include <gpux/host/interpreter/code.hpp>
#include <gpux/host/interpreter/thread_set.hpp>

namespace gpux::detail::host::interpreter {

/// Ordered so that the bitwise or of several is the most general of them.
enum class Form : std::uint8_t { uniform = 0, affine = 1, varying = 3 };

GPUX_DETAIL_INLINE Form operator|(Form a, Form b) {
  return static_cast<Form>(static_cast<std::uint8_t>(a) | static_cast<std::uint8_t>(b));
}

/// A slot's contents. They mean something only for the threads that will still read them.
struct Register {
  Affine affine;            ///< Unless varying. For a predicate, 0 or 1.
  void* storage = nullptr;  ///< A lane for each thread; for a predicate, a word for each warp.
  Form form = Form::uniform;
  bool is_expanded = false;  ///< Whether the lanes hold the value. They always do if it is varying.
  Width width = Width::wide;

  template <class Lane>
  [[nodiscard]] GPUX_DETAIL_INLINE Lane* lanes() const {
    return static_cast<Lane*>(storage);
  }

  GPUX_DETAIL_INLINE void set_uniform(Bits value) {
    affine = {value, 0, 0};
    form = Form::uniform;
    is_expanded = false;
  }

  GPUX_DETAIL_INLINE void set_affine(Affine value) {
    if (width == Width::narrow) {
      value.per_column = extend<std::int32_t>(value.per_column);
      value.per_row = extend<std::int32_t>(value.per_row);
    }
    affine = value;
    form = value.is_uniform() ? Form::uniform : Form::affine;
    is_expanded = false;
  }

  GPUX_DETAIL_INLINE void set_varying() {
    form = Form::varying;
    is_expanded = true;
  }
};

/// Writes `first`, `first + step`, and so on.
template <class Lane>
GPUX_DETAIL_INLINE void fill_progression(Lane* lanes, unsigned count, Bits first, Bits step) {
  using Vector [[gnu::vector_size(16)]] = Lane;
  constexpr unsigned size = 16 / sizeof(Lane);
  Vector values{};
  for (unsigned i = 0; i < size; ++i) values[i] = static_cast<Lane>(first + i * step);
  unsigned i = 0;
  for (; i + size <= count; i += size, values += static_cast<Lane>(size * step)) {
    __builtin_memcpy(lanes + i, &values, sizeof values);
  }
  for (; i < count; ++i) lanes[i] = static_cast<Lane>(first + i * step);
}

class RegisterFile {
 public:
  RegisterFile(const Shape& shape, const std::vector<SlotFacts>& slots) : shape_(shape), registers_(slots.size()) {
    std::size_t lines = 0;
    for (const SlotFacts& slot : slots) lines += lines_for(slot);
    storage_.resize(lines);
    Line* next = storage_.data();
    for (std::size_t i = 0; i < slots.size(); ++i) {
      registers_[i].width = slots[i].width;
      registers_[i].storage = next;
      next += lines_for(slots[i]);
    }
  }

  GPUX_DETAIL_INLINE Register& operator[](Slot slot) { return first_[slot]; }

  /// Makes the lanes hold the value, and keeps its form.
  GPUX_DETAIL_INLINE void expand(Register& reg) const {
    if (!reg.is_expanded) fill(reg);
  }

  /// Before some threads' lanes are written while the others' must stay.
  GPUX_DETAIL_INLINE void make_varying(Register& reg) const {
    expand(reg);
    reg.form = Form::varying;
  }

  /// Changes the value for `threads` alone.
  [[gnu::noinline]] GPUX_DETAIL_HOT void blend(Register& reg, const ThreadSet& threads, const Affine& value) const {
    make_varying(reg);
    if (reg.width != Width::predicate) {
      for (const Run& run : threads.runs()) fill_run(reg, run, value);
      return;
    }
    Mask& holds = *reg.lanes<Mask>();
    holds = value.base != 0 ? holds | threads.mask() : without(holds, threads.mask());
  }

  Bits read(const Use& use, unsigned thread) {
    Register& reg = (*this)[use.slot];
    Bits bits = reg.affine.base;
    if (reg.form != Form::uniform) {
      expand(reg);
      switch (use.width) {
        case Width::predicate: bits = reg.lanes<std::uint32_t>()[thread / warp_size] >> (thread % warp_size); break;
        case Width::narrow: bits = reg.lanes<std::uint32_t>()[thread]; break;
        case Width::wide: bits = reg.lanes<Bits>()[thread]; break;
      }
    }
    return ((bits + use.offset) << use.unused_bits >> use.unused_bits) ^ Bits { use.negated };
  }

  /// A result as its slot holds it: a register that is wider than the operand gets its sign, or zeros.
  GPUX_DETAIL_INLINE static Bits widen(const Use& use, Bits bits) {
    bits <<= use.unused_bits;
    return use.is_signed ? static_cast<Bits>(static_cast<std::int64_t>(bits) >> use.unused_bits)
                         : bits >> use.unused_bits;
  }

  void write(const Use& use, unsigned thread, Bits bits) {
    Register& reg = (*this)[use.slot];
    make_varying(reg);
    bits = widen(use, bits);
    switch (use.width) {
      case Width::predicate: {
        std::uint32_t& word = reg.lanes<std::uint32_t>()[thread / warp_size];
        word = (word & ~(1U << thread % warp_size)) | static_cast<std::uint32_t>(bits) << thread % warp_size;
        break;
      }
      case Width::narrow: reg.lanes<std::uint32_t>()[thread] = static_cast<std::uint32_t>(bits); break;
      case Width::wide: reg.lanes<Bits>()[thread] = bits; break;
    }
  }

  /// All the bits of a slot, whichever register lives in it.
  Use whole(Slot slot) {
    const Width width = (*this)[slot].width;
    return {slot, width, width == Width::predicate ? ptx::Type::pred : ptx::Type::b64};
  }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];  // NOLINT(modernize-avoid-c-arrays)
  };

  /// The spare line keeps the same lane of different slots out of the same cache set.
  [[nodiscard]] std::size_t lines_for(const SlotFacts& slot) const {
    if (!slot.can_vary) return 0;
    if (slot.width == Width::predicate) return sizeof(Mask) / sizeof(Line);
    return shape_.warps * bytes_per_warp(slot.width) / sizeof(Line) + 1;
  }

  GPUX_DETAIL_INLINE static void fill_run(Register& reg, const Run& run, const Affine& value) {
    const Bits first = value.at(run.column, run.row);
    if (reg.width == Width::wide) {
      fill_progression(reg.lanes<Bits>() + run.first, run.count, first, value.per_column);
    } else {
      fill_progression(reg.lanes<std::uint32_t>() + run.first, run.count, first, value.per_column);
    }
  }

  [[gnu::noinline]] GPUX_DETAIL_HOT void fill(Register& reg) const {
    reg.is_expanded = true;
    if (reg.width == Width::predicate) {
      fill_progression(reg.lanes<std::uint32_t>(), shape_.warps, reg.affine.base != 0 ? all_lanes : 0, 0);
    } else if (reg.affine.per_row == reg.affine.per_column * shape_.width) {
      fill_run(reg, {0, shape_.threads, 0, 0}, reg.affine);
    } else {
      for (unsigned row = 0; row < shape_.rows; ++row)
        fill_run(reg, {row * shape_.width, shape_.width, 0, row}, reg.affine);
    }
  }

  Shape shape_;
  std::vector<Register> registers_;
  Register* first_ = registers_.data();
  std::vector<Line> storage_;
};

}  // namespace gpux::detail::host::interpreter
