// What a backend supplies for graphs.
#pragma once

#include <concepts>
#include <cstdint>

#include <gpux/core/backend/gives.hpp>
#include <gpux/core/plan.hpp>
#include <gpux/core/unique_function.hpp>

namespace gpux::detail {

template <class B>
using PlanOf = Plan<typename B::Function, typename B::Event>;

/// One thread at a time uses a `B::Graph`.
template <class B>
concept HasGraph =
    requires(typename B::Device& device, typename B::Stream& stream, typename B::Graph& graph, const PlanOf<B>& plan,
             std::uint32_t index, const step::Launch<typename B::Function>& launch) {
      { device.instantiate(plan) } -> Gives<typename B::Graph>;
      { stream.submit(command::Replay<typename B::Graph>{&graph}) } -> Gives<void>;
      // Replaces that step for the launches to come. Old and new are launches; both or neither are cooperative, and
      // both have the same `grid`.
      { graph.update(index, launch) } -> Gives<void>;
      graph.native_handle();
    };

/// A backend may have this too: it calls `work`, and gives what that enqueued on the stream instead of running it.
template <class B>
concept CapturesForeignWork = requires(const typename B::Stream& stream, UniqueFunction<> work) {
  { stream.capture(work) } -> Gives<step::Foreign>;
};

}  // namespace gpux::detail
