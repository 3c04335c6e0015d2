// Reads the data that compiled code has stored, and moves data between gangs and the interpreter's threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <gpux/host/interpreter/block.hpp>
#include <gpux/host/jit/data/algebra.hpp>
#include <gpux/host/jit/program.hpp>

namespace gpux::detail::host::jit {

template <class T>
GPUX_DETAIL_INLINE T read_as(const std::byte* bytes) {
  T value{};
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <class T>
GPUX_DETAIL_INLINE void write_as(std::byte* bytes, Bits bits) {
  const auto value = static_cast<T>(bits);
  std::memcpy(bytes, &value, sizeof value);
}

/// What a stored datum holds in each lane.
class Evaluation {
 public:
  /// `memory` is the workspace, or the gang's if the datum is at home.
  static ops::Row of(const Stored& stored, const std::byte* memory) {
    return Evaluation(memory, stored.places.data()).row(stored.form);
  }

 private:
  Evaluation(const std::byte* memory, const std::uint32_t* places) : memory_(memory), place_(places) {}

  ops::Row row(const Form& form) {
    ops::Row lanes = form.is_vector() ? vector(form) : formula(form);
    if (form.nans == Nans::loose) std::ranges::replace_if(lanes, is_nan, canonical_nan);
    return lanes;
  }

  GPUX_DETAIL_HOT ops::Row formula(const Form& form) {
    ops::Row sum = form.offsets;
    const Bits base = scalar(form.base);
    for (const Term& term : form.terms) {
      const Bits scale = scalar(term.scale);
      const Bits sign = term.is_signed ? Bits{1} << (term.index->element().bits() - 1) : 0;
      const ops::Row index = row(*term.index);
      for (unsigned lane = 0; lane < warp_size; ++lane) sum[lane] += scale * ((index[lane] ^ sign) - sign);
    }
    const Bits all = form.element().all_ones();
    for (Bits& bits : sum) bits = (bits + base) & all;
    return sum;
  }

  Bits scalar(const Value& value) {
    if (!is_hole(value)) return value.bits;
    const std::byte* bytes = memory_ + *place_++;
    if (value.type == ir::i1) return read_as<std::uint8_t>(bytes);
    return value.type == ir::i32 ? read_as<std::uint32_t>(bytes) : read_as<Bits>(bytes);
  }

  GPUX_DETAIL_HOT ops::Row vector(const Form& form) {
    const std::byte* bytes = memory_ + *place_++;
    if (form.element() == ir::i64) return read_as<ops::Row>(bytes);
    if (form.element() == ir::i1)
      return pattern_of([&](unsigned lane) { return read_as<std::uint32_t>(bytes) >> lane & 1; });
    return pattern_of([&](std::size_t lane) { return read_as<std::uint32_t>(bytes + 4 * lane); });
  }

  const std::byte* memory_;
  const std::uint32_t* place_;
};

/// Some lanes of one gang, as the interpreter's threads.
class Threads {
 public:
  Threads(interpreter::Block& block, const Gangs::Gang& gang, std::uint32_t lanes)
      : block_(block), gang_(gang), lanes_(lanes) {}

  [[nodiscard]] LaneSet lanes() const { return {lanes_}; }
  unsigned operator[](unsigned lane) const { return gang_.threads[lane]; }

  [[nodiscard]] GPUX_DETAIL_HOT interpreter::Mask mask() const {
    interpreter::Mask mask{};
    for (const unsigned lane : lanes()) mask[(*this)[lane] / warp_size] |= 1U << (*this)[lane] % warp_size;
    return mask;
  }

  /// The lanes of other threads stay.
  void write(Slot slot, const ops::Row& row) const {
    const Use whole = block_.registers.whole(slot);
    for (const unsigned lane : lanes()) block_.registers.write(whole, (*this)[lane], row[lane]);
  }

  /// The lanes of other threads are lost.
  GPUX_DETAIL_HOT void overwrite(Slot slot, const ops::Row& row) const {
    interpreter::Register& reg = block_.registers[slot];
    reg.set_varying();
    if (reg.width == interpreter::Width::predicate) {
      write(slot, row);
    } else if (reg.width == interpreter::Width::wide) {
      for (const unsigned lane : lanes()) reg.lanes<Bits>()[(*this)[lane]] = row[lane];
    } else {
      for (const unsigned lane : lanes())
        reg.lanes<std::uint32_t>()[(*this)[lane]] = static_cast<std::uint32_t>(row[lane]);
    }
  }

  /// As compiled code reads a vector, or the first lane's value if `is_uniform`.
  GPUX_DETAIL_HOT void read(Slot slot, bool is_uniform, std::byte* to) const {
    const Use whole = block_.registers.whole(slot);
    Bits conditions = 0;
    for (const unsigned lane : is_uniform ? LaneSet{lanes_ & (0 - lanes_)} : lanes()) {
      const Bits bits = block_.registers.read(whole, (*this)[lane]);
      const std::size_t place = is_uniform ? 0 : lane;
      conditions |= (bits & 1) << place;
      whole.width == interpreter::Width::wide ? write_as<Bits>(to + 8 * place, bits)
                                              : write_as<std::uint32_t>(to + 4 * place, bits);
    }
    if (whole.width == interpreter::Width::predicate) write_as<std::uint32_t>(to, conditions);
  }

  /// Copies a lane's local addresses from `begin` to `end`, from the gang's memory to the interpreter's or back.
  GPUX_DETAIL_HOT void copy_locals(std::byte* gang_memory, unsigned lane, Bits begin, Bits end, bool is_back) const {
    std::byte* stack = block_.memory.stack_of((*this)[lane]);
    for (Bits address = begin / 4 * 4; address < end; address += 4) {
      std::byte* interleaved = gang_memory + local_place(address, lane);
      is_back ? std::memcpy(interleaved, stack + address, 4) : std::memcpy(stack + address, interleaved, 4);
    }
  }

 private:
  interpreter::Block& block_;
  const Gangs::Gang& gang_;
  std::uint32_t lanes_;
};

}  // namespace gpux::detail::host::jit
