// Follows undefined bits through calls, and shows the checkers what `printf` reads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <gpux/host/check/kernel/spy.hpp>
#include <gpux/host/check/kernel/state.hpp>
#include <gpux/host/ops/print.hpp>

namespace gpux::detail::host::check {

class CallWatcher {
 public:
  explicit CallWatcher(BlockState& state) : state_(state), block_(state.block) {}

  void restart() {
    for (std::vector<Saved>& saved : saved_) saved.clear();
  }

  /// A recursive call reuses its caller's slots, so their taints are put aside as their values are.
  void call_starts(const Step& call) {
    state_.undefined.require(call, call.in[0], "decides a branch");
    const RegisterTaints& taints = state_.undefined.registers;
    for (const interpreter::Slot slot : call.saved) {
      const Use use = block_.registers.whole(slot);
      if (!taints.any(use)) continue;
      saved_.resize(block_.shape.threads);
      block_.paths.active().for_each([&](unsigned thread) {
        if (const Taint taint = taints.of(use, thread)) saved_[thread].push_back({depth_of(thread), slot, taint});
      });
    }
  }

  void values_leave(unsigned thread, std::span<const Use> values) {
    packed_.clear();
    for (const Use& use : values) {
      const Definedness& stack = state_.shadow.stack_of(thread);
      const Bits address = block_.registers.read(use, thread);
      const Taint taint = state_.undefined.registers.of(use, thread);
      for (std::size_t i = 0; i < interpreter::packed_size(use); ++i) {
        packed_.push_back(use.is_variable ? Taint{stack.defined[address + i] ^ 0xFFU, stack.origins[address + i]}
                                          : Taint{taint.bits >> (8 * i) & 0xFF, taint.origin});
      }
    }
  }

  /// Bytes beyond `size` count as defined, and so do those that no load has seen when they arrive in a register.
  void value_arrives(unsigned thread, std::size_t offset, std::size_t size, const Use& to) {
    Definedness& stack = state_.shadow.stack_of(thread);
    const Bits address = block_.registers.read(to, thread);
    Taint taint;
    for (std::size_t i = 0; i < interpreter::packed_size(to); ++i) {
      const Taint byte = i < size ? packed_[offset + i] : Taint{};
      if (to.is_variable) {
        stack.defined[address + i] = static_cast<std::uint8_t>(~byte.bits);
        stack.origins[address + i] = byte ? byte.origin : 0;
      } else if (byte && byte.origin != 0) {
        taint.bits |= byte.bits << (8 * i);
        taint.blame(byte.origin);
      }
    }
    if (!to.is_variable) state_.undefined.registers.set(to, thread, taint);
  }

  void function_starts(unsigned thread, const interpreter::Callee& callee, std::uint32_t stack_top,
                       std::uint32_t frame) {
    state_.shadow.open_frame(thread, *callee.routine, stack_top, frame);
    forget(thread, callee.read_before_written);
  }

  void function_returns(unsigned thread, const Step& call) {
    forget(thread, call.saved);
    take_saved(thread);
  }

  void stack_grows(unsigned thread, std::uint32_t old_top, std::uint32_t variable) {
    Definedness& stack = state_.shadow.stack_of(thread);
    stack.paint(old_top, variable, 0, no_variable);
    stack.paint(variable, block_.memory.stack_top(thread), 0, 0);
  }

  void system_is_called(const Step& step, unsigned thread, SystemCall function, std::span<const Bits> arguments) {
    const Culprit caller{block_.index, thread, step.instruction};
    take_saved(thread);
    values_leave(thread, std::span(step.in).subspan(1));
    const auto tainted = std::ranges::find_if(packed_, [](const Taint& byte) { return byte && byte.origin != 0; });
    if (tainted != packed_.end()) state_.undefined.report(*tainted, "is passed to the device's runtime", caller);
    if (!step.out.empty()) value_arrives(thread, 0, 0, step.out[0]);
    if (function != SystemCall::print) return;
    Spy spy(state_, step, thread / ops::warp_size);
    std::string unused;
    ops::print_formatted(spy, thread % ops::warp_size, arguments[0], arguments[1], unused);
    if (spy.taint()) state_.undefined.report(spy.taint(), "is printed", caller);
  }

 private:
  struct Saved {
    std::size_t depth;  ///< Of the caller.
    interpreter::Slot slot;
    Taint taint;
  };

  std::size_t depth_of(unsigned thread) { return block_.state_of(thread).activations.size(); }

  void take_saved(unsigned thread) {
    if (saved_.empty()) return;
    for (std::vector<Saved>& saved = saved_[thread]; !saved.empty() && saved.back().depth == depth_of(thread);) {
      state_.undefined.registers.set(saved.back().slot, thread, saved.back().taint);
      saved.pop_back();
    }
  }

  void forget(unsigned thread, std::span<const interpreter::Slot> slots) {
    for (const interpreter::Slot slot : slots) state_.undefined.registers.set(slot, thread, {});
  }

  BlockState& state_;
  Block& block_;
  std::vector<Taint> packed_;              // One for each byte.
  std::vector<std::vector<Saved>> saved_;  // For each thread.
};

}  // namespace gpux::detail::host::check
