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

  /// A recursive call has used the caller's slots, whose taints were not saved with them.
  void function_returns(unsigned thread, const Step& call) { forget(thread, call.saved); }

  void stack_grows(unsigned thread, std::uint32_t old_top, std::uint32_t begin) {
    Definedness& stack = state_.shadow.stack_of(thread);
    stack.paint(old_top, begin, 0, no_variable);
    stack.paint(begin, block_.memory.stack_top(thread), 0, 0);
  }

  void system_is_called(const Step& step, unsigned thread, SystemCall function, std::span<const Bits> arguments) {
    const Culprit caller{block_.index, thread, step.instruction};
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
  void forget(unsigned thread, std::span<const interpreter::Slot> slots) {
    for (const interpreter::Slot slot : slots) state_.undefined.registers.set(slot, thread, {});
  }

  BlockState& state_;
  Block& block_;
  std::vector<Taint> packed_;  // One for each byte.
};

}  // namespace gpux::detail::host::check
