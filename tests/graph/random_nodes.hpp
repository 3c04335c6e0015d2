// Random fills, copies and launches on the eight parts of a buffer, with what each does to ordinary memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <random>
#include <span>
#include <vector>

#include "support/fixture.hpp"

namespace gpux::test {

struct RandomNode {
  static constexpr std::size_t parts = 8;
  static constexpr std::size_t part_size = 4;

  NodeKind kind;
  std::size_t from;  ///< The same as `to`, but for a copy.
  std::size_t to;
  int value;
  std::vector<std::size_t> after{};

  [[nodiscard]] bool conflicts_with(const RandomNode& other) const {
    return to == other.to || to == other.from || from == other.to;
  }

  [[nodiscard]] GraphNodes after_in(const GraphNodes& names) const {
    GraphNodes chosen;
    chosen.reserve(after.size());
    for (const std::size_t index : after) chosen.push_back(names[index]);
    return chosen;
  }

  Expected<GraphNode> add_to(Graph<>& graph, const GraphNodes& earlier, const Kernel<>& add,
                             const Span<int>& values) const {
    const Span<int> target = values.subspan(to * part_size, part_size);
    if (kind == NodeKind::fill) return graph.add_fill(earlier, target, value);
    if (kind == NodeKind::copy) return graph.add_copy(earlier, values.subspan(from * part_size, part_size), target);
    return graph.add_launch(earlier, add, {.block = part_size}, target, value);
  }

  void apply_to(Ints& values) const {
    const int added = kind == NodeKind::copy ? 0 : value;
    for (std::size_t i = 0; i < part_size; ++i) {
      values[(to * part_size) + i] = added + (kind == NodeKind::fill ? 0 : values[(from * part_size) + i]);
    }
  }
};

/// A node waits for one that it conflicts with with the chance `care`, and for a few others.
inline std::vector<RandomNode> random_nodes(std::mt19937& random, std::size_t count, double care) {
  const std::vector kinds{NodeKind::fill, NodeKind::copy, NodeKind::launch, NodeKind::launch};
  std::vector<RandomNode> nodes;
  while (nodes.size() < count) {
    const std::size_t to = random() % RandomNode::parts;
    RandomNode node{kinds[random() % kinds.size()], to, to, static_cast<int>(random() % 100)};
    if (node.kind == NodeKind::copy) node.from = (to + 1 + (random() % (RandomNode::parts - 1))) % RandomNode::parts;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (std::bernoulli_distribution(node.conflicts_with(nodes[i]) ? care : 0.05)(random)) node.after.push_back(i);
    }
    nodes.push_back(node);
  }
  return nodes;
}

}  // namespace gpux::test
