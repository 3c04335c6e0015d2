// What a backend supplies for graphs.
#pragma once

#include <concepts>
#include <cstdint>

#include <gpux/core/backend/gives.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/plan.hpp>
#include <gpux/core/unique_function.hpp>

namespace gpux::detail {

template <class B>
using PlanOf = Plan<raw::Function<B>, raw::Event<B>>;

/// One thread at a time uses a `raw::Graph<B>`.
template <class B>
concept HasGraph = requires(raw::Device<B>& device, raw::Stream<B>& stream, raw::Graph<B>& graph, const PlanOf<B>& plan,
                            std::uint32_t index, const step::Launch<raw::Function<B>>& launch) {
  { device.instantiate(plan) } -> Gives<raw::Graph<B>>;
  { stream.submit(command::Replay<raw::Graph<B>>{&graph}) } -> Gives<void>;
  // Replaces that step for the launches to come. Old and new are launches; both or neither are cooperative, and
  // both have the same `grid`.
  { graph.update(index, launch) } -> Gives<void>;
  graph.native_handle();
};

/// A backend may have this too: it calls `work`, and gives what that enqueued on the stream instead of running it.
template <class B>
concept CapturesForeignWork = requires(const raw::Stream<B>& stream, UniqueFunction<> work) {
  { stream.capture(work) } -> Gives<step::Foreign>;
};

}  // namespace gpux::detail
