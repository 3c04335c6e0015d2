// A launch whose grid is read from device memory. Outside a capture it is a graph of one step.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <string_view>
#include <utility>
#include <variant>

#include <gpux/core/backend/graph.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/profile/probe.hpp>
#include <gpux/runtime/graph/backend_graph.hpp>
#include <gpux/runtime/graph/make_node.hpp>
#include <gpux/runtime/recorder.hpp>
#include <gpux/runtime/stream_state.hpp>

namespace gpux::detail {

/// The graphs of a stream's latest indirect launches: to make one takes several times as long as to launch it.
template <class B>
class IndirectGraphs {
 public:
  explicit IndirectGraphs(StreamState<B>& stream) : stream_(stream) {}

  Status launch(Node<B> node) {
    auto& work = std::get<LaunchStep>(node.work);
    entries_.remove_if([](const Entry& entry) { return entry.kernel.expired(); });
    GPUX_TRY(const auto entry, stream_.device->answer(operation, entry_for(node.kernel, work)));
    entries_.splice(entries_.end(), entries_, entry);
    Timeline<B>& timeline = *stream_.timeline;
    const auto give = [&] { return timeline.submit(command::Replay<raw::Graph<B>>{entry->graph.get()}); };
    Status status = profile::observe(stream_.probe, timeline, operation, entry->work, give);
    entry->mark = timeline.mark();
    return stream_.device->answer(operation, std::move(status));
  }

 private:
  using LaunchStep = typename Node<B>::LaunchStep;

  static constexpr std::string_view operation = "launch_indirect";
  static constexpr std::size_t most_entries = 64;

  /// It keeps no program alive, as a launch would not.
  struct Entry {
    std::weak_ptr<const KernelState<B>> kernel;
    LaunchStep work;
    BackendGraph<B> graph;
    std::uint64_t mark = 0;  ///< Of its latest launch.
  };

  using Place = typename std::list<Entry>::iterator;

  /// One that is right as it is; else one that has finished, since changing another would wait; else a new one.
  Expected<Place> entry_for(const std::shared_ptr<const KernelState<B>>& kernel, LaunchStep& work) {
    const auto is_alike = [&](const Entry& entry) {
      return entry.work.launch.function == work.launch.function && entry.work.grid.data() == work.grid.data() &&
             entry.work.grid.size() == work.grid.size();
    };
    const auto is_same = [&](const Entry& entry) {
      return is_alike(entry) && entry.work.parameters == work.parameters &&
             entry.work.launch.block == work.launch.block && entry.work.launch.shared_bytes == work.launch.shared_bytes;
    };
    if (const auto same = std::ranges::find_if(entries_, is_same); same != entries_.end()) return same;

    const auto oldest = std::ranges::find_if(entries_, is_alike);
    if (oldest != entries_.end() && stream_.timeline->has_passed(oldest->mark)) {
      GPUX_TRY(oldest->graph->update(0, work));
      oldest->work = std::move(work);
      return oldest;
    }
    GPUX_TRY(auto graph, instantiate_plan(*stream_.device, PlanOf<B>{{{work, {}}}, {}}));
    if (entries_.size() == most_entries) entries_.pop_front();
    return entries_.insert(entries_.end(), {kernel, std::move(work), std::move(graph)});
  }

  StreamState<B>& stream_;
  std::list<Entry> entries_;  // The one that was launched last is last.
};

template <class B>
Status enqueue_indirect(StreamState<B>& stream, const LaunchRequest<B>& request) {
  if (const auto recorder = stream.recorder()) return recorder->launch(request);
  const ExtentUse held(*request.grid);
  GPUX_TRY(Node<B> node, launch_node(*stream.device, request));
  GPUX_TRY(stream.device->tripwires.launch.pass());
  if (!stream.indirect_graphs) stream.indirect_graphs = std::make_shared<IndirectGraphs<B>>(stream);
  return static_cast<IndirectGraphs<B>*>(stream.indirect_graphs.get())->launch(std::move(node));
}

}  // namespace gpux::detail
