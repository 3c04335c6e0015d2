// Work and its order, described once to be launched many times.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <gpux/buffer.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/graph_info.hpp>
#include <gpux/core/launch.hpp>
#include <gpux/event.hpp>
#include <gpux/fwd.hpp>
#include <gpux/indirect_launch.hpp>
#include <gpux/runnable_graph.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/callback.hpp>
#include <gpux/runtime/graph/describe.hpp>
#include <gpux/runtime/graph/graph_state.hpp>
#include <gpux/runtime/graph/make_node.hpp>
#include <gpux/runtime/transfer.hpp>
#include <gpux/typed/with_arguments.hpp>

namespace gpux {
namespace detail {

template <class T>
concept Flag = std::integral<T> && sizeof(T) == sizeof(std::uint32_t);

}  // namespace detail

/// Made by `Stream::capture` or `Device::create_graph`. It keeps its kernels, callbacks, events and temporaries alive,
/// and not the other memory that it uses. Any thread may use it.
///
/// Each `add_` makes a node that waits for the nodes in `after`, and is checked as the stream's call of that name is.
template <class B>
class Graph {
 public:
  Graph() = default;
  Graph(Graph&&) noexcept = default;
  Graph& operator=(Graph&&) noexcept = default;

  [[nodiscard]] Device<B> device() const { return detail::Access::make<Device<B>>(state_ ? state_->device : nullptr); }

  template <detail::KernelOf<B> K = Kernel<B>, class... Arguments>
  [[nodiscard]] Expected<GraphNode> add_launch(const GraphNodes& after, const K& kernel, const Launch& shape,
                                               const Arguments&... arguments) {
    return add_kernel(after, kernel, shape, nullptr, arguments...);
  }

  template <detail::KernelOf<B> K = Kernel<B>, class... Arguments>
  [[nodiscard]] Expected<GraphNode> add_launch_indirect(const GraphNodes& after, const K& kernel,
                                                        const IndirectLaunch<B>& shape, const Arguments&... arguments) {
    return add_kernel(after, kernel, detail::one_block_of(shape), &detail::extent_of(shape.grid), arguments...);
  }

  /// Between spans and buffers. Capture a stream for tensors and batches.
  template <class From, class T>
    requires std::same_as<std::remove_const_t<From>, T>
  [[nodiscard]] Expected<GraphNode> add_copy(const GraphNodes& after, const detail::View<From, B>& from,
                                             const detail::View<T, B>& to) {
    GPUX_TRY(admit("add_copy"));
    const detail::Endpoint source(detail::use_of(from));
    const detail::Endpoint target(detail::use_of(to));
    const void* const owner = state_->device.get();
    GPUX_TRY(const auto copy, detail::checked_copy(source, owner, target, owner, sizeof(T)));
    Node node = detail::node_of<B>(copy);
    node.uses.add(source.use());
    node.uses.add(target.use());
    return add("add_copy", after, std::move(node));
  }

  template <class T>
    requires(!std::is_const_v<T>)
  [[nodiscard]] Expected<GraphNode> add_fill(const GraphNodes& after, const detail::View<T, B>& to,
                                             const std::type_identity_t<T>& value) {
    GPUX_TRY(admit("add_fill"));
    const detail::ExtentUse target = detail::use_of(to);
    GPUX_TRY(state_->device->answer("add_fill", target.check(state_->device.get())));
    Node node = detail::node_of<B>(detail::command::Fill{target.extent().address,
                                                         to.size_bytes(),
                                                         std::as_bytes(std::span(std::addressof(value), 1)),
                                                         {},
                                                         {},
                                                         target.origin().kind});
    node.uses.add(target);
    return add("add_fill", after, std::move(node));
  }

  /// It is called at each launch, never twice at once, and not after a fault: so its status is always success.
  template <std::invocable<const Status&> Callback>
  [[nodiscard]] Expected<GraphNode> add_callback(const GraphNodes& after, Callback callback) {
    GPUX_TRY(admit("add_callback"));
    auto function = detail::make_repeatable(std::move(callback), state_->device->errors);
    return add("add_callback", after, detail::node_of<B>(detail::step::Call{std::move(function)}));
  }

  /// Each launch makes the event stand for this node.
  [[nodiscard]] Expected<GraphNode> add_record(const GraphNodes& after, Event<B>& event) {
    return add_event("add_record", NodeKind::record, after, event);
  }

  /// Waits for what the event stands for at the time of each launch.
  [[nodiscard]] Expected<GraphNode> add_wait(const GraphNodes& after, const Event<B>& event) {
    return add_event("add_wait", NodeKind::wait, after, event);
  }

  /// Ends a temporary of this graph, so that an allocation after it may reuse the bytes. A refused buffer stays.
  template <class T>
  [[nodiscard]] Expected<GraphNode> add_free(const GraphNodes& after, Buffer<T, B>&& buffer) {
    GPUX_TRY(admit("add_free"));
    GPUX_TRY(state_->device->answer("add_free", detail::use_of(buffer).check(state_->device.get())));
    const detail::Origin* const origin = detail::extent_of(buffer).origin.owned();
    GPUX_TRY(const GraphNode node, buffer.empty() ? add("add_free", after, {.kind = NodeKind::free})
                                                  : state_->device->answer("add_free", state_->free(after, origin)));
    const Buffer<T, B> dropped = std::move(buffer);
    return node;
  }

  /// Does nothing: it stands for all of `after`.
  [[nodiscard]] Expected<GraphNode> add_empty(const GraphNodes& after) {
    GPUX_TRY(admit("add_empty"));
    return add("add_empty", after, {});
  }

  /// Runs a copy of `child`, which must be one that can be cloned.
  [[nodiscard]] Expected<GraphNode> add_child(const GraphNodes& after, const Graph& child) {
    GPUX_TRY(auto body, body_of("add_child", child));
    GPUX_TRY(Node node, detail::child_node(std::move(body)));
    return add("add_child", after, std::move(node));
  }

  /// Runs a copy of `body` if the one element of `flag` is not zero then. A body has no callback, event, allocation or
  /// copy of texels.
  template <detail::Flag T>
  [[nodiscard]] Expected<GraphNode> add_if(const GraphNodes& after, const detail::View<T, B>& flag, const Graph& body) {
    return add_condition("add_if", NodeKind::run_if, after, detail::use_of(flag), body);
  }

  /// As `add_if`, and again after each run of the body, which must in the end clear the flag.
  template <detail::Flag T>
  [[nodiscard]] Expected<GraphNode> add_while(const GraphNodes& after, const detail::View<T, B>& flag,
                                              const Graph& body) {
    return add_condition("add_while", NodeKind::run_while, after, detail::use_of(flag), body);
  }

  /// In the order in which they were added, without those of children and bodies.
  [[nodiscard]] std::vector<NodeInfo> nodes() const {
    return state_ ? state_->read(detail::list_nodes<B>) : std::vector<NodeInfo>();
  }

  /// A picture for Graphviz, with children and bodies.
  [[nodiscard]] std::string to_dot() const { return state_ ? state_->read(detail::to_dot<B>) : detail::to_dot<B>({}); }

  /// Of its temporaries.
  [[nodiscard]] std::size_t memory_bytes() const {
    return state_ ? state_->read([](const Body& body) { return detail::temporary_bytes(body.nodes); }) : 0;
  }

  /// Its nodes have the same names, and share their callbacks. Not for a graph with temporaries or conditions.
  [[nodiscard]] Expected<Graph> clone() const {
    GPUX_TRY(auto body, body_of("clone", *this));
    if (body.census.is_unique()) return only_one("clone", "cloned");
    return Graph(std::make_shared<detail::GraphState<B>>(state_->device, std::move(body)));
  }

  /// Later changes to the graph do not reach the result. A graph with temporaries or conditions gives only one.
  [[nodiscard]] Expected<RunnableGraph<B>> instantiate(InstantiateOptions options = {}) const {
    GPUX_TRY(const auto body, body_of("instantiate", *this));
    const std::scoped_lock lock(state_->instantiation_mutex);
    if (body.census.is_unique() && state_->was_instantiated) return only_one("instantiate", "instantiated twice");
    GPUX_TRY(auto runnable, detail::RunnableState<B>::instantiate(state_->device, body, options));
    state_->was_instantiated = body.census.is_unique();
    return detail::Access::make<RunnableGraph<B>>(std::move(runnable));
  }

 private:
  using Node = detail::Node<B>;
  using Body = detail::Body<B>;

  friend detail::Access;
  explicit Graph(std::shared_ptr<detail::GraphState<B>> state) : state_(std::move(state)) {}

  static Error only_one(std::string_view operation, std::string_view what) {
    return detail::failure(Errc::not_permitted, operation, ": a graph that allocates or has a condition cannot be ",
                           what, "; build another");
  }

  [[nodiscard]] Status admit(std::string_view operation) const {
    return state_ ? state_->device->admit(operation) : detail::empty_object(operation, "graph");
  }

  [[nodiscard]] Expected<Body> body_of(std::string_view operation, const Graph& other) const {
    GPUX_TRY(admit(operation));
    GPUX_TRY(other.admit(operation));
    if (other.state_->device != state_->device) return detail::foreign_object(operation, "graph");
    return other.state_->finished_body(operation);
  }

  [[nodiscard]] Expected<GraphNode> add(std::string_view operation, const GraphNodes& after, Node&& node) {
    return state_->device->answer(operation, state_->add(after, std::move(node)));
  }

  template <class K, class... Arguments>
  [[nodiscard]] Expected<GraphNode> add_kernel(const GraphNodes& after, const K& kernel, const Launch& shape,
                                               const detail::Extent* grid, const Arguments&... arguments) {
    GPUX_TRY(admit("add_launch"));
    const auto make = [&](std::span<const detail::ArgumentView> views) {
      return detail::launch_node<B>(*state_->device, {detail::state_of<B>(kernel), shape, views, grid});
    };
    GPUX_TRY(Node node, detail::with_arguments(kernel, make, arguments...));
    return add("add_launch", after, std::move(node));
  }

  [[nodiscard]] Expected<GraphNode> add_event(std::string_view operation, NodeKind kind, const GraphNodes& after,
                                              const Event<B>& event) {
    GPUX_TRY(admit(operation));
    const auto& state = detail::Access::state(event);
    GPUX_TRY(detail::check_event(operation, state.get(), state_->device));
    return add(operation, after, detail::event_node(kind, state));
  }

  [[nodiscard]] Expected<GraphNode> add_condition(std::string_view operation, NodeKind kind, const GraphNodes& after,
                                                  const detail::ExtentUse& flag, const Graph& other) {
    GPUX_TRY(auto body, body_of(operation, other));
    GPUX_TRY(Node node, detail::condition_node(*state_->device, kind, flag, std::move(body)));
    return add(operation, after, std::move(node));
  }

  std::shared_ptr<detail::GraphState<B>> state_;
};

template <class T, class B>
struct GraphAllocation {
  GraphNode node;
  Buffer<T, B> buffer;
};

/// A temporary: `count` elements that have no particular values at this node. The graph keeps them though the buffer
/// is dropped; while it is not, it holds what the latest launch left there.
template <class T, class B>
[[nodiscard]] Expected<GraphAllocation<T, B>> add_allocation(Graph<B>& graph, const GraphNodes& after,
                                                             std::size_t count) {
  constexpr std::string_view operation = "add_allocation";
  const auto& state = detail::Access::state(graph);
  if (!state) return detail::empty_object(operation, "graph");
  GPUX_TRY(state->device->admit(operation));
  GPUX_TRY(const std::size_t bytes, detail::Elements{count, sizeof(T)}.bytes());
  if (bytes == 0) {
    GPUX_TRY(auto nothing, allocate<T>(graph.device(), 0));
    GPUX_TRY(const GraphNode node, state->device->answer(operation, state->add(after, {.kind = NodeKind::allocate})));
    return GraphAllocation<T, B>{node, std::move(nothing)};
  }
  GPUX_TRY(auto allocated, state->device->answer(operation, state->allocate(after, bytes)));
  auto memory = detail::Temporary<B>::lend(std::move(allocated.temporary), [](const detail::Origin*) {});
  return GraphAllocation<T, B>{allocated.node, detail::Access::make<Buffer<T, B>>(std::move(memory))};
}

}  // namespace gpux
