// The conditions under which lanes go from a node to each of its successors.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <gpux/host/jit/flow/outline.hpp>
#include <gpux/host/jit/steps/emitter.hpp>

namespace gpux::detail::host::jit {

struct Way {
  std::uint32_t target;
  Value condition;  ///< A scalar if the lanes agree. For each lane, just one way's holds.
};

/// The interpreter reports an index that is beyond the table.
inline ir::Values table_conditions(Emitter& e, const Node& node) {
  const Value index = value_of(e.read(node.end->in[0]));
  const Value is_listed = less(index, index.like(node.successors.size()));
  ir::when(~e.for_all_running(is_listed), Odds::rarely,
           [&] { e.delegate(e.request_for(Service::interpret, *node.end)); });
  ir::Values conditions;
  for (std::size_t entry = 0; entry < node.successors.size(); ++entry) conditions.push_back(equal(index, entry));
  return conditions;
}

inline ir::Values call_conditions(Emitter& e, const Outline& outline, const Node& node) {
  const Value address = value_of(e.read(node.end->in[0]));
  ir::Values conditions;
  Value is_other = e.constant(ir::i1, 1);
  for (const std::uint32_t successor : std::span(node.successors).first(node.successors.size() - 1)) {
    const Routine& callee = e.translation.scopes.routine_of(outline.node(successor).scope);
    conditions.push_back(equal(address, ops::function_address(callee.index)));
    is_other = is_other & ~conditions.back();
  }
  conditions.push_back(is_other);
  return conditions;
}

inline ir::Values conditions_from(Emitter& e, const Outline& outline, const Node& node) {
  if (node.ending == Ending::table) return table_conditions(e, node);
  if (node.ending == Ending::call) return call_conditions(e, outline, node);
  if (node.ending != Ending::branch) return {e.constant(ir::i1, 1)};
  Value guard = value_of(e.read(node.end->in[0]));
  if (guard.is_vector()) guard = to_conditions(to_bits(guard));  // Its opposite then costs no vector.
  return node.end->instruction->guard->negated ? ir::Values{~guard, guard} : ir::Values{guard, ~guard};
}

/// One for each target that can be reached, in the order of their ranks.
inline std::vector<Way> ways_from(Emitter& e, const Outline& outline, const Node& node) {
  const ir::Values conditions = conditions_from(e, outline, node);
  std::vector<Way> ways;
  for (std::size_t i = 0; i < conditions.size(); ++i) {
    if (conditions[i].is(0)) continue;
    const auto way = std::ranges::find(ways, node.successors[i], &Way::target);
    if (way == ways.end()) {
      ways.push_back({node.successors[i], conditions[i]});
    } else {
      way->condition = way->condition | conditions[i];
    }
  }
  std::ranges::sort(ways, {}, [&](const Way& way) { return outline.place(way.target).rank; });
  return ways;
}

}  // namespace gpux::detail::host::jit
