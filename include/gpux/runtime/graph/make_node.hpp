// Checks what a node is to do, and makes the node.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/core/backend/parts.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/plan.hpp>
#include <gpux/runtime/graph/node.hpp>
#include <gpux/runtime/launcher.hpp>
#include <gpux/runtime/recorder.hpp>

namespace gpux::detail {

/// Device memory that a node reads each time to learn what to do. `role` begins the message.
inline Expected<std::span<const std::uint32_t>> steering_words(const ExtentUse& words, const void* device,
                                                               std::size_t most, std::string_view role) {
  if (const Status usable = words.check(device); !usable) return in_context(usable.error(), role);
  const std::size_t count = words.extent().bytes / sizeof(std::uint32_t);
  if (count == 0 || count > most) {
    return failure(Errc::size_mismatch, role, " has ", counted(count, "element"), ", but it must have ",
                   most == 1 ? "1" : concat("1 to ", most), "; slice it");
  }
  return std::span(reinterpret_cast<const std::uint32_t*>(words.extent().address), count);
}

template <class B>
Expected<Node<B>> launch_node(DeviceState<B>& device, const LaunchRequest<B>& request, int priority = 0) {
  GPUX_TRY(check_launch(device, request.kernel.get(), request.shape, request.arguments));
  Node<B> node{.kind = NodeKind::launch, .kernel = request.kernel};
  std::vector<const void*> addresses;
  addresses.reserve(request.arguments.size());
  for (const ArgumentView& argument : request.arguments) {
    addresses.push_back(argument.value);
    node.argument_uses.add(device, argument);
  }
  typename Node<B>::LaunchStep work{.launch = launch_command(*request.kernel, request.shape, {}),
                                    .parameters = launch_command(*request.kernel, request.shape, addresses).packed(),
                                    .priority = priority};
  if (request.grid != nullptr) {
    const ExtentUse grid(*request.grid);
    GPUX_TRY(work.grid, steering_words(grid, &device, 3, "indirect launch: the grid"));
    node.uses.add(grid);
  }
  node.work = std::move(work);
  return node;
}

template <class B>
Node<B> node_of(const command::Copy& copy) {
  if (copy.bytes == 0) return {.kind = NodeKind::copy};
  return {.kind = NodeKind::copy, .work = copy};
}

template <class B>
Node<B> node_of(command::Fill fill) {
  if (fill.bytes == 0) return {.kind = NodeKind::fill};
  const std::span<const std::byte> pattern = std::exchange(fill.pattern, {});
  return {.kind = NodeKind::fill, .work = step::Fill{fill, {pattern.begin(), pattern.end()}}};
}

template <class B>
Node<B> node_of(step::Call&& call) {
  return {.kind = call.is_external ? NodeKind::external : NodeKind::callback, .work = std::move(call)};
}

/// `kind` is `record` or `wait`.
template <class B>
Node<B> event_node(NodeKind kind, std::shared_ptr<EventState<B>> event) {
  using Event = raw::Event<B>;
  event->is_in_graph = true;
  Node<B> node{.kind = kind, .work = command::Wait<Event>{&event->backend}};
  if (kind == NodeKind::record) node.work = command::Record<Event>{&event->backend};
  node.event = std::move(event);
  return node;
}

template <class B>
Expected<Node<B>> child_node(Body<B> child) {
  if (child.census.is_unique()) {
    return failure(Errc::invalid_argument,
                   "add_child: a graph that allocates or has a condition cannot be copied; capture into the parent");
  }
  return Node<B>{.kind = NodeKind::child, .body = std::make_shared<const Body<B>>(std::move(child))};
}

/// `kind` is `run_if` or `run_while`.
template <class B>
Expected<Node<B>> condition_node(const DeviceState<B>& device, NodeKind kind, const ExtentUse& flag, Body<B> body) {
  const bool repeats = kind == NodeKind::run_while;
  const std::string_view operation = repeats ? "add_while" : "add_if";
  GPUX_TRY(const auto word, steering_words(flag, &device, 1, concat(operation, ": the flag")));
  if (body.census.suits_no_condition) {
    return failure(
        Errc::invalid_argument, operation,
        ": a body may have no callback, event, allocation or copy of texels; put those before or after the condition");
  }
  Node<B> node{.kind = kind,
               .work = step::Condition{word.data(), repeats, static_cast<std::uint32_t>(body.census.steps)}};
  node.uses.add(flag);
  node.body = std::make_shared<const Body<B>>(std::move(body));
  return node;
}

}  // namespace gpux::detail
