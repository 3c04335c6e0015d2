// What a graph tells of its nodes, and the options for making it runnable.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpux {
namespace detail {
struct Access;
}

/// Names a node in its graph, in that graph's clones and in what is instantiated from them. It owns nothing.
class GraphNode {
 public:
  GraphNode() = default;

  friend bool operator==(const GraphNode&, const GraphNode&) = default;
  friend auto operator<=>(const GraphNode&, const GraphNode&) = default;

 private:
  friend detail::Access;
  explicit GraphNode(std::uint64_t id) : state_(id) {}

  std::uint64_t state_ = 0;
};

using GraphNodes = std::vector<GraphNode>;

enum class NodeKind : std::uint8_t {
  launch,
  copy,
  fill,
  callback,
  record,
  wait,
  allocate,
  free,
  child,
  run_if,
  run_while,
  external,
  empty,
};

/// The enumerator's own name.
constexpr std::string_view to_string(NodeKind kind) {
  switch (kind) {
    case NodeKind::launch: return "launch";
    case NodeKind::copy: return "copy";
    case NodeKind::fill: return "fill";
    case NodeKind::callback: return "callback";
    case NodeKind::record: return "record";
    case NodeKind::wait: return "wait";
    case NodeKind::allocate: return "allocate";
    case NodeKind::free: return "free";
    case NodeKind::child: return "child";
    case NodeKind::run_if: return "run_if";
    case NodeKind::run_while: return "run_while";
    case NodeKind::external: return "external";
    case NodeKind::empty: return "empty";
  }
  return "unknown";
}

struct NodeInfo {
  GraphNode node{};
  NodeKind kind = NodeKind::empty;
  GraphNodes after{};     ///< The nodes that it waits for.
  std::string kernel{};   ///< Of a launch: its name in the PTX.
  std::size_t bytes = 0;  ///< That it copies, fills, allocates or frees.
};

enum class CaptureStatus : std::uint8_t {
  none,
  active,
  failed,  ///< It was asked for what no graph can do, and takes no more work.
};

struct InstantiateOptions {
  /// Does now what the first launch would have to, so that it is as quick as the others.
  bool upload = false;
  /// A captured kernel keeps the priority of its stream, instead of taking that of the stream that launches the graph.
  bool keep_priorities = false;
};

/// The bytes that a device's graphs hold for their temporaries.
struct GraphMemoryInfo {
  std::size_t in_use = 0;
  std::size_t peak_in_use = 0;
};

}  // namespace gpux
