// How an engine calls the functions that define PTX's instructions.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host {
using namespace ptx::literals;  // NOLINT(google-build-using-namespace): a literal cannot be qualified
}

namespace gpux::detail::host::ops {

/// An operand's bits. In a source, those above the operand's type are zero, and `!p` has been applied. In a result they
/// are ignored.
using Bits = std::uint64_t;

/// An instruction whose results depend only on one thread's sources. `in` and `out` follow the order of the operands
/// that are read and written.
using LaneFunction = void (*)(const ptx::Instruction&, const Bits* in, Bits* out);

inline constexpr unsigned warp_size = 32;

/// One operand in each lane of a warp.
using Row = std::array<Bits, warp_size>;

/// Memory as the lanes of one warp see it. A bad access is the engine's to report: it writes nothing, or reads zeros.
class Memory {
 public:
  struct Place {
    unsigned lane;
    ptx::Space space;
    std::uint64_t address;
    unsigned alignment;
  };

  virtual void read(const Place& from, std::span<std::byte> to) = 0;
  virtual void write(std::span<const std::byte> from, const Place& to) = 0;

 protected:
  ~Memory() = default;
};

/// The lanes of a warp that have met at an instruction.
struct Warp {
  std::uint32_t members;    ///< Those that take part. The other lanes of `in` are zero, and of `out` ignored.
  unsigned index;           ///< Of the warp in its block.
  std::span<const Row> in;  ///< The operands that are read, addresses too, in order.
  std::span<Row> out;
  Memory& memory;
};

/// An instruction that the lanes of a warp carry out together.
using WarpFunction = void (*)(const ptx::Instruction&, const Warp&);

}  // namespace gpux::detail::host::ops
