// The CUDA backend's graphs: the driver's, instantiated.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include <cuda.h>

#include <gpux/core/expected.hpp>
#include <gpux/core/plan.hpp>
#include <gpux/cuda/context.hpp>
#include <gpux/cuda/event.hpp>
#include <gpux/cuda/foreign_work.hpp>
#include <gpux/cuda/lowering.hpp>
#include <gpux/cuda/steering.hpp>

namespace gpux::detail::cuda {

class Graph {
 public:
  static Expected<Graph> instantiate(const Context& context, Steering& steering, const Plan& plan) {
    return context.with([&]() -> Expected<Graph> {
      Graph graph(context);
      GPUX_TRY(graph.build(steering, plan));
      for (std::uint32_t index = 0; index < plan.steps.size(); ++index) GPUX_TRY(graph.prepare(index, plan));
      if (plan.options.upload) GPUX_TRY(graph.upload());
      return graph;
    });
  }

  Status launch(CUstream stream) {
    return context_->with([&]() -> Status {
      if (!latest_end_) return driver().runnable_launch(native_handle(), stream);
      // A launch that has to upload its graph loses what the device writes to the nodes. The driver asks for an upload
      // only at first and after a change, but under compute-sanitizer an earlier one does not always last.
      GPUX_TRY(driver().runnable_upload(native_handle(), stream));
      GPUX_TRY(driver().runnable_launch(native_handle(), stream));
      return driver().event_record(latest_end_->native_handle(), stream);
    });
  }

  Status update(std::uint32_t index, const step::Launch<Function>& work) {
    // The host may not change a node while the device does.
    if (work.is_indirect() && latest_end_) GPUX_TRY(latest_end_->sync());
    return context_->with([&]() -> Status {
      GPUX_TRY(driver().runnable_set_kernel(native_handle(), nodes_[index], KernelParameters(work).get()));
      return disable_if_empty(index, work);
    });
  }

  [[nodiscard]] CUgraphExec native_handle() const { return runnable_.get(); }

 private:
  explicit Graph(const Context& context) : context_(&context) {}

  [[nodiscard]] const Driver& driver() const { return context_->driver(); }

  // The context is current for the rest.

  Status build(Steering& steering, const Plan& plan) {
    CUgraph graph{};
    GPUX_TRY(driver().graph_create(&graph, 0U));
    source_ = OwnedGraph(graph, {context_});
    GPUX_TRY(nodes_, Lowering::write(*context_, steering, plan, graph));
    is_disabled_.resize(nodes_.size());

    // What foreign work allocates and leaves would otherwise fail the second launch.
    unsigned long long flags = CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    if (plan.options.keep_priorities) flags |= CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;
    CUgraphExec runnable{};
    GPUX_TRY(driver().graph_instantiate(&runnable, graph, flags));
    runnable_ = decltype(runnable_)(runnable, {context_});
    return {};
  }

  Status prepare(std::uint32_t index, const Plan& plan) {
    const Plan::Work& work = plan.steps[index].work;
    if (const auto* call = std::get_if<step::Call>(&work)) calls_.push_back(*call);
    const auto* kernel = std::get_if<step::Launch<Function>>(&work);
    if (kernel == nullptr) return {};
    if (kernel->is_indirect() && !latest_end_) {
      GPUX_TRY(latest_end_, Event::create(*context_, {.timing = false}));
    }
    return disable_if_empty(index, *kernel);
  }

  Status disable_if_empty(std::uint32_t index, const step::Launch<Function>& work) {
    if (is_disabled_[index] == work.launch.is_empty()) return {};
    GPUX_TRY(driver().runnable_set_enabled(native_handle(), nodes_[index], work.launch.is_empty() ? 0U : 1U));
    is_disabled_[index] = work.launch.is_empty();
    return {};
  }

  Status upload() {
    CUstream stream{};
    GPUX_TRY(driver().stream_create(&stream, CU_STREAM_NON_BLOCKING, 0));
    const Owned<CUstream, &Driver::stream_destroy> owned(stream, {context_});
    GPUX_TRY(driver().runnable_upload(native_handle(), stream));
    return driver().stream_synchronize(stream);
  }

  const Context* context_;
  std::vector<step::Call> calls_;
  OwnedGraph source_;  // An update names its nodes.
  Owned<CUgraphExec, &Driver::runnable_destroy> runnable_;
  std::vector<CUgraphNode> nodes_;
  std::vector<bool> is_disabled_;
  std::optional<Event> latest_end_;  // Only for a graph with indirect launches.
};

}  // namespace gpux::detail::cuda
