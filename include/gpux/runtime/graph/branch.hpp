// Ties streams and events to a capture.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/graph_info.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/handle.hpp>
#include <gpux/core/message.hpp>
#include <gpux/runtime/graph/capture.hpp>
#include <gpux/runtime/graph/make_node.hpp>
#include <gpux/runtime/recorder.hpp>
#include <gpux/runtime/stream_state.hpp>

namespace gpux::detail {

template <class B>
class Fork;

/// Used only through its stream, which keeps the device alive.
template <class B>
class Branch final : public Recorder<B> {
 public:
  /// From now on the stream's work goes to the capture.
  static Status open(StreamState<B>& stream, const std::shared_ptr<Capture<B>>& capture, GraphNodes after) {
    GPUX_TRY(const std::size_t number, capture->open_branch(std::move(after)));
    stream.capture.set(std::make_shared<Branch>(stream, capture, number));
    return {};
  }

  Branch(StreamState<B>& stream, std::shared_ptr<Capture<B>> capture, std::size_t number)
      : device_(*stream.device), priority_(stream.priority), capture_(std::move(capture)), number_(number) {}

  [[nodiscard]] CaptureStatus status() const override { return capture_->status(); }
  [[nodiscard]] GraphNodes last() const override { return capture_->last(number_); }
  Status set_last(const GraphNodes& nodes) override { return capture_->set_last(number_, nodes, false); }

  Status launch(const LaunchRequest<B>& request) override {
    GPUX_TRY(Node<B> node, launch_node(device_, request, priority_));
    return append(std::move(node));
  }

  Status add(const command::Copy& copy) override { return append(node_of<B>(copy)); }
  Status add(const command::ArrayCopy& copy) override { return append({.kind = NodeKind::copy, .work = copy}); }
  Status add(const command::Fill& fill) override { return append(node_of<B>(fill)); }
  Status add(step::Call call) override { return append(node_of<B>(std::move(call))); }
  Status add(step::Foreign foreign) override {
    return append({.kind = NodeKind::external, .work = std::move(foreign)});
  }

  Status record(EventState<B>& event) override {
    event.captured.set(std::make_shared<Fork<B>>(capture_, last()));
    return {};
  }

  Status wait(const std::shared_ptr<EventState<B>>& event) override {
    return append(event_node(NodeKind::wait, event));
  }

  Expected<std::shared_ptr<Allocation<B>>> allocate(std::size_t bytes) override {
    GPUX_TRY(auto temporary, capture_->allocate(number_, bytes));
    return Temporary<B>::lend(std::move(temporary),
                              [weak = std::weak_ptr(capture_), mark = Forks::Birthmark()](const Origin* dropped) {
                                if (const auto capture = weak.lock(); capture && !mark.is_inherited())
                                  capture->free(dropped);
                              });
  }

  void depend_on(const ExtentUse& memory) override { capture_->add_use(number_, memory); }

  Error fail(Error error) override {
    capture_->fail(error);
    return error;
  }

  /// Makes the stream wait for nodes of `capture` too.
  Status join(const std::shared_ptr<Capture<B>>& capture, const GraphNodes& nodes) {
    if (capture == capture_) return capture_->set_last(number_, nodes, true);
    return this->refuse("wait", "the event was recorded in another capture, and two cannot be joined");
  }

 private:
  Status append(Node<B>&& node) { return capture_->add(number_, std::move(node)); }

  DeviceState<B>& device_;
  int priority_;
  std::shared_ptr<Capture<B>> capture_;
  std::size_t number_;
};

template <class B>
class Fork final : public CapturedRecord<B> {
 public:
  Fork(std::shared_ptr<Capture<B>> capture, GraphNodes nodes)
      : capture_(std::move(capture)), nodes_(std::move(nodes)) {}

  Status await(StreamState<B>& stream) const override {
    if (capture_->status() == CaptureStatus::none) return captured_event("wait");
    if (const auto recorder = stream.recorder()) return static_cast<Branch<B>&>(*recorder).join(capture_, nodes_);
    return Branch<B>::open(stream, capture_, nodes_);
  }

 private:
  std::shared_ptr<Capture<B>> capture_;
  GraphNodes nodes_;
};

/// Calls `work`, which may drop the stream or the graph, or throw.
template <class B, class Work>
Expected<GraphNodes> capture_into(StreamState<B>& stream, const std::shared_ptr<GraphState<B>>& graph,
                                  const GraphNodes& after, Work& work) {
  if (const auto recorder = stream.recorder()) return recorder->refuse("capture", "captures do not nest");
  GPUX_TRY(stream.device->answer("capture", graph->begin_capture()));
  const auto capture = std::make_shared<Capture<B>>(graph);
  const auto abandon = [](Capture<B>* open) {
    if (open->status() != CaptureStatus::none) static_cast<void>(open->end(Error(Errc::callback_failed, "")));
  };
  const Handle<Capture<B>*, decltype(abandon)> unless_ended(capture.get(), abandon);
  GPUX_TRY(stream.device->answer("capture", Branch<B>::open(stream, capture, after)));
  return capture->end(call_for_status(work));
}

}  // namespace gpux::detail
