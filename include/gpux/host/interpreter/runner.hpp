// Interprets one block after another.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include <gpux/host/interpreter/block.hpp>
#include <gpux/host/interpreter/deadlock.hpp>
#include <gpux/host/ops/special_register.hpp>

namespace gpux::detail::host::interpreter {

/// A `BlockRunner`.
class Runner {
 public:
  Runner(Launch& launch, const Code& code, std::size_t shared_margin = 0) : block_(launch, code, shared_margin) {
    for (const auto& [preset, slot] : code.launch_presets) set(preset, slot);
  }

  /// Before the first block starts. The code must have been lowered for observers.
  template <std::derived_from<Observer> T, class... Arguments>
  void add_observer(Arguments&... arguments) {
    block_.observers.push_back(std::make_unique<T>(block_, arguments...));
  }

  GPUX_DETAIL_HOT void start(std::uint64_t index) {
    move_to(index);
    restart();
  }

  // Compiled code has a runner too, for the steps that it leaves to the interpreter and for blocks that it gives up.

  Block& block() { return block_; }

  GPUX_DETAIL_INLINE void move_to(std::uint64_t index) {
    ops::Surroundings& around = block_.surroundings;
    if (index == block_.index + 1 && around.block[0] + 1 < around.blocks[0]) {
      ++around.block[0];
    } else {
      around.block = ops::position_in(around.blocks, index);
    }
    around.multiprocessor = static_cast<std::uint32_t>(index) % around.multiprocessors;
    block_.index = index;
  }

  /// Once threads have been made ready at their steps.
  void take_over() { next_ = block_.paths.resume(); }

  /// Clears what the block before has left.
  GPUX_DETAIL_HOT void restart() {
    for (const auto& [preset, slot] : block_.code.block_presets) {
      block_.registers[slot].set_uniform(ops::special_value(preset.special, preset.value, block_.surroundings, 0));
    }
    for (const Slot slot : block_.code.read_before_written) block_.registers[slot].set_uniform(0);
    block_.registers[block_.code.frame].set_uniform(0);
    block_.paths.restart();
    block_.memory.restart();
    if (!block_.waiters.empty()) block_.barriers = {};
    for (ThreadState& thread : block_.threads) thread.restart();
    block_.last_loaded.clear();
    block_.call_bytes = 0;
    block_.arrivals.clear();
    next_ = &block_.code.steps[block_.code.entry];
    if (!block_.memory.exists())
      block_.fault = Error(Errc::out_of_memory, "no memory is left for a block's local memory");
    if (block_.fault) next_ = nullptr;
    block_.notify(&Observer::block_starts);
  }

  /// Runs until the block ends, or until it may be waiting for another.
  GPUX_DETAIL_HOT bool resume() {
    Paths& paths = block_.paths;
    block_.notify(&Observer::block_resumes);
    for (unsigned round = 1;; ++round) {
      block_.observers.empty() ? run_steps() : run_observed_steps();
      if (block_.fault || !paths.any_resting()) break;
      paths.wake_resting();
      next_ = paths.resume();
      if (paths.patience.take_polled_other_blocks() || round == rounds_in_a_turn) return false;
    }
    if (!block_.fault && paths.any_waiting()) block_.fail(deadlock_of(block_));
    if (block_.fault) block_.launch.fail(block_.index, *block_.fault);
    return true;
  }

 private:
  /// A block can wait for another in ways that do not look like polling.
  static constexpr unsigned rounds_in_a_turn = 16;

  GPUX_DETAIL_INLINE void run_steps() {
    for (const Step* step = next_; step != nullptr;) step = step->run(block_, *step);
  }

  void run_observed_steps() {
    for (const Step* step = next_; step != nullptr && !block_.fault; step = step->run(block_, *step)) {
      if (step->instruction != nullptr) block_.notify(&Observer::step_starts, *step);
      if (block_.fault) return;
    }
  }

  [[nodiscard]] Bits value_of(const Preset& preset, unsigned thread = 0) const {
    if (preset.kind == Preset::Kind::constant) return preset.value;
    if (preset.kind == Preset::Kind::special)
      return ops::special_value(preset.special, preset.value, block_.surroundings, thread);
    Bits bits = 0;
    std::memcpy(&bits, &block_.launch.parameters()[preset.value], bytes_of(preset.type));
    return RegisterFile::widen({0, Width::wide, preset.type}, bits);
  }

  void set(const Preset& preset, Slot slot) {
    Register& reg = block_.registers[slot];
    const Shape& shape = block_.shape;
    const Bits first = value_of(preset);
    if (!block_.code.slots[slot].can_vary) {
      reg.set_uniform(first);
    } else if (is_affine(preset.special)) {
      reg.set_affine({first, shape.width > 1 ? value_of(preset, 1) - first : 0,
                      shape.rows > 1 ? value_of(preset, shape.width) - first : 0});
    } else {
      for (unsigned thread = 0; thread < shape.threads; ++thread)
        reg.lanes<std::uint32_t>()[thread] = static_cast<std::uint32_t>(value_of(preset, thread));
      reg.set_varying();
    }
  }

  /// Rows count `tid.y` and `tid.z` together, so those are affine unless both vary.
  [[nodiscard]] bool is_affine(ptx::Special special) const {
    const ops::Triple& extents = block_.surroundings.threads;
    if (special == "%tid.y"_special || special == "%tid.z"_special) return extents[1] == 1 || extents[2] == 1;
    return special == "%tid.x"_special;
  }

  Block block_;
  const Step* next_ = nullptr;
};

}  // namespace gpux::detail::host::interpreter
