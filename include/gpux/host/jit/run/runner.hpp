// Runs one block after another through compiled code.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include <gpux/host/jit/compiled.hpp>
#include <gpux/host/jit/run/hand_over.hpp>
#include <gpux/host/jit/run/server.hpp>
#include <gpux/host/jit/run/state.hpp>

namespace gpux::detail::host::jit {

/// A `BlockRunner`.
class Runner {
 public:
  Runner(Launch& launch, const interpreter::Code& code, const Compiled& compiled)
      : functions_(compiled.functions.data()), state_(launch, code, compiled.program), server_(state_) {}

  GPUX_DETAIL_HOT void start(std::uint64_t index) {
    region_ = 0;
    is_handed_over_ = !state_.exists();
    state_.is_prepared = false;
    state_.interpreter.move_to(index);
    if (is_handed_over_ || state_.block().launch.plan().shared.uses_reserved_bytes) state_.prepare_interpreter();
    if (is_handed_over_) return;
    state_.workspace().block = state_.block().surroundings.block;
    state_.workspace().multiprocessor = state_.block().surroundings.multiprocessor;
  }

  /// Runs until the block ends, or until it may be waiting for another.
  GPUX_DETAIL_HOT bool resume() {
    for (unsigned count = 0; !is_handed_over_; ++count) {
      if (count == (state_.program.can_poll ? polling_turn : longest_turn)) return false;
      run_region();
      if (state_.needs_settling || region_ == gangs_disagree) {
        if (!settle()) return true;
      }
      if (region_ == all_exited && !is_handed_over_) return true;
    }
    return state_.interpreter.resume();
  }

 private:
  /// In regions. A block can wait for another in ways that do not look like polling.
  static constexpr unsigned polling_turn = 1 << 10;
  static constexpr unsigned longest_turn = 1 << 16;

  GPUX_DETAIL_INLINE void run_region() {
    Workspace& workspace = state_.workspace();
    workspace.last_votes = workspace.votes;
    workspace.last_voters = workspace.voters;
    workspace.votes = workspace.voters = 0;
    if (state_.program.flushes) set_float_mode({.flushes = true});
    region_ = functions_[region_](&workspace);
    if (state_.program.flushes) set_float_mode({});
  }

  /// False after a fault.
  [[gnu::noinline]] bool settle() {
    state_.needs_settling = false;
    interpreter::Block& block = state_.block();
    if (state_.fault.error()) {
      block.launch.fail(block.index, *state_.fault.error());
      state_.fault.clear();
      state_.parked.clear();
      state_.diverted.clear();
      return false;
    }
    settle_diversions(state_);
    is_handed_over_ = !state_.parked.empty() || region_ == gangs_disagree;
    if (!is_handed_over_) return true;
    note_hand_over();
    hand_over(state_);
    return true;
  }

  void note_hand_over() {
    const Launch& launch = state_.block().launch;
    const auto& observer = launch.device().machine.on_hand_over;
    const bool is_dumped = Dump::is_wanted() && !std::exchange(has_dumped_, true);
    if (!observer && !is_dumped) return;
    const Step* step = state_.parked.empty() ? nullptr : state_.parked[0].step;
    while (step != nullptr && step->instruction == nullptr) step += step->table.empty() ? 1 : step->taken;
    const std::string place =
        step != nullptr ? launch.plan().image->place(step->instruction->line) : "different barriers";
    const std::string note =
        concat(launch.plan().kernel().function.name, ": the interpreter took over at ", place, '\n');
    if (observer) observer(note);
    if (is_dumped) static_cast<void>(Dump().write(".txt", note));  // Compiling has reported a bad folder.
  }

  const RegionFunction* functions_;
  BlockState state_;
  Server server_;
  std::uint32_t region_ = 0;  // The next to run.
  bool is_handed_over_ = false;
  bool has_dumped_ = false;
};

}  // namespace gpux::detail::host::jit
