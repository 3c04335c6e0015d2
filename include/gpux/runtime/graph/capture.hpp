// A capture: the streams that add to one graph, and the nodes that are the last of each.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/graph_info.hpp>
#include <gpux/core/message.hpp>
#include <gpux/runtime/graph/graph_state.hpp>
#include <gpux/runtime/graph/node.hpp>
#include <gpux/runtime/graph/topology.hpp>

namespace gpux::detail {

/// Streams and events find out that it has ended when they next ask. By then it holds nothing. Any thread may use it.
template <class B>
class Capture {
 public:
  /// A stream's number in the capture. The one that began it has 0.
  using Branch = std::size_t;

  explicit Capture(std::shared_ptr<GraphState<B>> graph) : graph_(std::move(graph)) {}

  [[nodiscard]] CaptureStatus status() const {
    const std::scoped_lock lock(mutex_);
    if (!graph_) return CaptureStatus::none;
    return failure_ ? CaptureStatus::failed : CaptureStatus::active;
  }

  /// The first failure stays.
  void fail(const Error& error) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) failure_ = error;
  }

  Expected<Branch> open_branch(GraphNodes after) {
    const std::scoped_lock lock(mutex_);
    GPUX_TRY(admit());
    GPUX_TRY(graph_->check(after));
    sort_and_drop_repeats(after);
    last_.push_back(std::move(after));
    return last_.size() - 1;
  }

  [[nodiscard]] GraphNodes last(Branch branch) const {
    const std::scoped_lock lock(mutex_);
    return last_[branch];
  }

  /// Puts `nodes` in the place of the branch's last ones, or beside them.
  Status set_last(Branch branch, GraphNodes nodes, bool keeps_others) {
    const std::scoped_lock lock(mutex_);
    GPUX_TRY(admit());
    GPUX_TRY(graph_->check(nodes));
    if (keeps_others) nodes.insert(nodes.end(), last_[branch].begin(), last_[branch].end());
    sort_and_drop_repeats(nodes);
    last_[branch] = std::move(nodes);
    return {};
  }

  Status add(Branch branch, Node<B>&& node) {
    const std::scoped_lock lock(mutex_);
    GPUX_TRY(admit());
    GPUX_TRY(const GraphNode added, graph_->add(last_[branch], std::move(node)));
    last_[branch] = {added};
    return {};
  }

  void add_use(Branch branch, const ExtentUse& memory) {
    const std::scoped_lock lock(mutex_);
    if (graph_ && !last_[branch].empty()) graph_->add_use(last_[branch].back(), memory);
  }

  Expected<std::shared_ptr<Temporary<B>>> allocate(Branch branch, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    GPUX_TRY(admit());
    GPUX_TRY(auto allocated, graph_->allocate(last_[branch], bytes));
    last_[branch] = {allocated.node};
    return std::move(allocated.temporary);
  }

  /// Only the first branch may go on from the node: another may have recorded the event that joins it.
  void free(const Origin* temporary) {
    const std::scoped_lock lock(mutex_);
    if (admit()) graph_->free_after_all(last_.front(), temporary);
  }

  /// `result` is that of the captured work. Gives the last nodes of the first branch.
  Expected<GraphNodes> end(const Status& result) {
    std::unique_lock lock(mutex_);
    const Status verdict = result ? check_end() : result;
    const std::shared_ptr<GraphState<B>> graph = std::move(graph_);
    lock.unlock();
    if (graph) graph->end_capture(verdict.has_value());
    GPUX_TRY(verdict);
    return last(0);
  }

 private:
  // The lock is held for these.

  [[nodiscard]] Status admit() const {
    if (!graph_) return failure(Errc::not_permitted, "the capture has ended");
    return failure_ ? in_context(*failure_, "the capture has failed") : Status();
  }

  [[nodiscard]] Status check_end() const {
    GPUX_TRY(admit());
    for (Branch branch = 1; branch < last_.size(); ++branch) {
      GPUX_TRY(const bool is_joined, graph_->covers(last_.front(), last_[branch]));
      if (is_joined) continue;
      return failure(Errc::not_permitted,
                     "capture: a stream that it forked to was not joined; record an event there, and have the "
                     "capturing stream wait for it");
    }
    return {};
  }

  mutable std::recursive_mutex mutex_;  // An allocation may make releases, and one of those drop a temporary.
  std::shared_ptr<GraphState<B>> graph_;
  std::vector<GraphNodes> last_;
  std::optional<Error> failure_;
};

}  // namespace gpux::detail
