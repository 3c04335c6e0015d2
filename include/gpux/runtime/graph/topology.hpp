// The names and the edges of a graph's nodes, without what the nodes do.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/graph_info.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/process_wide.hpp>
#include <gpux/runtime/access.hpp>

namespace gpux::detail {

using Indices = std::vector<std::uint32_t>;

/// Names ascend, and no two graphs give the same one.
inline GraphNode new_node_name() {
  static constinit ProcessWide<std::atomic<std::uint64_t>> given("graph nodes");
  return Access::make<GraphNode>(++given.get());
}

template <class T>
void sort_and_drop_repeats(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

/// Where the named ones are among `nodes`: ascending, and each once.
template <class Node>
Expected<Indices> indices_of(const std::vector<Node>& nodes, const GraphNodes& names) {
  Indices indices;
  indices.reserve(names.size());
  for (const GraphNode& name : names) {
    const auto node = std::ranges::lower_bound(nodes, name, {}, &Node::name);
    if (node == nodes.end() || node->name != name) {
      return failure(Errc::invalid_argument, "node ", &name - names.data() + 1, " of those to wait for is ",
                     name == GraphNode() ? "empty (default-constructed)" : "not of this graph");
    }
    indices.push_back(static_cast<std::uint32_t>(node - nodes.begin()));
  }
  sort_and_drop_repeats(indices);
  return indices;
}

/// Whether what waits for `from` thereby waits for all of `earlier`. Both ascend.
template <class Node>
bool leads_back_to(const std::vector<Node>& nodes, const Indices& from, const Indices& earlier) {
  if (earlier.empty()) return true;
  const std::uint32_t first = earlier.front();
  if (from.empty() || from.back() < earlier.back()) return false;
  std::vector<bool> is_reached(from.back() - first + 1);
  const auto reach = [&](const Indices& indices) {
    for (const std::uint32_t index : indices) {
      if (index >= first) is_reached[index - first] = true;
    }
  };
  reach(from);
  for (std::uint32_t index = from.back(); index > first; --index) {
    if (is_reached[index - first]) reach(nodes[index].after);
  }
  return std::ranges::all_of(earlier, [&](std::uint32_t index) { return is_reached[index - first]; });
}

}  // namespace gpux::detail
