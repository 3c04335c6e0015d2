// Nests a region's nodes so that one pass from top to bottom, repeated for loops, takes every lane along its way.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <utility>
#include <vector>

#include <gpux/host/jit/flow/graph.hpp>
#include <gpux/ptx/block_order.hpp>

namespace gpux::detail::host::jit {

/// A node comes inside its immediate dominator, or after the loops that it has left. So a value is at hand wherever it
/// is used, and when no lane comes to a node, all that it holds can be skipped.
class Outline {
 public:
  static constexpr std::uint32_t none = ~0U;

  struct Place {
    std::uint32_t rank = none;  ///< Only back edges lead to a lower one.
    std::uint32_t loop = none;  ///< The header of the innermost loop; a header is outside its own.
    bool is_header = false;
    bool is_latch = false;               ///< An empty node with its loop's only back edge.
    bool is_direct = false;              ///< One edge leads to it, besides a back edge, and that leaves no loop.
    std::vector<std::uint32_t> joins{};  ///< The nodes inside it that are not direct, by rank.
    std::vector<std::uint32_t> exits{};  ///< Those that come after its loop.
  };

  explicit Outline(std::vector<Node> nodes) : nodes_(std::move(nodes)) {
    analyse();
    const std::vector<std::uint32_t> latches = redirect_backward_edges();
    analyse();
    for (const std::uint32_t latch : latches) {
      places_[latch].is_latch = true;
      places_[nodes_[latch].successors[0]].is_header = true;
    }
    for (const std::uint32_t node : order_ | std::views::drop(1)) nest(node);
  }

  [[nodiscard]] const Node& node(std::uint32_t number) const { return nodes_[number]; }
  [[nodiscard]] const Place& place(std::uint32_t number) const { return places_[number]; }

  [[nodiscard]] bool has_loop_inside(std::uint32_t header) const {
    return std::ranges::any_of(places_, [&](const Place& place) { return place.is_header && place.loop == header; });
  }

  [[nodiscard]] bool is_in_loop(std::uint32_t node, std::uint32_t header) const {
    while (node != none && node != header) node = places_[node].loop;
    return node == header;
  }

  [[nodiscard]] std::vector<const Node*> members_of(std::uint32_t header) const {
    std::vector<const Node*> members;
    for (const std::uint32_t node : order_ | std::views::drop(places_[header].rank)) {
      if (is_in_loop(node, header)) members.push_back(&nodes_[node]);
    }
    return members;
  }

 private:
  void analyse() {
    blocks_.assign(nodes_.size(), {});
    for (std::size_t i = 0; i < nodes_.size(); ++i) blocks_[i].successors = nodes_[i].successors;
    ptx::find_predecessors(blocks_);
    const ptx::DepthFirstTree tree(blocks_);
    const std::vector<std::uint32_t> loops = ptx::enclosing_loops(blocks_, tree);
    order_.assign(tree.postorder().rbegin(), tree.postorder().rend());
    places_.assign(nodes_.size(), {});
    for (std::uint32_t rank = 0; rank < order_.size(); ++rank) {
      const std::uint32_t node = order_[rank];
      places_[node] = {.rank = rank, .loop = loops[node] < nodes_.size() ? loops[node] : none};
    }
    find_dominators();
  }

  [[nodiscard]] bool leads_forward(std::uint32_t from, std::uint32_t to) const {
    return places_[from].rank < places_[to].rank;
  }

  /// Of the graph without its backward edges.
  void find_dominators() {
    dominators_.assign(nodes_.size(), 0);
    for (const std::uint32_t node : order_ | std::views::drop(1)) {
      std::uint32_t common = none;
      for (const std::uint32_t before : blocks_[node].predecessors) {
        if (leads_forward(before, node)) common = common == none ? before : common_dominator(common, before);
      }
      dominators_[node] = common;
    }
  }

  [[nodiscard]] std::uint32_t common_dominator(std::uint32_t a, std::uint32_t b) const {
    while (a != b) {
      if (leads_forward(a, b)) std::swap(a, b);
      a = dominators_[a];
    }
    return a;
  }

  /// Gives each loop a latch, and lists them. A jump back into a cycle that has other ways in goes to the interpreter.
  std::vector<std::uint32_t> redirect_backward_edges() {
    std::vector<std::uint32_t> latches;
    for (const std::uint32_t target : order_) {
      std::uint32_t latch = none;
      for (const std::uint32_t source : blocks_[target].predecessors) {
        if (leads_forward(source, target)) continue;
        const bool closes_loop = common_dominator(source, target) == target;
        if (closes_loop && latch == none) latches.push_back(latch = add_before(target, Ending::flow));
        const std::uint32_t instead = closes_loop ? latch : add_before(target, Ending::hand_over);
        *std::ranges::find(nodes_[source].successors, target) = instead;
      }
    }
    return latches;
  }

  std::uint32_t add_before(std::uint32_t target, Ending ending) {
    Node node{nodes_[target].scope, nodes_[target].begin, nodes_[target].begin, ending};
    if (ending == Ending::flow) node.successors = {target};
    nodes_.push_back(std::move(node));
    return static_cast<std::uint32_t>(nodes_.size() - 1);
  }

  void nest(std::uint32_t node) {
    const std::uint32_t dominator = dominators_[node];
    std::uint32_t left = none;
    for (std::uint32_t loop = places_[dominator].is_header ? dominator : places_[dominator].loop;
         loop != none && !is_in_loop(node, loop); loop = places_[loop].loop) {
      left = loop;
    }
    const std::size_t entries = blocks_[node].predecessors.size() - (places_[node].is_header ? 1 : 0);
    places_[node].is_direct = left == none && entries == 1;
    if (left != none) {
      places_[left].exits.push_back(node);
    } else if (entries > 1) {
      places_[dominator].joins.push_back(node);
    }
  }

  std::vector<Node> nodes_;
  std::vector<ptx::BasicBlock> blocks_;
  std::vector<std::uint32_t> order_;
  std::vector<Place> places_;
  std::vector<std::uint32_t> dominators_;
};

}  // namespace gpux::detail::host::jit
