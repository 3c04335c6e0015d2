// Moves data between a gang's lanes and the interpreter's threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <gpux/host/interpreter/block.hpp>
#include <gpux/host/jit/program.hpp>
#include <gpux/host/jit/run/stored.hpp>

namespace gpux::detail::host::jit {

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
