// Lays a graph out as the flat list that a backend takes: children in line, and each body after its condition.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <gpux/core/graph_info.hpp>
#include <gpux/runtime/graph/node.hpp>
#include <gpux/runtime/graph/topology.hpp>

namespace gpux::detail {

/// Appends the nodes to `flat`, where those that wait for none wait for `entry`. Gives those for which none waits.
/// A child lies between two joins, so that it takes no edge from each node before it to each of its own.
template <class B>
Indices flatten(const Body<B>& body, const Indices& entry, std::vector<Node<B>>& flat) {
  if (body.nodes.empty()) return entry;
  const auto append = [&flat](Node<B> node) {
    flat.push_back(std::move(node));
    return static_cast<std::uint32_t>(flat.size() - 1);
  };
  Indices places;
  places.reserve(body.nodes.size());
  std::vector<bool> is_awaited(body.nodes.size());
  for (Node<B> node : body.nodes) {
    for (std::uint32_t& index : node.after) {
      is_awaited[index] = true;
      index = places[index];
    }
    if (node.after.empty()) node.after = entry;
    const auto inner = std::move(node.body);
    const bool is_child = node.kind == NodeKind::child;
    if (is_child) node.after = flatten(*inner, {append({.after = node.after})}, flat);
    places.push_back(append(std::move(node)));
    if (inner && !is_child) flatten(*inner, {}, flat);
  }
  Indices leaves;
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (!is_awaited[i]) leaves.push_back(places[i]);
  }
  return leaves;
}

}  // namespace gpux::detail
