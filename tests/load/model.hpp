// The reference of the random calls: each buffer has a vector, on which a command is done as soon as it is given.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <gpux/gpux.hpp>

namespace gpux::test::load {

using Words = std::vector<unsigned>;

/// What went wrong in a round, on whichever thread. It holds no object of a device, so callbacks may keep it.
class Verdict {
 public:
  void fail(std::string what) {
    const std::scoped_lock lock(mutex_);
    failures_.push_back(std::move(what));
  }

  void expect(bool holds, const char* what) {
    if (!holds) fail(detail::concat("expected that ", what));
  }

  void expect_words(std::span<const unsigned> found, const Words& expected, const char* where) {
    expect(found.size() == expected.size(), where);
    const auto [one, other] = std::ranges::mismatch(found, expected);
    if (one == found.end() || other == expected.end()) return;
    fail(detail::concat("expected that ", where, ", but word ", one - found.begin(), " of ", found.size(), " is ", *one,
                        " and not ", *other));
  }

  template <class T>
  void expect_error(const Expected<T>& result, Errc code, const char* misuse) {
    if (result.has_error() && result.error().code() == code) return;
    fail(detail::concat(misuse, " gave ", result.has_error() ? result.error().message() : "no error"));
  }

  [[nodiscard]] std::vector<std::string> failures() const {
    const std::scoped_lock lock(mutex_);
    return failures_;
  }

  /// Memory to lend, which lasts until the device is gone.
  std::span<unsigned> lend(std::size_t count) {
    const std::scoped_lock lock(mutex_);
    return lent_.emplace_back(count);
  }

  std::atomic<long> callbacks_due = 0;

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> failures_;
  std::vector<Words> lent_;
};

/// A stream; or, once that is gone or another thread's, an event that stands for its work.
struct Lane {
  Stream<> stream{};
  Event<> end{};
  bool has_ended = false;
};

/// Memory of any kind, and what it holds once all that was given has run.
struct Cell {
  /// Another thread or a callback may have dropped one that was given away, or not yet.
  enum class Fate { held, dropped, given_away };

  Span<unsigned> span{};
  std::shared_ptr<void> owner{};
  bool kernels_reach = true;
  Words expected{};
  std::shared_ptr<Lane> latest{};  ///< Where it was last used. Null if any stream may use it.
  Fate fate = Fate::held;
};

struct Part {
  std::shared_ptr<Cell> cell{};
  std::size_t offset = 0;
  std::size_t count = 0;

  [[nodiscard]] Span<unsigned> span() const { return cell->span.subspan(offset, count); }
  [[nodiscard]] std::span<unsigned> expected() const { return std::span(cell->expected).subspan(offset, count); }
  [[nodiscard]] Words copy() const { return {expected().begin(), expected().end()}; }
  [[nodiscard]] unsigned size() const { return static_cast<unsigned>(count); }
  [[nodiscard]] Launch shape() const { return cover(count, block); }

  static constexpr unsigned block = 64;
};

inline Program<> load_kernels(const Device<>& device) {
  return device.load(Source::file("tests/load/kernels.ptx")).value();
}

/// A command that a stream, a capture or a graph can take.
struct Action {
  enum class Kind { fill, stir, stir_indirect, copy, copy_through_temporary };

  Kind kind;
  Part to;
  Part from;  ///< The same as `to`, but in a copy.
  unsigned value;

  [[nodiscard]] bool shares_memory_with(const Action& other) const {
    return to.cell == other.to.cell || to.cell == other.from.cell || from.cell == other.to.cell;
  }

  void apply() const {
    if (kind == Kind::fill) {
      std::ranges::fill(to.expected(), value);
    } else if (kind == Kind::stir || kind == Kind::stir_indirect) {
      for (unsigned& word : to.expected()) word = (3 * word) + value;
    } else {
      std::ranges::copy(from.copy(), to.expected().begin());
    }
  }

  [[nodiscard]] Status give_to(Stream<>& stream, const Kernel<>& stir) const {
    switch (kind) {
      case Kind::fill: return stream.fill(to.span(), value);
      case Kind::stir: return stream.launch(stir, to.shape(), to.span(), to.size(), value);
      case Kind::copy: return stream.copy(from.span(), to.span());
      case Kind::stir_indirect: {
        GPUX_TRY(const auto grid, allocate<unsigned>(stream, 1));
        GPUX_TRY(stream.fill(grid, (to.size() + Part::block - 1) / Part::block));
        return stream.launch_indirect(stir, {.grid = grid, .block = Part::block}, to.span(), to.size(), value);
      }
      case Kind::copy_through_temporary: break;
    }
    GPUX_TRY(const auto temporary, stream.upload(from.span()));
    return stream.copy(temporary, to.span());
  }

  /// Those without a call of their own are captured into the graph.
  [[nodiscard]] GraphNodes add_to(Graph<>& graph, const GraphNodes& after, Stream<>& stream,
                                  const Kernel<>& stir) const {
    switch (kind) {
      case Kind::fill: return {graph.add_fill(after, to.span(), value).value()};
      case Kind::stir: return {graph.add_launch(after, stir, to.shape(), to.span(), to.size(), value).value()};
      case Kind::copy: return {graph.add_copy(after, from.span(), to.span()).value()};
      default: return stream.capture(graph, after, [&] { return give_to(stream, stir); }).value();
    }
  }
};

/// A graph, and what it does.
struct Routine {
  RunnableGraph<> runnable{};
  std::vector<Action> actions{};
  std::vector<std::pair<GraphNode, std::size_t>> stirs{};  ///< Nodes that can be changed, and their actions.
  int callbacks = 0;

  [[nodiscard]] bool uses(Cell::Fate fate) const {
    return std::ranges::any_of(
        actions, [&](const Action& action) { return action.to.cell->fate == fate || action.from.cell->fate == fate; });
  }
};

/// What one thread leaves for another: memory and streams to use, and any object to drop.
struct Parcel {
  std::vector<Cell> cells{};
  std::vector<Stream<>> streams{};
  std::vector<std::shared_ptr<void>> waste{};
  Kernel<> stir{};
};

struct Exchange {
  std::mutex mutex;
  Parcel waiting;
};

}  // namespace gpux::test::load
