// Writes the steps of a node. Those that have no code of their own here are run by the interpreter.
#pragma once

#include <cstddef>

#include <gpux/host/jit/access/atomics.hpp>
#include <gpux/host/jit/access/transfer.hpp>
#include <gpux/host/jit/flow/waiting.hpp>
#include <gpux/host/jit/steps/compute.hpp>
#include <gpux/host/jit/steps/meetings.hpp>

namespace gpux::detail::host::jit {

inline bool is_meeting(const Step& step) {
  return step.warp_function != nullptr || (step.instruction != nullptr && step.instruction->has(".warp"_mod));
}

inline void interpret(Emitter& e, const Step& step) {
  Request request = e.request_for(Service::interpret, step);
  request.is_uniform = reads_clock(step);
  const ir::Values results = e.delegate(request);
  if (reads_clock(step)) e.presets.set(step.result, results[0]);
  for (std::size_t i = 0; i < step.out.size(); ++i) {
    if (!step.out[i].is_variable) e.write(step.out[i], datum_of(results[i]));
  }
  e.flow.passed.clear();
}

inline void write_step(Emitter& e, const Step& step, SharedGroups& groups) {
  if (step.lane_function != nullptr) {
    compute(e, step);
  } else if (moves_values(step) && can_write_transfer(step)) {
    Transfer(e, step).write(groups);

  } else if ((is(step, "atom"_op) || is(step, "red"_op)) && can_write_atomic(e, step)) {
    write_atomic(e, step);
  } else if (is_meeting(step)) {
    Meeting(e, step).write();
  } else if (is(step, "activemask"_op)) {
    e.write(step.out[0], datum_of(e.mask()));
  } else if (is(step, "fence"_op) || is(step, "membar"_op)) {
    e.builder.emit(ir::nothing, "fence seq_cst");
  } else if (!is(step, "nanosleep"_op)) {
    interpret(e, step);
  }
}

inline void write_steps(Emitter& e, const Node& node) {
  SharedGroups groups(e);
  for (const Step* step = node.begin; step != node.end; ++step) write_step(e, *step, groups);
  groups.finish();
}

}  // namespace gpux::detail::host::jit
