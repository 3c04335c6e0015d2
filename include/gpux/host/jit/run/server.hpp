// Carries out the requests of compiled code, mostly by running one step of the interpreter.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <gpux/core/guard.hpp>
#include <gpux/host/interpreter/general/meetings.hpp>
#include <gpux/host/jit/run/quick_transfer.hpp>
#include <gpux/host/jit/run/state.hpp>
#include <gpux/host/jit/run/threads.hpp>
#include <gpux/host/jit/steps/emitter.hpp>
#include <gpux/host/kernel/float_mode.hpp>

namespace gpux::detail::host::jit {

class Server {
 public:
  explicit Server(BlockState& state) : state_(state), block_(state.block()) {
    if (!state.exists()) return;
    state.workspace().serve = serve;
    state.workspace().server = this;
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

 private:
  static std::uint64_t serve(Workspace* workspace, std::uint32_t number, std::uint32_t gang,
                             std::uint32_t lanes) noexcept {
    Server& self = *static_cast<Server*>(workspace->server);
    const Request& request = self.state_.program.requests[number];
    self.gang_ = gang;
    if (self.state_.program.flushes) set_float_mode({});
    std::uint64_t reply = 0;
    const Status served = guard(Errc::out_of_memory, "compiled kernel", [&] { reply = self.answer(request, lanes); });
    if (!served) reply = self.give_up(request, served.error());
    if (self.state_.program.flushes) set_float_mode({.flushes = true});
    return reply;
  }

  /// The block is lost, so its gang's own memory will do for a diversion.
  std::uint64_t give_up(const Request& request, const Error& error) {
    state_.needs_settling = true;
    state_.fault.offer({}, error);
    if (request.service == Service::divert) return reinterpret_cast<std::uintptr_t>(state_.memory_of(gang_));
    return static_cast<Bits>(Reply::fault);
  }

  std::uint64_t answer(const Request& request, std::uint32_t lanes) {
    if (request.service == Service::divert) return divert(request, lanes);
    if (state_.fault.error() && state_.fault.precedes(time_of(request.moment, state_.bytes())))
      return static_cast<Bits>(Reply::fault);
    state_.prepare_interpreter();
    if (QuickTransfer(state_, windows_, request, gang_).run({lanes})) return static_cast<Bits>(Reply::done);
    const Threads threads = state_.threads(gang_, lanes);
    switch (request.service) {
      case Service::park: return static_cast<Bits>(park(request, lanes));
      case Service::probe: return static_cast<Bits>(probe(request, threads));
      default: return static_cast<Bits>(run_step(request, threads));
    }
  }

  std::uint64_t divert(const Request& request, std::uint32_t lanes) {
    const std::byte* memory = state_.memory_of(gang_);
    state_.needs_settling = true;
    state_.diverted.push_back({gang_, lanes, request.region, {memory, memory + state_.workspace().gang_bytes}});
    return reinterpret_cast<std::uintptr_t>(state_.diverted.back().memory.data());
  }

  Reply park(const Request& request, std::uint32_t lanes) {
    Parked parked{gang_, lanes, request.step, request.scope};
    for (const auto& [slot, stored] : request.operands) parked.slots.emplace_back(slot, state_.evaluate(stored, gang_));
    state_.needs_settling = true;
    state_.parked.push_back(std::move(parked));
    return Reply::done;
  }

  Reply note_fault(const Moment& moment) {
    state_.needs_settling = true;
    state_.fault.offer(time_of(moment, state_.bytes()), *std::exchange(block_.fault, std::nullopt));
    return Reply::fault;
  }

  Reply probe(const Request& request, const Threads& threads) {
    const ops::Row addresses = state_.evaluate(request.operands[0].stored, gang_);
    for (const Request::Member& member : request.members) {
      const unsigned size = interpreter::general::access_size(*member.step);
      for (const unsigned lane : threads.lanes()) {
        const auto address = static_cast<std::uint32_t>(addresses[lane] + static_cast<Bits>(member.distance));
        if (block_.reach(*member.step,
                         {threads[lane], ptx::Space::shared, address, size, size, action_of(*member.step)}) != nullptr)
          continue;
        note_fault({request.moment.loops, member.serial});
        state_.workspace().is_doomed = 1;
        return &member == request.members.data() ? Reply::fault : Reply::done;
      }
    }
    return Reply::done;
  }

  Reply run_step(const Request& request, const Threads& threads) {
    const Step& step = *request.step;
    if (!enter_scope(state_.program.scopes[request.scope], threads))
      return static_cast<Reply>(
          give_up(request, Error(Errc::out_of_memory, "no memory is left for a block's local memory")));
    for (const auto& [slot, stored] : request.operands) threads.overwrite(slot, state_.evaluate(stored, gang_));
    const std::vector<LocalBytes> locals = locals_touched_by(request, threads);
    copy(locals, threads, false);
    if (request.service == Service::meet) {
      if (!meet(step, threads)) return Reply::apart;
    } else {
      block_.paths.restart(threads.mask());
      step.run(block_, step);
    }
    if (block_.fault) return note_fault(request.moment);
    copy(locals, threads, true);
    std::byte* result = state_.bytes() + request.results;
    for (const Use& use : results_of(step))
      threads.read(use.slot, request.is_uniform, std::exchange(result, result + result_bytes));
    if (request.window) windows_.learn(request);
    if (is(step, "call"_op) && named_callee(block_.code, step)->system_call == SystemCall::release) windows_.forget();
    return Reply::done;
  }

  bool enter_scope(const Scope& scope, const Threads& threads) {
    if (state_.program.scopes.size() == 1) return true;
    block_.registers[block_.code.frame].set_uniform(scope.frame);
    bool fits = true;
    for (const unsigned lane : threads.lanes())
      fits = fits && block_.memory.set_stack_top(threads[lane], scope.stack_top);
    return fits;
  }

  struct LocalBytes {
    unsigned lane;
    Bits begin;
    Bits end;
  };

  std::vector<LocalBytes> locals_touched_by(const Request& request, const Threads& threads) {
    const Step& step = *request.step;
    const Bits top = state_.program.scopes[request.scope].stack_top;
    const bool is_transfer = moves_values(step);
    const bool may_touch =
        (is_transfer || is(step, "call"_op) || is(step, "wmma"_op)) && top > 0 &&
        (step.space == ptx::Space::generic || step.space == ptx::Space::local || step.space == ptx::Space::param);
    std::vector<LocalBytes> touched;
    for (const unsigned lane : may_touch ? threads.lanes() : LaneSet{}) {
      const Bits window = step.space == ptx::Space::generic ? ops::local_window : 0;
      const Bits begin = is_transfer ? block_.registers.read(step.in[0], threads[lane]) - window : 0;
      if (begin < top)
        touched.push_back(
            {lane, begin, is_transfer ? std::min(top, begin + interpreter::general::access_size(step)) : top});
    }
    return touched;
  }

  void copy(const std::vector<LocalBytes>& locals, const Threads& threads, bool is_back) const {
    for (const auto& [lane, begin, end] : locals)
      threads.copy_locals(state_.memory_of(gang_), lane, begin, end, is_back);
  }

  /// False, with nothing done, unless each lane has all those with it that it names.
  bool meet(const Step& step, const Threads& threads) {
    std::vector<interpreter::Waiter> groups;
    const auto named_by = interpreter::general::lanes_named_at(block_, step);
    for (const unsigned lane : threads.lanes())
      interpreter::general::add_to_group(groups, 0, step, named_by(threads[lane], threads.lanes().mask), lane);
    const std::uint32_t alive = state_.workspace().alive;
    if (std::ranges::any_of(groups, [&](const auto& group) { return (group.key & alive & ~group.lanes) != 0; }))
      return false;
    for (const interpreter::Waiter& group : groups)
      interpreter::general::carry_out(block_, gang_, {&group, 1}, group.lanes);
    return true;
  }

  BlockState& state_;
  interpreter::Block& block_;
  unsigned gang_ = 0;  // That has asked.
  Windows windows_{state_};
};

}  // namespace gpux::detail::host::jit
