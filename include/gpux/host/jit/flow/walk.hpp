// Writes the way of one gang through a region. Where its lanes agree it branches; where they may not, it takes each
// side in turn under a mask.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <ranges>
#include <utility>
#include <vector>

#include <gpux/host/jit/flow/barriers.hpp>
#include <gpux/host/jit/flow/junction.hpp>
#include <gpux/host/jit/flow/loop.hpp>
#include <gpux/host/jit/flow/outline.hpp>
#include <gpux/host/jit/flow/ways.hpp>
#include <gpux/host/jit/steps/calls.hpp>
#include <gpux/host/jit/steps/select.hpp>

namespace gpux::detail::host::jit {

/// Every task begins and ends in an open block. They wait on a stack, since nodes can nest deeper than calls should.
class Walk {
 public:
  Walk(Emitter& e, const Outline& outline, Barriers& barriers) : e_(e), outline_(outline), barriers_(barriers) {}

  /// From the emitter's flow.
  void write() {
    enter(0, std::move(e_.flow));
    while (!tasks_.empty()) {
      const std::function<void()> task = std::move(tasks_.back());
      tasks_.pop_back();
      task();
    }
  }

 private:
  /// Before all the tasks that were added earlier.
  void next(std::function<void()> task) { tasks_.push_back(std::move(task)); }

  /// Gives a label that comes after the tasks that are added from now on.
  ir::Label label_beyond() {
    const ir::Label label = e_.builder.label();
    next([this, label] { e_.builder.fall_into(label); });
    return label;
  }

  [[nodiscard]] Flow live_part(Flow flow, std::uint32_t node) const {
    const interpreter::SlotSet& live = *outline_.node(node).begin->live;
    std::erase_if(flow.slots, [&](const auto& entry) { return !live.contains(entry.first); });
    return flow;
  }

  void enter(std::uint32_t node, Flow flow) {
    if (!outline_.place(node).is_header) {
      visit(node, std::move(flow));
      return;
    }
    join_later(outline_.place(node).exits);
    loops_.emplace_back(e_, outline_, node, live_part(std::move(flow), node), lessons_[node]);
    try_loop();
  }

  void try_loop() {
    next([this, earlier = static_cast<std::ptrdiff_t>(edges_.size())] {
      if (loops_.back().end(std::span(edges_.begin() + earlier, edges_.end()))) {
        loops_.pop_back();
        return;
      }
      edges_.erase(edges_.begin() + earlier, edges_.end());
      try_loop();
    });
    visit(loops_.back().header(), loops_.back().begin());
  }

  void visit(std::uint32_t number, Flow flow) {
    const Node& node = outline_.node(number);
    e_.flow = live_part(std::move(flow), number);
    e_.scope = node.scope;
    if (outline_.place(number).is_latch) {
      loops_.back().repeat();
      return;
    }
    e_.past_node = label_beyond();
    write_steps(e_, node);
    join_later(outline_.place(number).joins);
    switch (node.ending) {
      case Ending::barrier: barriers_.arrive(*node.end); return;
      case Ending::exit: let_exit(e_.mask()); return;
      case Ending::hand_over: e_.park(*node.end); return;
      case Ending::enter: enter_scope(e_, node.scope); break;
      case Ending::leave: leave_scope(e_, node.scope); break;
      default: break;
    }
    const std::vector<Way> ways = ways_from(e_, outline_, node);
    const bool is_uniform = std::ranges::none_of(ways, [](const Way& way) { return way.condition.is_vector(); });
    is_uniform ? branch(ways) : part(ways);
  }

  void let_exit(const Value& lanes) {
    e_.builder.set(e_.alive, e_.builder.get(e_.alive) & ~lanes);
    e_.parties.lose(e_.flow.party.id, Loss::exited);
  }

  [[nodiscard]] bool only_exits(std::uint32_t number) const {
    const Node& node = outline_.node(number);
    return node.ending == Ending::exit && node.begin == node.end;
  }

  /// All the lanes of `flow`, which has some, go to `target`.
  void follow(std::uint32_t target, Flow flow) {
    if (only_exits(target)) {
      e_.flow = std::move(flow);
      let_exit(e_.mask());
    } else if (outline_.place(target).is_direct) {
      enter(target, std::move(flow));
    } else {
      edges_.push_back({target, live_part(std::move(flow), target), Gap::leave(e_.builder)});
    }
  }

  void branch(const std::vector<Way>& ways) {
    const ir::Label end = label_beyond();
    for (const Way& way : ways | std::views::reverse) {
      next([this, way, end, is_last = &way == &ways.back(), flow = e_.flow] {
        if (!is_last) {
          const ir::Label otherwise = e_.builder.label();
          e_.builder.continue_if(way.condition, otherwise);
          next([this, end, otherwise] {
            e_.builder.jump(end);
            e_.builder.begin(otherwise);
          });
        }
        follow(way.target, flow);
      });
    }
  }

  /// Lanes that exit do not make the others any less of a party.
  void part(std::vector<Way> ways) {
    const auto lanes_of = [mask = e_.mask()](const Way& way) {
      return to_bits(splat(way.condition, warp_size)) & mask;
    };
    for (const Way& way : ways) {
      if (!only_exits(way.target)) continue;
      let_exit(lanes_of(way));
      e_.flow.party.mask = e_.mask() & ~lanes_of(way);
      e_.builder.continue_if(nonzero(e_.mask()), e_.past_node);
    }
    std::erase_if(ways, [&](const Way& way) { return only_exits(way.target); });
    if (ways.size() == 1) follow(ways[0].target, e_.flow);
    if (ways.size() <= 1) return;
    const std::uint32_t split = e_.parties.split(e_.flow.party);
    for (const Way& way : ways | std::views::reverse) {
      Flow flow = live_part(e_.flow, way.target);
      flow.party = e_.parties.part_of(split, lanes_of(way));
      const bool is_direct = outline_.place(way.target).is_direct;
      edges_.push_back({way.target, std::move(flow), is_direct ? Gap{} : Gap::leave(e_.builder), true});
      if (is_direct) next([this, target = way.target] { take_direct_edge(target); });
    }
  }

  std::vector<Edge> take_edges(std::uint32_t target) {
    std::vector<Edge> edges;
    for (Edge& edge : edges_) {
      if (edge.target == target) edges.push_back(std::move(edge));
    }
    std::erase_if(edges_, [&](const Edge& edge) { return edge.target == target; });
    return edges;
  }

  void take_direct_edge(std::uint32_t target) {
    Flow flow = std::move(take_edges(target)[0].flow);
    e_.builder.continue_if(nonzero(flow.party.mask), label_beyond());
    enter(target, std::move(flow));
  }

  void join_later(const std::vector<std::uint32_t>& nodes) {
    for (const std::uint32_t node : nodes | std::views::reverse)
      next([this, node, before = Gap::leave(e_.builder)] { join(node, before); });
  }

  static std::vector<std::uint32_t> parties_of(const std::vector<Edge>& edges) {
    std::vector<std::uint32_t> parties(edges.size());
    std::ranges::transform(edges, parties.begin(), [](const Edge& edge) { return edge.flow.party.id; });
    return parties;
  }

  void join(std::uint32_t node, const Gap& before) {
    std::vector<Edge> edges = take_edges(node);
    const ir::Label end = label_beyond();
    if (edges.empty()) {
      e_.builder.jump(end);
      before.fill(e_.builder, [] {});
      e_.builder.begin(e_.builder.label());
      return;
    }
    // Where a branch was constant, all the edges that are left can have a value that is not at hand here.
    for (Edge& edge : edges) edge.horizon = std::min(edge.horizon, static_cast<std::uint64_t>(before.start));
    const std::uint32_t limit = loops_.empty() ? 0 : loops_.back().party().id;
    const std::uint32_t party = e_.parties.union_of(parties_of(edges), parties_of(edges_), limit);
    enter(node, Junction(e_, std::move(edges), party).write(before, end));
  }

  Emitter& e_;
  const Outline& outline_;
  Barriers& barriers_;
  std::vector<std::function<void()>> tasks_;
  std::vector<Edge> edges_;  // Those whose targets are yet to be written, in the order in which they are taken.
  std::list<Loop> loops_;
  std::map<std::uint32_t, Lessons> lessons_;
};

}  // namespace gpux::detail::host::jit
