// The messages for graphs. A server's graph has only steps that need nothing of the client.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include <gpux/remote/wire/messages.hpp>

namespace gpux::detail::remote::message {

struct LaunchStep {
  Launch launch{};
  Range grid{};  ///< Of an indirect launch.
  int priority = 0;
  void fields(auto& list) { list(launch, grid, priority); }
};

struct Condition {
  Address flag = 0;
  bool repeats = false;
  std::uint32_t length = 0;
  void fields(auto& list) { list(flag, repeats, length); }
};

/// As in a `Plan`. `Nothing` joins, and a `Range` is discarded.
struct Step {
  using Work = std::variant<Nothing, LaunchStep, Copy, Fill, Range, Condition>;
  Work work{};
  std::vector<std::uint32_t> after{};
  void fields(auto& list) { list(work, after); }
};

struct Instantiate {
  static constexpr Kind kind = 13;
  using Reply = Nothing;
  Id device = 0;
  Id graph = 0;
  InstantiateOptions options{};
  std::vector<Step> steps{};
  void fields(auto& list) { list(device, graph, options, steps); }
};

struct Replay {
  static constexpr Kind kind = 137;
  Id graph = 0;
  void fields(auto& list) { list(graph); }
};

/// For the replays that are sent after it.
struct Update {
  static constexpr Kind kind = 138;
  Id graph = 0;
  std::uint32_t index = 0;
  LaunchStep step{};
  void fields(auto& list) { list(graph, index, step); }
  [[nodiscard]] std::size_t load() const { return step.launch.load(); }
};

}  // namespace gpux::detail::remote::message
