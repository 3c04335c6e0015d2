// The observer that hands each of the interpreter's events to the checkers that it concerns.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include <gpux/core/message.hpp>
#include <gpux/host/check/kernel/accesses.hpp>
#include <gpux/host/check/kernel/calls.hpp>
#include <gpux/host/check/kernel/copies.hpp>
#include <gpux/host/check/kernel/divergence.hpp>
#include <gpux/host/check/kernel/meetings.hpp>
#include <gpux/host/check/kernel/probe.hpp>
#include <gpux/host/check/kernel/state.hpp>
#include <gpux/host/check/kernel/textures.hpp>
#include <gpux/host/interpreter/general/meetings.hpp>
#include <gpux/host/interpreter/observer.hpp>

namespace gpux::detail::host::check {

class Checker final : public interpreter::Observer {
 public:
  Checker(Block& block, LaunchState& launch) : block_(block), state_(block, launch) {}

  void block_starts() override {
    state_.shadow.restart();
    state_.ordering.restart(block_.index);
    state_.undefined.restart();
    copies_.restart();
    calls_.restart();
    divergence_.restart();
  }

  void block_resumes() override { state_.ordering.resume(); }

  void step_starts(const Step& step) override {
    if (step.lane_function != nullptr) {
      compute(step);
    } else if (state_.ordering.now() > Timeline::latest) {
      block_.fail(FaultKind::time_limit, concat("a checked launch may synchronise ", Timeline::latest, " times"), step,
                  block_.paths.active().first());
    } else if (step.instruction->opcode == "fence"_op || step.instruction->opcode == "membar"_op) {
      accesses_.fence(step);
    } else if (step.in.empty()) {
      define_results(step);
    } else {
      dispatch(step);
    }
  }

  void lanes_meet(unsigned warp, std::span<const Waiter> group, std::span<const ops::Row> sources) override {
    MeetingWatcher(state_, warp, group, sources).run();
  }

  void warp_arrives(unsigned warp, std::span<const Waiter> waiters) override {
    divergence_.warp_arrives(warp, waiters);
    state_.ordering.arrive_at_barrier(waiters.front().key, warp);
  }

  void barrier_opens(std::uint32_t number, std::uint32_t warps) override {
    divergence_.barrier_opens(number);
    bool all = true;
    for (unsigned warp = 0; warp < block_.shape.warps; ++warp)
      all &= (warps >> warp & 1) != 0 || block_.paths.alive()[warp] == 0;
    all ? state_.ordering.open_barrier_for_all(number) : state_.ordering.open_barrier(number, warps);
  }

  void block_passes_barrier() override { state_.ordering.synchronise_block(); }
  void copy_lands(unsigned thread, std::span<const std::byte> bytes) override { copies_.land(thread, bytes); }
  void thread_arrives(unsigned thread, const std::byte* mbarrier) override {
    state_.ordering.arrive_at_mbarrier(thread, mbarrier);
  }
  void phase_completes(const std::byte* mbarrier) override { state_.ordering.complete_phase(mbarrier); }
  void thread_passes(unsigned thread, const std::byte* mbarrier) override {
    state_.ordering.pass_mbarrier(thread, mbarrier);
  }

  void values_leave(unsigned thread, std::span<const Use> values) override { calls_.values_leave(thread, values); }
  void value_arrives(unsigned thread, std::size_t offset, std::size_t size, const Use& to) override {
    calls_.value_arrives(thread, offset, size, to);
  }
  void function_starts(unsigned thread, const interpreter::Callee& callee, std::uint32_t stack_top,
                       std::uint32_t frame) override {
    calls_.function_starts(thread, callee, stack_top, frame);
  }
  void function_returns(unsigned thread, const Step& call) override { calls_.function_returns(thread, call); }
  void stack_grows(unsigned thread, std::uint32_t old_top, std::uint32_t begin) override {
    calls_.stack_grows(thread, old_top, begin);
  }
  void system_is_called(const Step& step, unsigned thread, SystemCall function,
                        std::span<const Bits> arguments) override {
    calls_.system_is_called(step, thread, function, arguments);
  }

 private:
  void dispatch(const Step& step) {
    switch (step.instruction->opcode) {
      case "ld"_op:
      case "ldu"_op: accesses_.load(step); break;
      case "st"_op: accesses_.store(step); break;
      case "atom"_op:
      case "red"_op: accesses_.update(step); break;
      case "mbarrier"_op: accesses_.mbarrier(step); break;
      case "tex"_op:
      case "tld4"_op: textures_.fetch(step); break;
      case "suld"_op:
      case "sust"_op:
      case "sured"_op: textures_.surface(step); break;
      case "cp"_op:
        if (step.instruction->has(".mbarrier"_mod)) {
          accesses_.mbarrier(step);
        } else if (step.in.size() > 1) {
          copies_.start(step);
        }
        break;
      case "bra"_op:
      case "brx"_op: state_.undefined.require(step, step.in[0], "decides a branch"); break;
      case "call"_op: calls_.call_starts(step); break;
      case "ret"_op: break;
      default: steer(step);
    }
  }

  void compute(const Step& step) {
    RegisterTaints& taints = state_.undefined.registers;
    if (!taints.any()) return;
    if (std::ranges::any_of(step.in, [&](const Use& use) { return taints.any(use); })) {
      block_.paths.active().for_each([&](unsigned thread) { propagate(block_, taints, step, thread); });
    } else {
      define_results(step);
    }
  }

  void define_results(const Step& step) {
    for (const Use& use : step.out) state_.undefined.registers.clear(use, block_.paths.active());
  }

  /// Barriers, meetings and the stack. A meeting's data is followed once its lanes have met.
  void steer(const Step& step) {
    const ptx::Instruction& instruction = *step.instruction;
    const bool meets = step.warp_function != nullptr || instruction.has(".warp"_mod);
    if (!meets) {
      for (const Use& use : step.in) state_.undefined.require(step, use, "steers the thread");
      define_results(step);
    } else if (interpreter::has_member_mask(instruction)) {
      state_.undefined.require(step, step.in.back(), "is used as a mask");
      divergence_.check_mask(step);
    } else if (std::ranges::count(instruction.operands, ptx::Operand::Role::address, &ptx::Operand::role) > 0) {
      state_.undefined.require(step, step.in[0], "is used as an address");
    }
  }

  Block& block_;
  BlockState state_;
  AccessWatcher accesses_{state_};
  CopyWatcher copies_{state_};
  TextureWatcher textures_{state_};
  CallWatcher calls_{state_};
  DivergenceChecker divergence_{block_};
};

}  // namespace gpux::detail::host::check
