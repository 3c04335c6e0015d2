// A graph that is ready to be launched.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <variant>

#include <gpux/argument.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/graph_info.hpp>
#include <gpux/core/launch.hpp>
#include <gpux/fwd.hpp>
#include <gpux/kernel.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/graph/make_node.hpp>
#include <gpux/runtime/graph/runnable_state.hpp>
#include <gpux/typed/with_arguments.hpp>

namespace gpux {

/// What `Graph::instantiate` gives and `Stream::launch` takes. It needs its graph no longer, and may be dropped while
/// it runs. Its launches never overlap, whichever streams they are on.
///
/// A change holds for the launches to come. `node` is a launch of the graph, or of a child or a body in it.
template <class B>
class RunnableGraph {
 public:
  RunnableGraph() = default;
  RunnableGraph(RunnableGraph&&) noexcept = default;
  RunnableGraph& operator=(RunnableGraph&&) noexcept = default;

  [[nodiscard]] Device<B> device() const { return detail::Access::make<Device<B>>(state_ ? state_->device : nullptr); }

  /// Of its temporaries.
  [[nodiscard]] std::size_t memory_bytes() const { return state_ ? state_->memory_bytes() : 0; }

  /// Replaces all of a launch. It stays cooperative or not, and an indirect one goes on reading its grid.
  template <detail::KernelOf<B> K = Kernel<B>, class... Arguments>
  [[nodiscard]] Status set_launch(GraphNode node, const K& kernel, const Launch& shape, const Arguments&... arguments) {
    const auto set = [&](std::span<const detail::ArgumentView> views) {
      return update("set_launch", node, [&](const Node&) {
        return detail::launch_node<B>(*state_->device, {detail::state_of<B>(kernel), shape, views});
      });
    };
    return detail::with_arguments(kernel, set, arguments...);
  }

  /// As for a kernel without a signature, they must match the parameters' sizes exactly.
  template <class... Arguments>
  [[nodiscard]] Status set_arguments(GraphNode node, const Arguments&... arguments) {
    const auto set = [&](std::span<const detail::ArgumentView> views) {
      return update("set_arguments", node, [&](const Node& old) {
        return detail::launch_node<B>(*state_->device, {old.kernel, shape_of(old), views});
      });
    };
    return detail::with_arguments(Kernel<B>(), set, arguments...);
  }

  /// An empty grid turns the node off. An indirect launch goes on reading its grid, and cannot be turned off.
  [[nodiscard]] Status set_shape(GraphNode node, const Launch& shape) {
    return update("set_shape", node, [&](Node changed) -> Expected<Node> {
      GPUX_TRY(state_->device->answer("set_shape", detail::check_shape(*changed.kernel, shape)));
      std::get<typename Node::LaunchStep>(changed.work).launch = detail::launch_command(*changed.kernel, shape, {});
      return changed;
    });
  }

  /// A `CUgraphExec` on the GPU.
  [[nodiscard]] auto native_handle() const { return state_ ? state_->backend().native_handle() : nullptr; }

 private:
  using Node = detail::Node<B>;

  friend detail::Access;
  explicit RunnableGraph(std::shared_ptr<detail::RunnableState<B>> state) : state_(std::move(state)) {}

  static Launch shape_of(const Node& node) {
    const auto& launch = std::get<typename Node::LaunchStep>(node.work).launch;
    return {{launch.grid[0], launch.grid[1], launch.grid[2]},
            {launch.block[0], launch.block[1], launch.block[2]},
            launch.shared_bytes,
            launch.cooperative};
  }

  template <class Change>
  [[nodiscard]] Status update(std::string_view operation, GraphNode node, Change change) {
    if (!state_) return detail::empty_object(operation, "graph");
    GPUX_TRY(state_->device->admit(operation));
    return state_->update(operation, node, change);
  }

  std::shared_ptr<detail::RunnableState<B>> state_;
};

}  // namespace gpux
