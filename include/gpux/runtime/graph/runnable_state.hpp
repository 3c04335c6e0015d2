// What a RunnableGraph owns: the backend's graph, and all that its steps need.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <gpux/core/backend/graph.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/graph_info.hpp>
#include <gpux/core/message.hpp>
#include <gpux/runtime/callback.hpp>
#include <gpux/runtime/graph/backend_graph.hpp>
#include <gpux/runtime/graph/describe.hpp>
#include <gpux/runtime/graph/flatten.hpp>
#include <gpux/runtime/graph/node.hpp>
#include <gpux/runtime/stream_state.hpp>

namespace gpux::detail {

/// Any thread may use it.
template <class B>
class RunnableState {
 public:
  using LaunchStep = typename Node<B>::LaunchStep;

  static Expected<std::shared_ptr<RunnableState>> instantiate(const DeviceOwner<B>& owner, const Body<B>& body,
                                                              InstantiateOptions options) {
    constexpr std::string_view operation = "instantiate";
    auto state = std::make_shared<RunnableState>(owner, body);
    GPUX_TRY(const Uses::Held held, state->hold_memory(operation));
    PlanOf<B> plan{.steps = {}, .options = options};
    plan.steps.reserve(state->nodes_.size());
    for (const Node<B>& node : state->nodes_) plan.steps.push_back({node.work, node.after});
    GPUX_TRY(state->backend_, owner->answer(operation, instantiate_plan(*owner, plan)));
    return state;
  }

  RunnableState(DeviceOwner<B> owner, const Body<B>& body) : device(std::move(owner)) {
    nodes_.reserve(body.census.steps);
    flatten(body, {}, nodes_);
    for (std::uint32_t index = 0; index < nodes_.size(); ++index) {
      const Node<B>& node = nodes_[index];
      if (node.kind == NodeKind::launch) launches_.emplace_back(node.name, index);
      if (node.kind == NodeKind::record) recorded_.push_back(node.event.get());
      has_calls_ = has_calls_ || std::holds_alternative<step::Call>(node.work);
    }
    std::ranges::sort(launches_);
  }

  Status launch(StreamState<B>& stream) {
    Uses::Held held;
    const std::scoped_lock lock(mutex_);
    GPUX_TRY(held, hold_memory("launch"));
    GPUX_TRY(device->tripwires.launch.pass());
    // The graph's callbacks count as queued until this one has run.
    std::optional<command::Callback> last;
    if (Parts<B>::release_waits && has_calls_) last = make_callback<B>([](const Status&) {}, device->errors);
    GPUX_TRY(stream.submit("launch", command::Replay<raw::Graph<B>>{backend_.get()}));
    for (EventState<B>* event : recorded_) event->note_record();
    return last ? device->answer("launch", stream.timeline->submit(std::move(*last))) : Status();
  }

  /// `change(node)` gives a launch to take the place of that one. A child that was added twice has its nodes twice.
  template <class Change>
  Status update(std::string_view operation, GraphNode name, Change change) {
    const std::scoped_lock lock(mutex_);
    const auto named = std::ranges::equal_range(launches_, name, {}, &Named::first);
    if (named.empty()) return failure(Errc::invalid_argument, operation, ": the node is no launch of this graph");
    for (const Named& each : named) {
      Node<B>& node = nodes_[each.second];
      GPUX_TRY(Node<B> changed, change(std::as_const(node)));
      GPUX_TRY(device->answer(operation, replace(each.second, std::get<LaunchStep>(changed.work))));
      node.kernel = std::move(changed.kernel);
      node.argument_uses = std::move(changed.argument_uses);
      uses_.reset();
    }
    return {};
  }

  [[nodiscard]] std::size_t memory_bytes() const { return temporary_bytes(nodes_); }
  [[nodiscard]] const raw::Graph<B>& backend() const { return *backend_; }

  const DeviceOwner<B> device;

 private:
  using Named = std::pair<GraphNode, std::uint32_t>;

  Status replace(std::uint32_t index, LaunchStep& work) {
    auto& old = std::get<LaunchStep>(nodes_[index].work);
    if (work.launch.cooperative != old.launch.cooperative) {
      return failure(Errc::invalid_argument, "a node cannot become cooperative, or stop being so");
    }
    if (old.is_indirect() && work.launch.is_empty()) {
      return failure(Errc::invalid_argument,
                     "an indirect launch cannot be turned off; write 0 to the grid that it reads");
    }
    work.grid = old.grid;
    work.priority = old.priority;
    if (work.is_indirect()) work.launch.grid = old.launch.grid;
    GPUX_TRY(backend_->update(index, work));
    old = std::move(work);
    return {};
  }

  Expected<Uses::Held> hold_memory(std::string_view operation) {
    if (!uses_) {
      Uses& all = uses_.emplace();
      for (const Node<B>& node : nodes_) {
        all.add(node.uses);
        all.add(node.argument_uses);
      }
      all.drop_repeats();
    }
    Uses::Held held;
    if (uses_->hold(*device, held)) return held;
    const auto user = std::ranges::find_if(nodes_, [&](const Node<B>& node) {
      return !node.uses.hold(*device, held) || !node.argument_uses.hold(*device, held);
    });
    return failure(Errc::expired, operation, ": memory that the graph's ",
                   user != nodes_.end() ? user->title() : "work",
                   " uses is gone; keep its buffer, array or texture for as long as the graph is launched");
  }

  std::mutex mutex_;
  std::vector<Node<B>> nodes_;  // As the plan's steps.
  std::vector<Named> launches_;
  std::vector<EventState<B>*> recorded_;
  bool has_calls_ = false;
  std::optional<Uses> uses_;  // Of all the nodes, until one changes.
  BackendGraph<B> backend_;
};

}  // namespace gpux::detail
