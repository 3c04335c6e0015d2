// Runs a graph's steps one after another, as the commands that they stand for.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

#include <gpux/core/commands.hpp>
#include <gpux/core/error.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/plan.hpp>
#include <gpux/host/execute.hpp>
#include <gpux/host/health.hpp>
#include <gpux/host/texture.hpp>

namespace gpux::detail::host {

/// Gives each step to a `Runner`, which is like `PlainRunner` below.
template <class Runner>
class Replayer {
 public:
  Replayer(const Replay& replay, Health& health, Runner& runner)
      : plan_(*replay.plan), next_milestone_(replay.milestones.begin()), health_(health), runner_(runner) {}

  void run() { run_steps(0, static_cast<std::uint32_t>(plan_.steps.size())); }

 private:
  void run_steps(std::uint32_t begin, std::uint32_t end) {
    runner_.begin_body();
    for (std::uint32_t index = begin; index < end; index = plan_.next(index)) {
      const Plan::Step& each = plan_.steps[index];
      runner_.begin_step(each.after);
      std::visit([&](const auto& work) { run_step(work, index); }, each.work);
      runner_.end_step(index);
    }
    runner_.end_body();
  }

  /// For the steps that are commands already.
  template <class Work>
  void run_step(const Work& work, std::uint32_t) {
    runner_.run(work);
  }

  static void run_step(step::Join, std::uint32_t) {}
  static void run_step(const step::Foreign&, std::uint32_t) {}  // The host captures none.
  void run_step(const command::ArrayCopy& copy, std::uint32_t) { runner_.run(plain_copy(copy)); }
  void run_step(const step::Fill& fill, std::uint32_t) { runner_.run(fill.command()); }
  void run_step(step::Discard discard, std::uint32_t) { runner_.discard(discard.range); }

  void run_step(command::Record<Event>, std::uint32_t) {
    runner_.run(command::Record<Milestone>{next_milestone_++->get()});
  }

  void run_step(command::Wait<Event>, std::uint32_t) {
    runner_.run(command::Wait<Milestone>{next_milestone_++->get()});
  }

  void run_step(const step::Call& call, std::uint32_t) {
    if (call.is_external) runner_.external();
    command::Callback callback{[&call](const Status& status) {
      if (status) (*call.function)();
    }};
    runner_.run(callback);
  }

  void run_step(const step::Launch<Function>& launch, std::uint32_t) {
    PackedLaunch packed{launch.launch, launch.parameters};
    if (launch.is_indirect()) packed.launch.grid = read_grid(launch);
    if (!packed.launch.is_empty()) runner_.run(packed);
  }

  void run_step(const step::Condition& condition, std::uint32_t index) {
    while (read_flag(condition)) {
      run_steps(index + 1, plan_.next(index));
      if (!condition.repeats) return;
    }
  }

  /// False after a fault, when the words are not to be trusted.
  bool read(std::span<const std::uint32_t> words, std::uint32_t* values, const char* reader) {
    runner_.read(std::as_bytes(words), reader);
    if (!health_.status()) return false;
    std::ranges::copy(words, values);
    return true;
  }

  bool read_flag(const step::Condition& condition) {
    std::uint32_t flag = 0;
    return read({condition.flag, 1}, &flag, "a condition") && flag != 0;
  }

  std::array<std::uint32_t, 3> read_grid(const step::Launch<Function>& launch) {
    std::array<std::uint32_t, 3> grid{1, 1, 1};
    if (!read(launch.grid, grid.data(), "an indirect launch")) return {};
    const Dim3 most = launch.launch.function->largest_grid();
    if (grid[0] <= most.x && grid[1] <= most.y && grid[2] <= most.z) return grid;
    health_.fail(
        Error::fault(Finding{FaultKind::trap},
                     concat("the indirect launch of ", launch.launch.kernel->name, " read the grid (", grid[0], ',',
                            grid[1], ',', grid[2], "), and the largest is (", most.x, ',', most.y, ',', most.z, ')')));
    return {};
  }

  const Plan& plan_;
  decltype(Replay::milestones)::const_iterator next_milestone_;
  Health& health_;
  Runner& runner_;
};

/// Just executes. The rest is what a checker needs to hear.
struct PlainRunner {
  Health& health;

  template <class Work>
  void run(Work&& work) const {
    execute(work, health);
  }

  /// The graph's own steps count as a body too. A step's bodies come between its beginning and its end.
  static void begin_body() {}
  static void end_body() {}
  static void begin_step(std::span<const std::uint32_t> /*after*/) {}
  static void end_step(std::uint32_t /*index*/) {}

  static void read(std::span<const std::byte> /*bytes*/, const char* /*reader*/) {}
  static void discard(std::span<std::byte> /*bytes*/) {}
  static void external() {}
};

inline void execute(const Replay& replay, Health& health) {
  PlainRunner runner{health};
  Replayer(replay, health, runner).run();
}

}  // namespace gpux::detail::host
