// The memory of compiled code while it runs one block, and the interpreter that stands behind it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <vector>

#include <gpux/core/round_up.hpp>
#include <gpux/host/interpreter/runner.hpp>
#include <gpux/host/jit/program.hpp>
#include <gpux/host/jit/run/first_fault.hpp>
#include <gpux/host/jit/run/stored.hpp>
#include <gpux/host/jit/run/threads.hpp>

namespace gpux::detail::host::jit {

/// Lanes that have stopped where only the interpreter can take them further.
struct Parked {
  unsigned gang;
  std::uint32_t lanes;
  const Step* step;
  std::uint32_t scope;
  std::vector<std::pair<Slot, ops::Row>> slots{};
};

/// Lanes at a barrier whose gang has others elsewhere, with a copy of its memory.
struct Diverted {
  unsigned gang;
  std::uint32_t lanes;
  std::uint32_t region;
  std::vector<std::byte> memory;
};

class BlockState {
 public:
  BlockState(Launch& launch, const interpreter::Code& code, const Program& of_program)
      : program(of_program),
        interpreter(launch, code, program.shared_margin),
        storage_(
            allocate_zeroed(program.workspace.size() + program.gangs.size() * program.gang_memory.size() + cache_line)),
        bytes_(host_pointer(round_up(reinterpret_cast<std::uintptr_t>(storage_.get()), cache_line))) {
    if (!exists()) return;
    ::new (bytes_) Workspace{};
    workspace().gang_memory = bytes_ + program.workspace.size();
    workspace().gang_bytes = program.gang_memory.size();
    workspace().shared = block().memory.shared().data();
    workspace().shared_end = static_cast<std::uint32_t>(block().memory.shared().size());
    for (const auto& [slot, place] : program.presets)
      write_as<Bits>(bytes_ + place, block().registers[slot].affine.base);
  }

  /// False if the process had no memory for it.
  [[nodiscard]] bool exists() { return storage_ != nullptr && block().memory.exists(); }

  [[nodiscard]] GPUX_DETAIL_INLINE std::byte* bytes() const { return bytes_; }
  [[nodiscard]] GPUX_DETAIL_INLINE Workspace& workspace() const {
    return *std::launder(reinterpret_cast<Workspace*>(bytes_));
  }
  GPUX_DETAIL_INLINE interpreter::Block& block() { return interpreter.block(); }

  [[nodiscard]] std::byte* memory_of(unsigned gang) const {
    return workspace().gang_memory + gang * workspace().gang_bytes;
  }
  /// The gang's entry in `Program::masks` or `arrivals`.
  [[nodiscard]] std::byte* entry_of(unsigned gang, std::uint32_t array) const {
    return bytes_ + array + std::size_t{4} * gang;
  }

  [[nodiscard]] ops::Row evaluate(const Stored& stored, unsigned gang) const {
    return Evaluation::of(stored, stored.is_at_home ? memory_of(gang) : bytes_);
  }

  Threads threads(unsigned gang, std::uint32_t lanes) { return {block(), program.gangs[gang], lanes}; }

  /// Most blocks never need the interpreter.
  void prepare_interpreter() {
    if (!std::exchange(is_prepared, true)) interpreter.restart();
  }

  const Program& program;
  interpreter::Runner interpreter;
  bool is_prepared = false;
  bool needs_settling = false;  ///< Whether the region that has just run left any of the following.
  std::vector<Parked> parked;
  std::vector<Diverted> diverted;
  FirstFault fault;

 private:
  Zeroed storage_;
  std::byte* bytes_;
};

}  // namespace gpux::detail::host::jit
