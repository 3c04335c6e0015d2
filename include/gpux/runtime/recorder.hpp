// What takes a stream's work while it is captured. It is virtual so that only a program which captures compiles graphs.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/graph_info.hpp>
#include <gpux/core/launch.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/plan.hpp>
#include <gpux/runtime/arguments.hpp>
#include <gpux/runtime/extent.hpp>

namespace gpux::detail {

template <class B>
class Allocation;
template <class B>
struct EventState;
template <class B>
struct KernelState;
template <class B>
struct StreamState;

/// A launch that has yet to be checked.
template <class B>
struct LaunchRequest {
  const std::shared_ptr<const KernelState<B>>& kernel;
  Launch shape;
  std::span<const ArgumentView> arguments;
  const Extent* grid = nullptr;  ///< Of an indirect launch, whose shape has a grid of one block.
};

/// One stream's part in a capture. Each node that it adds waits for those that are the stream's last.
template <class B>
class Recorder {
 public:
  static constexpr std::string_view usual_advice = "do this before or after the capture";

  virtual ~Recorder() = default;

  /// `none` once the capture has ended.
  [[nodiscard]] virtual CaptureStatus status() const = 0;
  [[nodiscard]] virtual GraphNodes last() const = 0;
  virtual Status set_last(const GraphNodes& nodes) = 0;

  virtual Status launch(const LaunchRequest<B>& request) = 0;
  virtual Status add(const command::Copy& copy) = 0;
  virtual Status add(const command::ArrayCopy& copy) = 0;
  virtual Status add(const command::Fill& fill) = 0;
  virtual Status add(step::Call call) = 0;
  virtual Status add(step::Foreign foreign) = 0;
  virtual Status record(EventState<B>& event) = 0;
  virtual Status wait(const std::shared_ptr<EventState<B>>& event) = 0;
  virtual Expected<std::shared_ptr<Allocation<B>>> allocate(std::size_t bytes) = 0;

  /// The graph must not run once this memory, which has been checked, is gone.
  virtual void depend_on(const ExtentUse& memory) = 0;

  /// Ends in `error`, whatever the capture does afterwards.
  virtual Error fail(Error error) = 0;

  /// For what no graph can do. `advice` ends the message.
  Error refuse(std::string_view operation, std::string_view advice) {
    return fail(failure(Errc::not_permitted, operation, ": the stream is being captured; ", advice));
  }

  template <class Command>
  Status take(std::string_view operation, const Command& command) {
    if constexpr (requires { this->add(command); }) {
      return add(command);
    } else {
      return refuse(operation, usual_advice);
    }
  }

  Status take(std::string_view, const command::CopyBatch& batch) {
    for (const command::Copy& copy : batch.copies) GPUX_TRY(add(copy));
    return {};
  }

  /// It is only a hint.
  static Status take(std::string_view, const command::Prefetch&) { return {}; }
};

/// What an event stands for whose latest record was captured.
template <class B>
class CapturedRecord {
 public:
  virtual ~CapturedRecord() = default;

  /// Makes the stream's next nodes wait for it, and so draws the stream into the capture.
  virtual Status await(StreamState<B>& stream) const = 0;
};

[[gnu::cold, gnu::noinline]] inline Error captured_event(std::string_view operation) {
  return failure(Errc::not_permitted, operation,
                 ": the event was last recorded in a capture, where it only orders that capture's streams; record it "
                 "again, or have the graph record it with Graph::add_record");
}

}  // namespace gpux::detail
