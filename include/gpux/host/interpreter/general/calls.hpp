// Calls, returns and the stack. Each thread keeps its own return addresses, out of the kernel's reach.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include <gpux/core/round_up.hpp>
#include <gpux/host/interpreter/block.hpp>
#include <gpux/host/interpreter/general/system_calls.hpp>

namespace gpux::detail::host::interpreter::general {

/// Arguments and results pass through `Block::arguments`, since a recursive call's ends share their slots.
inline void pack(Block& block, unsigned thread, std::span<const Use> values) {
  block.notify(&Observer::values_leave, thread, values);
  block.arguments.clear();
  for (const Use& use : values) {
    const Bits bits = block.registers.read(use, thread);
    const std::byte* from =
        use.is_variable ? block.memory.stack_of(thread) + bits : reinterpret_cast<const std::byte*>(&bits);
    block.arguments.insert(block.arguments.end(), from, from + packed_size(use));
  }
}

inline void deliver(Block& block, unsigned thread, std::span<const std::byte> from, const Use& to) {
  Bits bits = 0;
  void* target =
      to.is_variable ? static_cast<void*>(block.memory.stack_of(thread) + block.registers.read(to, thread)) : &bits;
  std::copy_n(from.begin(), std::min(from.size(), packed_size(to)), static_cast<std::byte*>(target));
  if (!to.is_variable) block.registers.write(to, thread, bits);
}

/// A function pointer may have been cast, so the two sides need not agree.
inline void unpack(Block& block, unsigned thread, std::span<const Use> packed, std::span<const Use> targets) {
  std::span<const std::byte> rest = block.arguments;
  for (std::size_t i = 0; i < std::min(packed.size(), targets.size()); ++i) {
    block.notify(&Observer::value_arrives, thread, block.arguments.size() - rest.size(), packed_size(packed[i]),
                 targets[i]);
    deliver(block, thread, rest.first(packed_size(packed[i])), targets[i]);
    rest = rest.subspan(packed_size(packed[i]));
  }
}

inline void enter_system(Block& block, const Step& step, unsigned thread, SystemCall function) {
  SystemArguments arguments{};
  for (std::size_t i = 0; i < std::min(arguments.size(), step.in.size() - 1); ++i) {
    pack(block, thread, std::span(step.in).subspan(i + 1, 1));
    std::copy_n(block.arguments.begin(), std::min(sizeof(Bits), block.arguments.size()),
                reinterpret_cast<std::byte*>(&arguments[i]));
  }
  const Bits result = call_system(block, step, thread, function, arguments);
  if (!step.out.empty()) deliver(block, thread, std::as_bytes(std::span(&result, 1)), step.out[0]);
}

inline bool move_stack_top(Block& block, const Step& step, unsigned thread, std::uint64_t top) {
  if (block.memory.set_stack_top(thread, top)) return true;
  block.fail(FaultKind::stack_overflow,
             "the thread needs over " + counted(most_stack_bytes, "byte") + " of local memory", step, thread);
  return false;
}

inline std::uint64_t call_bytes(const Step& call, const Callee& callee) {
  return sizeof(Activation) + call.saved.size() * sizeof(Bits) + callee.routine->frame.size;
}

/// All of a call but its arguments. False after a fault.
inline bool push_activation(Block& block, const Step& step, unsigned thread, const Callee& callee) {
  ThreadState& state = block.state_of(thread);
  if (state.activations.size() == deepest_call) {
    block.fail(FaultKind::stack_overflow, "calls nest more than " + std::to_string(deepest_call) + " deep", step,
               thread);
    return false;
  }
  block.call_bytes += call_bytes(step, callee);
  if (block.call_bytes > most_call_bytes) {
    block.fail(FaultKind::stack_overflow, "the block's calls hold over " + counted(most_call_bytes, "byte"), step,
               thread);
    return false;
  }
  RegisterFile& registers = block.registers;
  for (const Slot slot : step.saved) state.saved_registers.push_back(registers.read(registers.whole(slot), thread));
  const Use frame = registers.whole(block.code.frame);
  const std::uint32_t top = block.memory.stack_top(thread);
  state.activations.push_back({&step, &callee, static_cast<std::uint32_t>(registers.read(frame, thread)), top});

  const std::uint64_t begin = round_up(top, callee.routine->frame.alignment);
  if (!move_stack_top(block, step, thread, begin + callee.routine->frame.size)) return false;
  registers.write(frame, thread, begin);
  block.notify(&Observer::function_starts, thread, callee, top, static_cast<std::uint32_t>(begin));
  return true;
}

inline void enter(Block& block, const Step& step, unsigned thread, const Callee& callee) {
  const auto arguments = std::span(step.in).subspan(1);
  pack(block, thread, arguments);
  if (push_activation(block, step, thread, callee)) unpack(block, thread, arguments, callee.parameters);
}

/// The first source is the function's address, and the others are its arguments.
inline const Step* call(Block& block, const Step& step) {
  const std::vector<Callee>& callees = block.code.callees;
  block.paths.active().all_of([&](unsigned thread) {
    const Bits address = block.registers.read(step.in[0], thread);
    const std::uint64_t index = ops::function_at(address);
    const Callee* callee = index < callees.size() ? &callees[index] : nullptr;
    const Step* next = &step + 1;
    if (callee != nullptr && callee->routine != nullptr) {
      enter(block, step, thread, *callee);
      next = &block.code.steps[callee->entry];
    } else if (callee != nullptr && callee->system_call) {
      enter_system(block, step, thread, *callee->system_call);
    } else {
      block.fail(FaultKind::illegal_instruction,
                 "call of " + hexadecimal(address) + ", which is no function that this module defines", step, thread);
    }
    block.paths.leave_at(next, thread / warp_size, 1U << (thread % warp_size));
    return !block.fault;
  });
  return block.fault ? nullptr : block.paths.resume();
}

inline const Step* leave(Block& block, const Step& /*step*/) {
  RegisterFile& registers = block.registers;
  block.paths.active().for_each([&](unsigned thread) {
    ThreadState& state = block.state_of(thread);
    const Activation activation = state.activations.back();
    state.activations.pop_back();
    const Step& site = *activation.call;
    block.call_bytes -= call_bytes(site, *activation.callee);
    pack(block, thread, activation.callee->results);
    const std::size_t first = state.saved_registers.size() - site.saved.size();
    for (std::size_t i = 0; i < site.saved.size(); ++i)
      registers.write(registers.whole(site.saved[i]), thread, state.saved_registers[first + i]);
    state.saved_registers.resize(first);
    registers.write(registers.whole(block.code.frame), thread, activation.frame);
    block.memory.set_stack_top(thread, activation.stack_top);
    block.notify(&Observer::function_returns, thread, site);
    unpack(block, thread, activation.callee->results, site.out);
    block.paths.leave_at(&site + 1, thread / warp_size, 1U << (thread % warp_size));
  });
  return block.paths.resume();
}

inline const Step* allocate_on_stack(Block& block, const Step& step) {
  const bool done = block.paths.active().all_of([&](unsigned thread) {
    const auto bounded = [&](const Use& use) {
      return std::min(block.registers.read(use, thread), most_stack_bytes + 1);
    };
    const Bits alignment = std::max<Bits>(step.in.size() > 1 ? bounded(step.in[1]) : 0, 8);
    const std::uint32_t top = block.memory.stack_top(thread);
    const std::uint64_t begin = round_up(top + (block.launch.device().machine.check ? local_gap : 0), alignment);
    if (!move_stack_top(block, step, thread, begin + bounded(step.in[0]))) return false;
    block.notify(&Observer::stack_grows, thread, top, static_cast<std::uint32_t>(begin));
    block.registers.write(step.out[0], thread, begin);
    return true;
  });
  return done ? &step + 1 : nullptr;
}

inline const Step* save_stack(Block& block, const Step& step) {
  block.paths.active().for_each(
      [&](unsigned thread) { block.registers.write(step.out[0], thread, block.memory.stack_top(thread)); });
  return &step + 1;
}

/// It can only give back what `alloca` took in the running function.
inline const Step* restore_stack(Block& block, const Step& step) {
  const bool done = block.paths.active().all_of([&](unsigned thread) {
    const std::vector<Activation>& activations = block.state_of(thread).activations;
    const Routine& routine = activations.empty() ? block.launch.plan().kernel() : *activations.back().callee->routine;
    const Bits frame = block.registers.read(block.registers.whole(block.code.frame), thread);
    const Bits top = block.registers.read(step.in[0], thread);
    if (top >= frame + routine.frame.size && top <= block.memory.stack_top(thread))
      return block.memory.set_stack_top(thread, top);
    block.fail(FaultKind::stack_overflow, "stackrestore of " + hexadecimal(top) + ", which stacksave did not give here",
               step, thread);
    return false;
  });
  return done ? &step + 1 : nullptr;
}

}  // namespace gpux::detail::host::interpreter::general
