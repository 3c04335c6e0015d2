// A client's stream, and the thread that tells the client how far it has come.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/core/backend/parts.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/progress.hpp>
#include <gpux/core/queue.hpp>
#include <gpux/core/stream_options.hpp>
#include <gpux/core/unique_function.hpp>
#include <gpux/remote/server/device.hpp>
#include <gpux/remote/server/dock.hpp>
#include <gpux/runtime/stream_state.hpp>

namespace gpux::detail::remote::server {

/// A point in a stream.
template <class B>
struct Mark {
  static constexpr std::string_view noun = "mark";

  Mark(Device<B>& its_device, bool timed) : owner(its_device), is_timed(timed) {}

  [[nodiscard]] Device<B>& device() const { return owner; }

  /// Whether the client has been told that the stream came here. It may hear that a moment before this is true.
  [[nodiscard]] bool is_told() const { return told.count() > 0; }

  [[nodiscard]] Status check_has_time() const {
    if (is_timed && event) {
      const Expected<bool> is_done = event->is_done();
      if (is_done.has_error() || *is_done) return {};  // A profile may still read the times from before a fault.
    }
    return failure(Errc::invalid_argument, "a mark is not timed, or has not been reached");
  }

  Device<B>& owner;
  bool is_timed;
  std::optional<raw::Event<B>> event;  ///< Empty if none could be recorded.
  Progress told;
};

template <class B>
class Stream {
 public:
  static constexpr std::string_view noun = "stream";
  using SharedMark = std::shared_ptr<Mark<B>>;

  /// One that cannot be made still keeps count, and fails each command: its client has not waited to hear.
  Stream(Device<B>& device, Id id, int priority) : device_(device), id_(id), running_(start(device, priority)) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { report(); }

  [[nodiscard]] Device<B>& device() const { return device_; }

  [[nodiscard]] Expected<StreamState<B>*> state() const {
    if (running_) return running_.value().state.get();
    return in_context(running_.error(), "create_stream");
  }

  template <class Command>
  Status submit(std::string_view operation, Command command) {
    GPUX_TRY(StreamState<B>* const running, state());
    return running->submit(operation, std::move(command));
  }

  /// Of the latest command.
  void tell_failure(const Error& error) const { device_.common.tell_failure(error, device_.id, id_, next_.position); }

  /// Counts a command, whether or not it succeeds.
  void advance(Position weight) {
    next_.position += weight;
    weigh(weight);
  }

  /// For memory that is held until the work so far has finished.
  void weigh(std::size_t bytes) {
    next_.burden += bytes;
    device_.common.burden.add(bytes);
  }

  [[nodiscard]] bool has_news() const { return next_.burden != 0; }

  /// The latest command uses it.
  void keep(const Berth& berth) {
    if (next_.kept.empty() || next_.kept.back() != berth.keeper) next_.kept.push_back(berth.keeper);
  }

  /// The latest command fills it, for the client.
  void deliver(const Berth& berth) { next_.deliveries.push_back({next_.position, berth.bytes}); }

  Status wait(const SharedMark& mark) {
    if (!mark->is_told()) next_.awaited.push_back(mark);
    if (mark->event) return submit("wait", command::Wait<raw::Event<B>>{&*mark->event});
    mark->told.wait_for(1);
    return {};
  }

  /// Sees to it that the client is told when the commands so far have finished.
  void report() {
    if (!has_news()) return;
    const auto mark = std::make_shared<Mark<B>>(device_, false);
    if (running_) {
      report_at(mark);
    } else {
      queue_report(mark);  // The client gave no command here, so none fails.
    }
  }

  void report_at(const SharedMark& mark) {
    if (const Status recorded = record(*mark); !recorded) tell_failure(recorded.error());
    queue_report(mark);
  }

 private:
  struct Running {
    Allowance::Share share;
    std::unique_ptr<StreamState<B>> state;
  };

  struct Delivery {
    Position position;
    Bytes data;
  };

  /// For the commands since the last one.
  struct Report {
    Position position = 0;
    std::size_t burden = 0;
    std::vector<SharedMark> awaited{};
    std::vector<Delivery> deliveries{};
    std::vector<std::shared_ptr<void>> kept{};
  };

  static Expected<Running> start(Device<B>& device, int priority) {
    GPUX_TRY(auto share, device.common.allowances.streams.take(1));
    priority = device.state->nearest_priority(priority);
    GPUX_TRY(auto stream, device.state->backend.create_stream(StreamOptions{priority}));
    return Running{std::move(share), std::make_unique<StreamState<B>>(device.state, std::move(stream), priority)};
  }

  Status record(Mark<B>& mark) {
    GPUX_TRY(StreamState<B>* const running, state());
    GPUX_TRY(auto event, device_.state->backend.create_event(EventOptions{mark.is_timed}));
    GPUX_TRY(running->timeline->submit(command::Record<raw::Event<B>>{&event}));
    mark.event = std::move(event);
    return {};
  }

  void queue_report(const SharedMark& mark) {
    const auto due = std::make_shared<Report>(std::exchange(next_, Report{.position = next_.position}));
    const auto tell = [this, due, mark] { make(*due, *mark); };
    if (running_ && reports_.push(tell, false)) return;
    reports_.wait();
    tell();
  }

  Status wait_for_work(const Mark<B>& mark) const {
    if (mark.event) return mark.event->sync();
    return running_ ? running_.value().state->timeline->sync() : Status();
  }

  /// What this stream waited for is told first, so that the client never sees an effect before its cause.
  void make(Report& due, Mark<B>& mark) const {
    Common& common = device_.common;
    const Status done = wait_for_work(mark);
    for (const SharedMark& earlier : due.awaited) earlier->told.wait_for(1);
    common.output.drain();
    if (!done) common.error_output.drain();
    if (done) {
      for (const Delivery& each : due.deliveries)
        common.outbox.post(letter_of(message::Downloaded{id_, each.position}, each.data.size()), each.data);
    } else {
      common.tell_failure(done.error(), device_.id, id_, due.position);
    }
    due.kept.clear();
    common.outbox.post(letter_of(message::Reached{id_, due.position}));
    mark.told.advance();
    common.outbox.flush();
    common.burden.remove(due.burden);
  }

  Device<B>& device_;
  Id id_;
  Expected<Running> running_;
  Report next_;
  Queue<UniqueFunction<>> reports_;  // Last, since it makes those that are left when it goes.
};

}  // namespace gpux::detail::remote::server
