// Owns a backend's graph, which outlives the launches that it was given.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <variant>

#include <gpux/core/backend/graph.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/memory/reaper.hpp>
#include <gpux/runtime/device_state.hpp>

namespace gpux::detail {

template <class B>
struct ReleaseGraph {
  Reaper<B>* reaper = nullptr;

  void operator()(raw::Graph<B>* graph) const {
    reaper->release_after_work([dropped = std::unique_ptr<raw::Graph<B>>(graph)] {});
  }
};

/// It is no owner of its device.
template <class B>
using BackendGraph = std::unique_ptr<raw::Graph<B>, ReleaseGraph<B>>;

/// A driver keeps memory on the device for such a step, and to free that it waits for the device.
template <class B>
bool holds_device_memory(const typename PlanOf<B>::Step& each) {
  if (const auto* launch = std::get_if<step::Launch<raw::Function<B>>>(&each.work)) return launch->is_indirect();
  if (const auto* foreign = std::get_if<step::Foreign>(&each.work)) return foreign->allocates;
  return std::holds_alternative<step::Condition>(each.work);
}

template <class B>
Expected<BackendGraph<B>> instantiate_plan(DeviceState<B>& device, const PlanOf<B>& plan) {
  device.prompt_reaper.collect();  // So that a loop which makes graphs cannot outrun their release.
  GPUX_TRY(auto graph, device.with_room([&] { return device.backend.instantiate(plan); }));
  const bool release_waits = Parts<B>::release_waits && std::ranges::any_of(plan.steps, holds_device_memory<B>);
  return BackendGraph<B>(new raw::Graph<B>(std::move(graph)), {release_waits ? &device.reaper : &device.prompt_reaper});
}

}  // namespace gpux::detail
