// The host backend's graphs: a plan, which each launch queues as one command.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/plan.hpp>
#include <gpux/host/event.hpp>
#include <gpux/host/execute.hpp>
#include <gpux/host/milestone.hpp>
#include <gpux/host/module.hpp>

namespace gpux::detail::host {

class Graph {
 public:
  explicit Graph(const Plan& plan) : plan_(std::make_shared<Plan>(plan)) {
    for (const Plan::Step& each : plan.steps) {
      if (std::holds_alternative<Record>(each.work) || std::holds_alternative<Wait>(each.work)) {
        event_steps_.push_back(each.work);
      }
    }
  }

  Status update(std::uint32_t index, const step::Launch<Function>& launch) {
    if (std::exchange(may_be_queued_, false)) plan_ = std::make_shared<Plan>(*plan_);
    plan_->steps[index].work = launch;
    return {};
  }

  /// Gives `enqueue` the command for one launch. The graph's events stand for that launch from now on.
  template <class Enqueue>
  Status launch(Enqueue enqueue) {
    may_be_queued_ = true;
    std::vector<std::shared_ptr<Milestone>> milestones;
    std::vector<std::shared_ptr<Milestone>> promised;
    for (const Plan::Work& work : event_steps_) {
      if (const auto* record = std::get_if<Record>(&work)) {
        record->event->set_latest(promised.emplace_back(std::make_shared<Milestone>()));
        milestones.push_back(promised.back());
      } else {
        milestones.push_back(std::get<Wait>(work).event->latest());
      }
    }
    Status queued = enqueue(Replay{plan_, std::move(milestones)});
    if (!queued) {
      for (const auto& milestone : promised) milestone->reach();
    }
    return queued;
  }

  [[nodiscard]] static std::nullptr_t native_handle() { return nullptr; }

  /// The end of its latest launch, if there was one.
  std::shared_ptr<Milestone> latest_end;

 private:
  using Record = command::Record<Event>;
  using Wait = command::Wait<Event>;

  std::shared_ptr<Plan> plan_;
  bool may_be_queued_ = false;
  std::vector<Plan::Work> event_steps_;
};

}  // namespace gpux::detail::host
