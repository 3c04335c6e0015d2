// Owns a backend's graph, which outlives the launches that it was given.
#pragma once

#include <memory>
#include <utility>

#include <gpux/core/backend/graph.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/runtime/device_state.hpp>

namespace gpux::detail {

template <class B>
struct ReleaseGraph {
  DeviceState<B>* device = nullptr;

  void operator()(typename B::Graph* graph) const {
    device->prompt_reaper.release_after_work([dropped = std::unique_ptr<typename B::Graph>(graph)] {});
  }
};

/// It is no owner of its device.
template <class B>
using BackendGraph = std::unique_ptr<typename B::Graph, ReleaseGraph<B>>;

template <class B>
Expected<BackendGraph<B>> instantiate_plan(DeviceState<B>& device, const PlanOf<B>& plan) {
  device.prompt_reaper.collect();  // So that a loop which makes graphs cannot outrun their release.
  GPUX_TRY(auto graph, device.with_room([&] { return device.backend.instantiate(plan); }));
  return BackendGraph<B>(new typename B::Graph(std::move(graph)), {&device});
}

}  // namespace gpux::detail
