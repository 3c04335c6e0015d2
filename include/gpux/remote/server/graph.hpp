// A client's graph. It is checked when it is made, and its memory again before each launch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <gpux/core/backend/graph.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/plan.hpp>
#include <gpux/remote/server/graph_checks.hpp>
#include <gpux/remote/server/objects.hpp>
#include <gpux/remote/server/program.hpp>
#include <gpux/remote/server/stream.hpp>
#include <gpux/remote/server/texel_transfers.hpp>
#include <gpux/remote/server/texture.hpp>
#include <gpux/remote/server/transfers.hpp>
#include <gpux/remote/wire/graph_messages.hpp>

namespace gpux::detail::remote::server {

template <class B>
class Graph {
 public:
  static constexpr std::string_view noun = "graph";

  static Expected<std::shared_ptr<Graph>> instantiate(Device<B>& device, const Objects& objects,
                                                      const message::Instantiate& request) {
    GPUX_TRY(check_structure(request.steps));
    if (request.steps.empty()) return failure(Errc::invalid_argument, "a graph has at least one step");
    auto graph = std::make_shared<Graph>(device, request.steps.size());
    PlanOf<B> plan{{}, request.options};
    for (const message::Step& given : request.steps) {
      const auto check = [&](const auto& work) { return graph->work_of(work, objects, plan.steps.size()); };
      GPUX_TRY(Work work, std::visit(check, given.work));
      GPUX_TRY(graph->charge(plan.steps.size(), work, given.after.size()));
      plan.steps.push_back({std::move(work), given.after});
    }
    GPUX_TRY(auto made, device.state->backend.instantiate(plan));
    graph->backend_ = std::make_unique<raw::Graph<B>>(std::move(made));
    return graph;
  }

  Graph(Device<B>& device, std::size_t steps)
      : device_(device), footprint_(device.ledger), steps_(steps), shares_(steps) {}
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  ~Graph() {
    device_.state->reaper.release_after_work([dropped = std::move(backend_), held = std::move(shares_)] {}, bytes_);
  }

  [[nodiscard]] Device<B>& device() const { return device_; }

  Status replay(Stream<B>& stream) {
    GPUX_TRY(footprint_.check_again());
    if (!stale_.empty()) {
      return failure(Errc::invalid_argument,
                     "launch: a change to a node of the graph was refused; change that node again");
    }
    // A backend may copy all of a graph that changes while it is queued.
    if (std::exchange(has_changed_, false)) stream.weigh(bytes_);
    return stream.submit("launch", command::Replay<raw::Graph<B>>{backend_.get()});
  }

  Status update(const Objects& objects, const message::Update& given) {
    Step* const old = given.index < steps_.size() ? &steps_[given.index] : nullptr;
    if (old != nullptr && old->kernel) stale_.insert(given.index);
    if (old == nullptr || !old->kernel || old->is_cooperative != given.step.launch.cooperative ||
        old->grid.address != given.step.grid.address || old->grid.bytes != given.step.grid.bytes) {
      return failure(Errc::invalid_argument, "step ", given.index, " is no such launch");
    }
    GPUX_TRY(footprint_.check_again());
    GPUX_TRY(auto kernel, objects.find<Kernel<B>>(given.step.launch.kernel, device_));
    GPUX_TRY(const auto launch, launch_of(*kernel, given.step));
    GPUX_TRY(charge(given.index, launch, 0));
    GPUX_TRY(backend_->update(given.index, launch));
    old->kernel = std::move(kernel);
    stale_.erase(given.index);
    has_changed_ = true;
    return {};
  }

 private:
  using Work = typename PlanOf<B>::Work;
  using Launch = step::Launch<raw::Function<B>>;

  /// What is kept of a step.
  struct Step {
    std::shared_ptr<Kernel<B>> kernel;
    bool is_cooperative = false;
    message::Range grid;
  };

  /// A step's charge never falls.
  Status charge(std::size_t index, const Work& work, std::size_t edges) {
    constexpr std::size_t least_charge = 512;
    std::size_t bytes = least_charge + (edges * sizeof(std::uint32_t));
    if (const auto* launch = std::get_if<Launch>(&work)) bytes += launch->parameters.size();
    if (const auto* fill = std::get_if<step::Fill>(&work)) bytes += fill->pattern.size();
    Allowance::Share& share = shares_[index];
    const std::size_t before = share.get();
    if (bytes <= before) return {};
    GPUX_TRY(share, device_.common.allowances.code.take(bytes));
    bytes_ += bytes - before;
    return {};
  }

  /// Its indirect grid has been checked.
  Expected<Launch> launch_of(const Kernel<B>& kernel, const message::LaunchStep& given) const {
    std::vector<const void*> addresses(kernel.parameter_count());
    GPUX_TRY(auto command, kernel.checked(given.launch, addresses));
    std::vector<std::byte> parameters = command.packed();
    command.arguments = {};
    const std::span grid(reinterpret_cast<const std::uint32_t*>(pointer_to(given.grid.address)),
                         given.grid.bytes / sizeof(std::uint32_t));
    return Launch{command, std::move(parameters), grid, device_.state->nearest_priority(given.priority)};
  }

  static Expected<Work> work_of(message::Nothing, const Objects&, std::size_t) { return Work(step::Join{}); }

  Expected<Work> work_of(const message::LaunchStep& given, const Objects& objects, std::size_t index) {
    if (given.grid.bytes != 0) {
      GPUX_TRY(footprint_.words(given.grid));
      if (given.launch.cooperative) return failure(Errc::unsupported, "an indirect launch cannot be cooperative");
    }
    GPUX_TRY(auto kernel, objects.find<Kernel<B>>(given.launch.kernel, device_));
    GPUX_TRY(Launch launch, launch_of(*kernel, given));
    steps_[index] = {std::move(kernel), given.launch.cooperative, given.grid};
    return Work(std::move(launch));
  }

  Expected<Work> work_of(const message::Copy& given, const Objects& objects, std::size_t) {
    if (has_array(given)) {
      GPUX_TRY(const command::ArrayCopy copy, checked_texels(device_, objects, footprint_, given));
      for (const Id id : {given.from.array, given.to.array}) {
        if (id != 0) footprint_.add_array(objects.look_up<Array<B>>(id));
      }
      return Work(copy);
    }
    GPUX_TRY(const command::Copy copy, checked(footprint_, given));
    return Work(copy);
  }

  Expected<Work> work_of(const message::Fill& given, const Objects&, std::size_t) {
    GPUX_TRY(command::Fill fill, checked(footprint_, given));
    fill.pattern = {};
    return Work(step::Fill{fill, {given.pattern.begin(), given.pattern.end()}});
  }

  Expected<Work> work_of(const message::Range& discarded, const Objects&, std::size_t) {
    GPUX_TRY(footprint_.check(discarded));
    return Work(step::Discard{span_of(discarded)});
  }

  Expected<Work> work_of(const message::Condition& given, const Objects&, std::size_t) {
    GPUX_TRY(const auto flag, footprint_.words({given.flag, sizeof(std::uint32_t)}));
    return Work(step::Condition{flag.data(), given.repeats, given.length});
  }

  Device<B>& device_;
  Footprint footprint_;
  std::vector<Step> steps_;
  std::vector<Allowance::Share> shares_;  // Of each step.
  std::set<std::size_t> stale_;           // The steps that are not as the client believes.
  std::size_t bytes_ = 0;
  bool has_changed_ = false;
  std::unique_ptr<raw::Graph<B>> backend_;
};

}  // namespace gpux::detail::remote::server
