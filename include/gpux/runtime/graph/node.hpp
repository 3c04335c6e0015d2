// A node of a graph: a step, with what it keeps alive and what it only watches.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include <gpux/core/backend/graph.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/graph_info.hpp>
#include <gpux/core/plan.hpp>
#include <gpux/core/rows.hpp>
#include <gpux/runtime/graph/temporary.hpp>
#include <gpux/runtime/graph/uses.hpp>
#include <gpux/runtime/program_state.hpp>
#include <gpux/runtime/stream_state.hpp>

namespace gpux::detail {

/// What some nodes and all their bodies come to.
struct Census {
  std::size_t steps = 0;
  std::size_t nesting = 0;
  bool allocates = false;
  bool has_condition = false;
  bool suits_no_condition = false;  ///< The driver keeps callbacks, events, allocations and texel copies out of bodies.

  /// The driver's rule, to which every backend is held.
  [[nodiscard]] bool is_unique() const { return allocates || has_condition; }

  void add(const Census& other) {
    steps += other.steps;
    nesting = std::max(nesting, other.nesting);
    allocates = allocates || other.allocates;
    has_condition = has_condition || other.has_condition;
    suits_no_condition = suits_no_condition || other.suits_no_condition;
  }
};

template <class B>
struct Body;

template <class B>
struct Node {
  using LaunchStep = step::Launch<raw::Function<B>>;

  NodeKind kind = NodeKind::empty;
  typename PlanOf<B>::Work work{};
  GraphNode name{};
  std::vector<std::uint32_t> after{};  ///< Indices of earlier nodes, ascending.

  Uses uses{};
  Uses argument_uses{};  ///< Apart, since an update replaces them.
  std::shared_ptr<const KernelState<B>> kernel{};
  std::shared_ptr<EventState<B>> event{};
  std::shared_ptr<Temporary<B>> temporary{};
  std::shared_ptr<const Body<B>> body{};  ///< Of a child or a condition.

  [[nodiscard]] Census census() const {
    Census all = body ? body->census : Census();
    all.nesting += body ? 1 : 0;
    const auto* foreign = std::get_if<step::Foreign>(&work);
    const bool allocates = kind == NodeKind::allocate || (foreign != nullptr && foreign->allocates);
    all.add({.steps = kind == NodeKind::child ? 2U : 1U,
             .allocates = allocates,
             .has_condition = std::holds_alternative<step::Condition>(work),
             .suits_no_condition = allocates || kind == NodeKind::callback || event != nullptr ||
                                   std::holds_alternative<command::ArrayCopy>(work)});
    return all;
  }

  [[nodiscard]] std::size_t bytes() const {
    if (const auto* copy = std::get_if<command::Copy>(&work)) return total_bytes(*copy);
    if (const auto* copy = std::get_if<command::ArrayCopy>(&work)) return total_bytes(copy->box);
    if (const auto* fill = std::get_if<step::Fill>(&work)) return total_bytes(fill->fill);
    return temporary ? temporary->range().size() : 0;
  }

  /// For messages and pictures: "launch of saxpy", "copy of 8 bytes".
  [[nodiscard]] std::string title() const {
    if (kernel)
      return concat("launch of ", kernel->info->cpp_name.empty() ? kernel->info->name : kernel->info->cpp_name);
    if (bytes() == 0) return std::string(to_string(kind));
    return concat(to_string(kind), " of ", counted(bytes(), "byte"));
  }
};

/// A graph's nodes, each after those that it waits for.
template <class B>
struct Body {
  std::vector<Node<B>> nodes;
  Census census;
};

}  // namespace gpux::detail
