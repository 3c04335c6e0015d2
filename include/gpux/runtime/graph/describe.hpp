// A graph as a list, as a count of bytes, and in Graphviz's DOT.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <gpux/core/graph_info.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/utf8.hpp>
#include <gpux/runtime/graph/node.hpp>
#include <gpux/runtime/graph/topology.hpp>
#include <gpux/runtime/launch_shape.hpp>

namespace gpux::detail {

template <class B>
std::vector<NodeInfo> list_nodes(const Body<B>& body) {
  std::vector<NodeInfo> list;
  list.reserve(body.nodes.size());
  for (const Node<B>& node : body.nodes) {
    list.push_back({node.name, node.kind, {}, node.kernel ? node.kernel->info->name : "", node.bytes()});
    for (const std::uint32_t index : node.after) list.back().after.push_back(body.nodes[index].name);
  }
  return list;
}

/// Each temporary counts once, however often it is reused.
template <class B>
std::size_t temporary_bytes(const std::vector<Node<B>>& nodes) {
  std::vector<const Temporary<B>*> temporaries;
  for (const Node<B>& node : nodes) {
    if (node.temporary) temporaries.push_back(node.temporary.get());
  }
  sort_and_drop_repeats(temporaries);
  std::size_t bytes = 0;
  for (const Temporary<B>* temporary : temporaries) bytes += temporary->range().size();
  return bytes;
}

/// For between a label's quotes, where Graphviz reads escapes and HTML's entities.
inline std::string dot_text(std::string_view bytes) {
  std::string text;
  for (const char character : valid_utf8(bytes)) {
    if (character == '&') {
      text += "&amp;";
    } else if (static_cast<unsigned char>(character) < ' ') {
      text += ' ';
    } else {
      if (character == '"' || character == '\\') text += '\\';
      text += character;
    }
  }
  return text;
}

template <class B>
std::string dot_label(const Node<B>& node) {
  std::string title = dot_text(node.title());
  const auto* work = std::get_if<typename Node<B>::LaunchStep>(&node.work);
  if (work == nullptr) return title;
  const auto extents = [](std::array<std::uint32_t, 3> each) { return describe({each[0], each[1], each[2]}); };
  return concat(title, "\\ngrid ", work->is_indirect() ? "from memory" : extents(work->launch.grid), ", block ",
                extents(work->launch.block));
}

/// A body is a box around the node that has it, and its own nodes' names begin with that node's.
template <class B>
void write_dot(const Body<B>& body, const std::string& prefix, const std::string& indent, std::string& text) {
  for (std::size_t i = 0; i < body.nodes.size(); ++i) {
    const Node<B>& node = body.nodes[i];
    const std::string name = concat(prefix, i);
    if (node.body) {
      text += concat(indent, "subgraph cluster_", name, " {\n");
      text += concat(indent, "  ", name, " [label=\"", dot_label(node), "\", shape=diamond];\n");
      write_dot(*node.body, name + '_', indent + "  ", text);
      for (std::size_t inner = 0; inner < node.body->nodes.size(); ++inner) {
        if (!node.body->nodes[inner].after.empty()) continue;
        text += concat(indent, "  ", name, " -> ", name, '_', inner, " [style=dashed];\n");
      }
      text += concat(indent, "}\n");
    } else {
      text += concat(indent, name, " [label=\"", dot_label(node), "\"];\n");
    }
    for (const std::uint32_t index : node.after) text += concat(indent, prefix, index, " -> ", name, ";\n");
  }
}

template <class B>
std::string to_dot(const Body<B>& body) {
  std::string text = "digraph {\n  node [shape=box];\n";
  write_dot(body, "n", "  ", text);
  return text + "}\n";
}

}  // namespace gpux::detail
