// What a Graph owns: its nodes, and which of its temporaries are in use.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/core/backend/memory.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/graph_info.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/plan.hpp>
#include <gpux/runtime/device_state.hpp>
#include <gpux/runtime/graph/node.hpp>
#include <gpux/runtime/graph/temporary.hpp>
#include <gpux/runtime/graph/topology.hpp>

namespace gpux::detail {

/// Any thread may use it. No node is destroyed under its lock: a callback's captures may drop a temporary.
template <class B>
class GraphState {
 public:
  struct Allocated {
    GraphNode node;
    std::shared_ptr<Temporary<B>> temporary;
  };

  explicit GraphState(DeviceOwner<B> owner, Body<B> body = {}) : device(std::move(owner)), body_(std::move(body)) {}

  /// `node` is left alone if it is refused.
  Expected<GraphNode> add(const GraphNodes& after, Node<B>&& node) {
    const std::scoped_lock lock(mutex_);
    GPUX_TRY(Indices indices, indices_of(body_.nodes, after));
    return append(std::move(indices), std::move(node));
  }

  /// Takes over a temporary of the same size, if all that came before its end comes before this too.
  Expected<Allocated> allocate(const GraphNodes& after, std::size_t bytes) {
    std::unique_lock lock(mutex_);
    GPUX_TRY(Indices indices, indices_of(body_.nodes, after));
    std::shared_ptr<Temporary<B>> temporary = take_freed(indices, bytes);
    if (!temporary) {
      lock.unlock();  // The pool may make releases.
      GPUX_TRY(temporary, Temporary<B>::allocate(*device, bytes));
      lock.lock();
      GPUX_TRY(indices, indices_of(body_.nodes, after));
    }
    GPUX_TRY(const GraphNode node, append(std::move(indices), temporary_node(NodeKind::allocate, temporary)));
    allocated_[temporary->origin()] = last_index();
    return Allocated{node, std::move(temporary)};
  }

  Expected<GraphNode> free(const GraphNodes& after, const Origin* temporary) {
    const std::scoped_lock lock(mutex_);
    GPUX_TRY(Indices indices, indices_of(body_.nodes, after));
    const auto allocated = allocated_.find(temporary);
    if (allocated == allocated_.end()) return failure(Errc::invalid_argument, "this graph did not allocate the buffer");
    if (!leads_back_to(body_.nodes, indices, {allocated->second})) {
      return failure(Errc::invalid_argument, "the node would not wait for the one that allocates the buffer");
    }
    return append_free(std::move(indices), temporary);
  }

  /// Nothing tells which nodes use a temporary, so its end waits for all that came since its allocation. If `last` does
  /// too, the node takes its place, and a straight line stays one. Without the node the bytes are just not reused.
  void free_after_all(GraphNodes& last, const Origin* temporary) {
    const std::scoped_lock lock(mutex_);
    const auto allocated = allocated_.find(temporary);
    const Expected<Indices> line = indices_of(body_.nodes, last);
    if (allocated == allocated_.end() || !line) return;
    const Indices users(leaves_.lower_bound(allocated->second), leaves_.end());
    const bool is_in_line = std::ranges::includes(*line, users);
    const Expected<GraphNode> node = append_free(is_in_line ? *line : users, temporary);
    if (!node) return;
    if (is_in_line) {
      last = {*node};
    } else {  // No work will wait for it, and so no later end should.
      leaves_.erase(last_index());
      leaves_.insert(users.begin(), users.end());
    }
  }

  void add_use(GraphNode node, const ExtentUse& memory) {
    const std::scoped_lock lock(mutex_);
    if (const auto index = indices_of(body_.nodes, {node})) body_.nodes[index->front()].uses.add(memory);
  }

  /// Whether what waits for `from` thereby waits for all of `earlier`.
  [[nodiscard]] Expected<bool> covers(const GraphNodes& from, const GraphNodes& earlier) const {
    const std::scoped_lock lock(mutex_);
    GPUX_TRY(const Indices starts, indices_of(body_.nodes, from));
    GPUX_TRY(const Indices goals, indices_of(body_.nodes, earlier));
    return leads_back_to(body_.nodes, starts, goals);
  }

  [[nodiscard]] Status check(const GraphNodes& names) const {
    const std::scoped_lock lock(mutex_);
    GPUX_TRY(indices_of(body_.nodes, names));
    return {};
  }

  /// Calls `reader` with the nodes as they are now.
  template <class Reader>
  [[nodiscard]] auto read(Reader reader) const {
    if (device->is_inherited()) return reader(Body<B>());
    const std::scoped_lock lock(mutex_);
    return reader(body_);
  }

  /// A copy of the nodes, unless a capture is still adding to them.
  [[nodiscard]] Expected<Body<B>> finished_body(std::string_view operation) const {
    const std::scoped_lock lock(mutex_);
    if (size_before_capture_) return failure(Errc::not_permitted, operation, ": the graph is still being captured");
    return body_;
  }

  Status begin_capture() {
    const std::scoped_lock lock(mutex_);
    if (size_before_capture_) return failure(Errc::not_permitted, "the graph is being captured already");
    size_before_capture_ = body_.nodes.size();
    return {};
  }

  /// A capture that failed leaves the graph as it was.
  void end_capture(bool has_succeeded) {
    std::vector<Node<B>> undone;
    const std::scoped_lock lock(mutex_);
    const std::size_t size = std::exchange(size_before_capture_, std::nullopt).value_or(body_.nodes.size());
    if (has_succeeded) return;
    const auto first = body_.nodes.begin() + static_cast<std::ptrdiff_t>(size);
    undone.assign(std::make_move_iterator(first), std::make_move_iterator(body_.nodes.end()));
    body_.nodes.erase(first, body_.nodes.end());
    body_.census = {};
    leaves_.clear();
    for (std::uint32_t index = 0; index < size; ++index) take_account_of(index);
    std::erase_if(allocated_, [size](const auto& entry) { return entry.second >= size; });
    std::erase_if(freed_, [size](const auto& entry) { return entry.second >= size; });
  }

  const DeviceOwner<B> device;
  /// Held while it is instantiated, and guards the flag.
  std::mutex instantiation_mutex;
  bool was_instantiated = false;

 private:
  static Node<B> temporary_node(NodeKind kind, const std::shared_ptr<Temporary<B>>& temporary) {
    return {.kind = kind, .work = step::Discard{temporary->range()}, .temporary = temporary};
  }

  // The lock is held for these.

  [[nodiscard]] std::uint32_t last_index() const { return static_cast<std::uint32_t>(body_.nodes.size() - 1); }

  Expected<GraphNode> append(Indices after, Node<B>&& node) {
    Census census = body_.census;
    census.add(node.census());
    if (census.steps > most_steps || census.nesting > deepest_nesting) {
      return failure(Errc::unsupported, "a graph may have ", most_steps, " nodes, with those of its children and ",
                     "bodies, and these may nest ", deepest_nesting, " deep");
    }
    node.name = new_node_name();
    node.after = std::move(after);
    body_.nodes.push_back(std::move(node));
    take_account_of(last_index());
    return body_.nodes.back().name;
  }

  void take_account_of(std::uint32_t index) {
    body_.census.add(body_.nodes[index].census());
    for (const std::uint32_t earlier : body_.nodes[index].after) leaves_.erase(earlier);
    leaves_.insert(leaves_.end(), index);
  }

  Expected<GraphNode> append_free(Indices after, const Origin* temporary) {
    const Node<B>& allocation = body_.nodes[allocated_[temporary]];
    GPUX_TRY(const GraphNode node, append(std::move(after), temporary_node(NodeKind::free, allocation.temporary)));
    allocated_.erase(temporary);
    freed_.emplace(body_.nodes.back().bytes(), last_index());
    return node;
  }

  /// Looks only at the latest few, so that a long capture stays linear.
  std::shared_ptr<Temporary<B>> take_freed(const Indices& after, std::size_t bytes) {
    if (device->backend.pooling().reuse == Reuse::never) return nullptr;
    constexpr int most_tries = 8;
    auto entry = freed_.lower_bound({bytes + 1, 0});
    for (int tries = 0; tries < most_tries && entry != freed_.begin(); ++tries) {
      --entry;
      if (entry->first != bytes) break;
      const Node<B>& end = body_.nodes[entry->second];
      if (!leads_back_to(body_.nodes, after, end.after)) continue;
      freed_.erase(entry);
      return end.temporary;
    }
    return nullptr;
  }

  mutable std::mutex mutex_;
  Body<B> body_;
  std::optional<std::size_t> size_before_capture_;
  std::set<std::uint32_t> leaves_;                    // Of the nodes that were added here, those for which none waits.
  std::map<const Origin*, std::uint32_t> allocated_;  // Each temporary in use, and the node that allocated it.
  std::set<std::pair<std::size_t, std::uint32_t>> freed_;  // The size of each other one, and the node that freed it.
};

}  // namespace gpux::detail
