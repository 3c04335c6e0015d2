// A graph as a backend is handed it: a flat list of steps, in an order in which they could run one after another.
//
// A step is checked as a command is. Unlike a command it owns its arguments, since it runs again at each launch. What
// it points to is valid during the call that hands it over and during each launch, but perhaps not in between.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include <gpux/core/commands.hpp>
#include <gpux/core/graph_info.hpp>
#include <gpux/core/texels.hpp>
#include <gpux/core/unique_function.hpp>

namespace gpux::detail {
namespace step {

template <class Function>
struct Launch {
  command::Launch<Function> launch{};     ///< Without its arguments. Its grid may be empty: it then does nothing.
  std::vector<std::byte> parameters{};    ///< As `packed` gives them.
  std::span<const std::uint32_t> grid{};  ///< If not empty: up to three extents, as kernels see them, read at each run.
  int priority = 0;

  [[nodiscard]] bool is_indirect() const { return !grid.empty(); }
};

struct Fill {
  command::Fill fill{};  ///< Without its pattern.
  std::vector<std::byte> pattern{};

  [[nodiscard]] command::Fill command() const {
    return {fill.to, fill.bytes, pattern, fill.rows, fill.planes, fill.kind};
  }
};

/// Called at each run on a thread of the backend's, but not after a fault. It never throws, and any thread may drop it.
struct Call {
  std::shared_ptr<UniqueFunction<>> function;
  bool is_external = false;  ///< It stands for foreign work, on a backend that cannot capture that.
};

/// What the backend's own `capture` gave.
struct Foreign {
  std::shared_ptr<void> work;
  bool allocates = false;
};

/// From here on the range's bytes have no particular values. Only a backend that checks has anything to do.
struct Discard {
  std::span<std::byte> range;
};

/// Does nothing, after the steps that it waits for.
struct Join {};

/// The next `length` steps are its body. That runs if the flag is not zero; and if it `repeats`, for as long as that is
/// so. A body has no record, wait or discard, and no call that is not external.
struct Condition {
  const std::uint32_t* flag;  ///< As kernels see it.
  bool repeats;
  std::uint32_t length = 0;
};

}  // namespace step

template <class Function, class Event>
struct Plan {
  /// No copy has an ordinary side. A record or a wait acts on its event as if it were submitted with each launch.
  using Work =
      std::variant<step::Join, step::Launch<Function>, command::Copy, step::Fill, step::Call, step::Foreign,
                   command::Record<Event>, command::Wait<Event>, step::Discard, step::Condition, command::ArrayCopy>;

  struct Step {
    Work work;
    /// The indices of earlier steps, each once, in the same body or like this one in none. To wait for a condition is
    /// to wait for all the runs of its body.
    std::vector<std::uint32_t> after;
  };

  /// The index of the next step that is not in the body of this one.
  [[nodiscard]] std::uint32_t next(std::uint32_t index) const {
    const auto* condition = std::get_if<step::Condition>(&steps[index].work);
    return index + 1 + (condition != nullptr ? condition->length : 0);
  }

  std::vector<Step> steps;
  InstantiateOptions options;
};

/// The most steps in a plan, and the most bodies around one.
inline constexpr std::size_t most_steps = std::size_t{1} << 20U;
inline constexpr std::size_t deepest_nesting = 32;

namespace command {

/// Runs a graph once, after the stream's earlier work and after the graph's earlier launches on any stream.
template <class Graph>
struct Replay {
  Graph* graph;
};

}  // namespace command
}  // namespace gpux::detail
