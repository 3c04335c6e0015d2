// The remote backend's graphs. A plan is cut where a step needs the client; the server instantiates what lies between.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/plan.hpp>
#include <gpux/remote/client/event.hpp>
#include <gpux/remote/client/module.hpp>
#include <gpux/remote/client/site.hpp>
#include <gpux/remote/client/texture.hpp>
#include <gpux/remote/wire/boxes.hpp>
#include <gpux/remote/wire/graph_messages.hpp>

namespace gpux::detail::remote::client {

struct Act;

/// What one launch of a graph does, one act after another.
using Script = std::vector<Act>;

/// A condition whose body needs the client, which so reads the flag itself.
struct Loop {
  const std::uint32_t* flag;
  bool repeats;
  Script body;
};

struct Act {
  std::variant<message::Replay, Transfer, step::Fill, step::Call, command::Record<Event>, command::Wait<Event>, Loop>
      work;
};

/// `room` keeps the arguments.
inline message::LaunchStep launch_step(const step::Launch<Function>& step, std::vector<std::byte>& room) {
  const KernelInfo& kernel = *step.launch.kernel;
  room.resize(argument_bytes(kernel));
  const auto argument = [&](std::size_t i) { return step.parameters.data() + kernel.parameters[i].offset; };
  return {launch_message(step.launch, room, argument),
          {address_of(step.grid.data()), step.grid.size_bytes()},
          step.priority};
}

class Graph {
 public:
  using Whole = Plan<Function, Event>;

  /// A launch step that the server has yet to be told of.
  struct Change {
    message::Update update;
    std::vector<std::byte> arguments;
  };

  static Expected<Graph> instantiate(const Site& site, const Whole& plan) {
    Graph graph;
    graph.places_.resize(plan.steps.size());
    GPUX_TRY(graph.script_, graph.cut(site, plan, 0, static_cast<std::uint32_t>(plan.steps.size())));
    return graph;
  }

  /// It travels with the next launch, behind the earlier ones wherever they still are.
  Status update(std::uint32_t index, const step::Launch<Function>& launch) {
    Change& change = changes_[index];
    change.update = {places_[index].part, places_[index].index, launch_step(launch, change.arguments)};
    return {};
  }

  [[nodiscard]] const Script& script() const { return script_; }
  [[nodiscard]] std::map<std::uint32_t, Change> take_changes() { return std::exchange(changes_, {}); }

  /// The end of its latest launch; null before the first.
  [[nodiscard]] std::shared_ptr<Mark>& latest() { return latest_; }

  [[nodiscard]] static std::nullptr_t native_handle() { return nullptr; }

 private:
  /// Where a step of the plan lies on the server.
  struct Place {
    Id part = 0;
    std::uint32_t index = 0;
  };

  static std::optional<Transfer> transfer_in(const Whole::Work& work) {
    if (const auto* copy = std::get_if<command::Copy>(&work)) return Transfer{*copy};
    if (const auto* copy = std::get_if<command::ArrayCopy>(&work)) return transfer_of(*copy);
    return std::nullopt;
  }

  /// Nothing for a step that a server does alone.
  static std::optional<Act> act_of(const Whole::Work& work) {
    if (const auto transfer = transfer_in(work); transfer && !transfer->is_on_server()) return Act{*transfer};
    if (const auto* fill = std::get_if<step::Fill>(&work)) {
      if (fill->fill.kind != MemoryKind::device) return Act{*fill};
    }
    if (const auto* call = std::get_if<step::Call>(&work)) return Act{*call};
    if (const auto* record = std::get_if<command::Record<Event>>(&work)) return Act{*record};
    if (const auto* wait = std::get_if<command::Wait<Event>>(&work)) return Act{*wait};
    return std::nullopt;
  }

  /// The step or any in its body.
  static bool needs_client(const Whole& plan, std::uint32_t index) {
    for (std::uint32_t i = index; i < plan.next(index); ++i) {
      if (act_of(plan.steps[i].work)) return true;
    }
    return false;
  }

  static message::Step::Work work_of(const Whole::Work& work, std::deque<std::vector<std::byte>>& rooms) {
    if (const auto* launch = std::get_if<step::Launch<Function>>(&work)) {
      return launch_step(*launch, rooms.emplace_back());
    }
    if (const auto transfer = transfer_in(work)) return transfer->as_message();
    if (const auto* fill = std::get_if<step::Fill>(&work)) {
      return message::Fill{box_of(fill->fill), target_of(fill->fill), fill->pattern};
    }
    if (const auto* discard = std::get_if<step::Discard>(&work)) {
      return message::Range{address_of(discard->range.data()), discard->range.size()};
    }
    if (const auto* condition = std::get_if<step::Condition>(&work)) {
      return message::Condition{address_of(condition->flag), condition->repeats, condition->length};
    }
    return message::Nothing{};
  }

  static Status check_reach(const Site& site, const Whole::Work& work) {
    const auto* launch = std::get_if<step::Launch<Function>>(&work);
    const auto* condition = std::get_if<step::Condition>(&work);
    const void* read = launch != nullptr ? launch->grid.data() : nullptr;
    if (condition != nullptr) read = condition->flag;
    if (read == nullptr || !site.is_clients(read)) return {};
    return failure(Errc::unsupported, "a server cannot read a grid or a flag in this process's memory; use a buffer");
  }

  /// The steps from `begin` to `end`, as a graph on the server. What they wait for outside has run before it starts.
  Expected<Act> make_part(const Site& site, const Whole& plan, std::uint32_t begin, std::uint32_t end) {
    const Id part = parts_.emplace_back(site.peer).id();
    message::Instantiate request{site.id, part, plan.options};
    std::deque<std::vector<std::byte>> rooms;
    for (std::uint32_t i = begin; i < end; ++i) {
      GPUX_TRY(check_reach(site, plan.steps[i].work));
      places_[i] = {part, i - begin};
      message::Step& step = request.steps.emplace_back(message::Step{work_of(plan.steps[i].work, rooms)});
      for (const std::uint32_t earlier : plan.steps[i].after) {
        if (earlier >= begin) step.after.push_back(earlier - begin);
      }
    }
    GPUX_TRY(site.peer->ask(request));
    return Act{message::Replay{part}};
  }

  Expected<Act> make_act(const Site& site, const Whole& plan, std::uint32_t index) {
    const Whole::Work& work = plan.steps[index].work;
    if (std::optional<Act> act = act_of(work)) return std::move(*act);
    GPUX_TRY(check_reach(site, work));
    GPUX_TRY(Script body, cut(site, plan, index + 1, plan.next(index)));
    const auto& condition = std::get<step::Condition>(work);
    return Act{Loop{condition.flag, condition.repeats, std::move(body)}};
  }

  Expected<Script> cut(const Site& site, const Whole& plan, std::uint32_t begin, std::uint32_t end) {
    Script script;
    while (begin < end) {
      std::uint32_t stop = begin;
      while (stop < end && !needs_client(plan, stop)) stop = plan.next(stop);
      GPUX_TRY(Act act, stop > begin ? make_part(site, plan, begin, stop) : make_act(site, plan, begin));
      script.push_back(std::move(act));
      begin = stop > begin ? stop : plan.next(begin);
    }
    return script;
  }

  Script script_;
  std::vector<Lease> parts_;
  std::vector<Place> places_;
  std::map<std::uint32_t, Change> changes_;
  std::shared_ptr<Mark> latest_;
};

}  // namespace gpux::detail::remote::client
