// The steps of the random calls that make and launch graphs.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "load/holdings.hpp"

namespace gpux::test::load {

inline auto counted_callback(Holdings& my, Routine& routine) {
  ++routine.callbacks;
  return [&judge = my.verdict](const Status&) { --judge.callbacks_due; };
}

/// It hops to other streams and back, by events.
inline Graph<> capture_actions(Holdings& my, Routine& routine) {
  Stream<>* current = &my.stream();
  const auto hop = [&](Stream<>& next) -> Status {
    GPUX_TRY(std::exchange(current, &next)->record(my.reused_event));
    return next.wait(my.reused_event);
  };
  const auto work = [&]() -> Status {
    for (const Action& action : routine.actions) {
      if (my.one_in(3)) GPUX_TRY(hop(my.any_of(my.lanes)->stream));
      GPUX_TRY(action.give_to(*current, my.stir));
      if (my.one_in(8)) GPUX_TRY(current->add_callback(counted_callback(my, routine)));
    }
    return hop(my.stream());
  };
  return my.stream().capture(work).value();
}

/// A node waits only for those that use the same buffers.
inline Graph<> build_actions(Holdings& my, Routine& routine) {
  Graph<> graph = my.device.create_graph().value();
  std::vector<GraphNodes> ends;
  for (const Action& action : routine.actions) {
    GraphNodes after;
    for (std::size_t i = 0; i < ends.size(); ++i) {
      if (action.shares_memory_with(routine.actions[i])) after.insert(after.end(), ends[i].begin(), ends[i].end());
    }
    ends.push_back(action.add_to(graph, after, my.stream(), my.stir));
    if (action.kind == Action::Kind::stir) routine.stirs.emplace_back(ends.back().front(), ends.size() - 1);
    if (my.one_in(8)) graph.add_callback(ends.back(), counted_callback(my, routine)).value();
  }
  return graph;
}

inline void make_graph(Holdings& my) {
  Routine routine;
  for (std::size_t left = 1 + my.below(5); left > 0; --left) routine.actions.push_back(my.any_action());
  Graph<> graph = my.one_in(2) ? capture_actions(my, routine) : build_actions(my, routine);
  routine.runnable = graph.instantiate({.upload = my.one_in(4)}).value();
  my.drop(erased(std::move(graph)));
  if (my.routines.size() == 3) my.drop(erased(my.take_any(my.routines).runnable));
  my.routines.push_back(std::move(routine));
}

inline void launch_graph(Holdings& my) {
  if (my.routines.empty()) return;
  Routine routine = my.take_any(my.routines);
  const bool has_expired = routine.uses(Cell::Fate::dropped);
  if (has_expired)
    my.verdict.expect_error(my.stream().launch(routine.runnable), Errc::expired, "a graph of a dropped buffer");
  if (has_expired || routine.uses(Cell::Fate::given_away)) {
    my.drop(erased(std::move(routine.runnable)));
    return;
  }
  if (!routine.stirs.empty() && my.one_in(3)) {
    const auto [node, index] = my.any_of(routine.stirs);
    Action& action = routine.actions[index];
    action.value = my.any_word();
    routine.runnable.set_arguments(node, action.to.span(), action.to.size(), action.value).value();
  }
  for (const Action& action : routine.actions) {
    my.claim(action.to);
    my.claim(action.from);
    action.apply();
  }
  my.verdict.callbacks_due += routine.callbacks;
  my.stream().launch(routine.runnable).value();
  my.routines.push_back(std::move(routine));
}

}  // namespace gpux::test::load
