// Writes a plan as the driver's graph.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include <cuda.h>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/plan.hpp>
#include <gpux/cuda/chain.hpp>
#include <gpux/cuda/context.hpp>
#include <gpux/cuda/event.hpp>
#include <gpux/cuda/fill.hpp>
#include <gpux/cuda/foreign_work.hpp>
#include <gpux/cuda/module.hpp>
#include <gpux/cuda/steering.hpp>
#include <gpux/cuda/texture.hpp>

namespace gpux::detail::cuda {

using Plan = detail::Plan<Function, Event>;

/// A launch as the driver takes it. It has no empty grids: such a node has one block, and is disabled.
class KernelParameters {
 public:
  explicit KernelParameters(const step::Launch<Function>& given) {
    const command::Launch<Function>& launch = given.launch;
    addresses_.reserve(launch.kernel->parameters.size());
    for (const ParameterInfo& parameter : launch.kernel->parameters) {
      addresses_.push_back(const_cast<std::byte*>(given.parameters.data()) + parameter.offset);
    }
    native_ = kernel_node(launch.function->native_handle(), addresses_.data(),
                          given.launch.is_empty() ? std::array<std::uint32_t, 3>{1, 1, 1} : launch.grid, launch.block);
    native_.sharedMemBytes = launch.shared_bytes;
  }

  KernelParameters(const KernelParameters&) = delete;
  KernelParameters& operator=(const KernelParameters&) = delete;

  [[nodiscard]] const CUDA_KERNEL_NODE_PARAMS* get() const { return &native_; }

 private:
  std::vector<void*> addresses_;
  CUDA_KERNEL_NODE_PARAMS native_{};
};

/// The context is current.
class Lowering {
 public:
  /// Gives, for each step, the node with which it ends: its kernel's, for a launch.
  static Expected<std::vector<CUgraphNode>> write(const Context& context, Steering& steering, const Plan& plan,
                                                  CUgraph graph) {
    Lowering lowering(context, steering, plan);
    GPUX_TRY(lowering.write_steps(graph, 0, static_cast<std::uint32_t>(plan.steps.size())));
    return std::move(lowering.ends_);
  }

 private:
  Lowering(const Context& context, Steering& steering, const Plan& plan)
      : context_(context), driver_(context.driver()), steering_(steering), plan_(plan), ends_(plan.steps.size()) {}

  Status write_steps(CUgraph graph, std::uint32_t begin, std::uint32_t end) {
    for (std::uint32_t index = begin; index < end; index = plan_.next(index)) {
      Chain chain = chain_after(graph, plan_.steps[index].after);
      GPUX_TRY(std::visit([&](const auto& work) { return write_step(chain, work, index); }, plan_.steps[index].work));
      ends_[index] = chain.last();
    }
    return {};
  }

  [[nodiscard]] Chain chain_after(CUgraph graph, std::span<const std::uint32_t> steps) const {
    std::vector<CUgraphNode> nodes;
    nodes.reserve(steps.size());
    for (const std::uint32_t index : steps) nodes.push_back(ends_[index]);
    return {context_, graph, std::move(nodes)};
  }

  /// The steps of the condition's body for which no other waits.
  [[nodiscard]] std::vector<std::uint32_t> leaves_of(std::uint32_t condition) const {
    const std::uint32_t end = plan_.next(condition);
    std::vector<bool> is_awaited(end - condition);
    std::vector<std::uint32_t> leaves;
    for (std::uint32_t index = condition + 1; index < end; index = plan_.next(index)) {
      leaves.push_back(index);
      for (const std::uint32_t earlier : plan_.steps[index].after) is_awaited[earlier - condition] = true;
    }
    std::erase_if(leaves, [&](std::uint32_t index) { return is_awaited[index - condition]; });
    return leaves;
  }

  static Status write_step(Chain& chain, step::Join, std::uint32_t) { return chain.join(); }
  static Status write_step(Chain& chain, step::Discard, std::uint32_t) { return chain.join(); }
  static Status write_step(Chain& chain, const command::Copy& command, std::uint32_t) { return chain.copy(command); }
  static Status write_step(Chain& chain, const command::ArrayCopy& command, std::uint32_t) {
    return chain.copy(describe(command), command.box);
  }
  static Status write_step(Chain& chain, const step::Fill& work, std::uint32_t) { return fill(chain, work.command()); }

  static Status write_step(Chain& chain, command::Record<Event> record, std::uint32_t) {
    return chain.add(&Driver::graph_add_record, record.event->native_handle());
  }

  static Status write_step(Chain& chain, command::Wait<Event> wait, std::uint32_t) {
    return chain.add(&Driver::graph_add_wait, wait.event->native_handle());
  }

  static Status write_step(Chain& chain, const step::Call& call, std::uint32_t) {
    const CUDA_HOST_NODE_PARAMS parameters{[](void* function) { (*static_cast<UniqueFunction<>*>(function))(); },
                                           call.function.get()};
    return chain.add(&Driver::graph_add_host, &parameters);
  }

  /// A child that allocates cannot be copied, only given away.
  Status write_step(Chain& chain, const step::Foreign& foreign, std::uint32_t) const {
    auto& [child, mutex] = *static_cast<ForeignGraph*>(foreign.work.get());
    const std::scoped_lock lock(mutex);
    if (!foreign.allocates) return chain.add(&Driver::graph_add_child, child.get());
#if CUDA_VERSION >= 12090
    if (driver_.version >= Version{12, 9} && child) {
      CUgraphNodeParams parameters{};
      parameters.type = CU_GRAPH_NODE_TYPE_GRAPH;
      parameters.graph.graph = child.get();  // Field by field, since the padding must stay zero.
      parameters.graph.ownership = CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE;
      GPUX_TRY(chain.add(&Driver::graph_add_node, &parameters));
      child.release();
      return {};
    }
#endif
    return failure(Errc::unsupported,
                   "external work that allocates can be instantiated once, and only from CUDA 12.9 on; give its "
                   "library a workspace, as with cublasSetWorkspace");
  }

  Status write_step(Chain& chain, const step::Launch<Function>& launch, std::uint32_t) {
    if (launch.is_indirect()) return write_indirect(chain, launch);
    return write_launch(chain, launch);
  }

  Status write_launch(Chain& chain, const step::Launch<Function>& launch) const {
    GPUX_TRY(chain.add(&Driver::graph_add_kernel, KernelParameters(launch).get()));
    CUkernelNodeAttrValue value{};
    if (launch.launch.cooperative) {
      value.cooperative = 1;
      GPUX_TRY(driver_.node_set_attribute(chain.last(), CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value));
    }
    if (!plan_.options.keep_priorities) return {};
    value.priority = launch.priority;
    return driver_.node_set_attribute(chain.last(), CU_LAUNCH_ATTRIBUTE_PRIORITY, &value);
  }

  /// A kernel of one thread sets the grid of the next node, whose handle exists only once that node does.
  Status write_indirect(Chain& chain, const step::Launch<Function>& launch) {
    CUgraphDeviceNode target{};
    const std::uint32_t* extents = launch.grid.data();
    auto count = static_cast<std::uint32_t>(launch.grid.size());
    std::array<void*, 3> arguments{static_cast<void*>(&target), static_cast<void*>(&extents), &count};
    GPUX_TRY(CUfunction set_grid, steering_.set_grid());
    const CUDA_KERNEL_NODE_PARAMS parameters = kernel_node(set_grid, arguments.data());
    GPUX_TRY(chain.add(&Driver::graph_add_kernel, &parameters));
    CUgraphNode setter = chain.last();

    GPUX_TRY(write_launch(chain, launch));
    CUkernelNodeAttrValue value{};
    value.deviceUpdatableKernelNode.deviceUpdatable = 1;
    GPUX_TRY(driver_.node_set_attribute(chain.last(), CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value));
    GPUX_TRY(driver_.node_get_attribute(chain.last(), CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value));
    target = value.deviceUpdatableKernelNode.devNode;
    return driver_.node_set_kernel(setter, &parameters);
  }

  /// A kernel of one thread reads the flag before the node, and in a loop again at the end of the body.
  Status write_step(Chain& chain, const step::Condition& condition, std::uint32_t index) {
    CUgraphConditionalHandle handle{};
    GPUX_TRY(driver_.graph_create_condition(&handle, chain.graph(), context_.handle(), 0U, 0U));
    const std::uint32_t* flag = condition.flag;
    std::array<void*, 2> arguments{&handle, static_cast<void*>(&flag)};
    GPUX_TRY(CUfunction set_condition, steering_.set_condition());
    const CUDA_KERNEL_NODE_PARAMS setter = kernel_node(set_condition, arguments.data());
    GPUX_TRY(chain.add(&Driver::graph_add_kernel, &setter));

    CUgraphNodeParams parameters{};
    parameters.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
    parameters.conditional = {handle, condition.repeats ? CU_GRAPH_COND_TYPE_WHILE : CU_GRAPH_COND_TYPE_IF, 1, nullptr,
                              context_.handle()};
    GPUX_TRY(chain.add(&Driver::graph_add_node, &parameters));
    CUgraph body = *parameters.conditional.phGraph_out;
    GPUX_TRY(write_steps(body, index + 1, plan_.next(index)));
    if (!condition.repeats) return {};
    return chain_after(body, leaves_of(index)).add(&Driver::graph_add_kernel, &setter);
  }

  const Context& context_;
  const Driver& driver_;
  Steering& steering_;
  const Plan& plan_;
  std::vector<CUgraphNode> ends_;  // Null for a step that neither has a node nor waits for one.
};

}  // namespace gpux::detail::cuda
