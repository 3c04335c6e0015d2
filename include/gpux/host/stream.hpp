// The host backend's streams. They are as asynchronous as a GPU's, so that a missing wait shows here too.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/queue.hpp>
#include <gpux/core/rows.hpp>
#include <gpux/core/unique_function.hpp>
#include <gpux/host/checker.hpp>
#include <gpux/host/event.hpp>
#include <gpux/host/execute.hpp>
#include <gpux/host/graph.hpp>
#include <gpux/host/health.hpp>
#include <gpux/host/module.hpp>
#include <gpux/host/replay.hpp>
#include <gpux/host/texture.hpp>

namespace gpux::detail::host {

class Stream {
 public:
  static constexpr bool shares_host_memory = true;
  static constexpr bool wants_staging = false;

  /// `checker` may be null.
  Stream(Health& health, std::unique_ptr<StreamChecker> checker) : health_(&health), checker_(std::move(checker)) {}

  Status submit(command::Launch<Function> launch) {
    std::vector<std::byte> parameters = launch.packed();
    launch.arguments = {};
    return enqueue(PackedLaunch{launch, std::move(parameters)});
  }

  Status submit(command::Fill fill) {
    std::vector<std::byte> pattern(fill.pattern.begin(), fill.pattern.end());
    fill.pattern = pattern;
    return enqueue(fill, std::move(pattern));
  }

  Status submit(command::Copy copy) { return copy.from_kind == MemoryKind::ordinary ? upload(copy) : enqueue(copy); }

  Status submit(const command::ArrayCopy& copy) { return submit(plain_copy(copy)); }

  Status submit(command::PeerCopy<Stream> peer) {
    return enqueue(command::Copy{peer.from, peer.to, peer.bytes, MemoryKind::device, MemoryKind::device});
  }

  Status submit(command::CopyBatch batch) {
    for (const command::Copy& copy : batch.copies) GPUX_TRY(enqueue(copy));
    return {};
  }

  static Status submit(command::Prefetch) { return {}; }

  Status submit(command::Record<Event> record) {
    GPUX_TRY(auto milestone, next_milestone());
    record.event->set_latest(std::move(milestone));
    return {};
  }

  Status submit(command::Wait<Event> wait) { return wait_for(wait.event->latest()); }

  Status submit(command::Replay<Graph> replay) {
    Graph& graph = *replay.graph;
    if (graph.latest_end) GPUX_TRY(wait_for(graph.latest_end));
    GPUX_TRY(graph.launch([this](Replay command) { return enqueue(std::move(command)); }));
    GPUX_TRY(graph.latest_end, next_milestone());
    return {};
  }

  Status submit(command::Callback callback) { return enqueue(std::move(callback)); }

  /// Foreign work has no queue here: it is in order if it runs while the stream is idle.
  Status external(UniqueFunction<>& work) const {
    GPUX_TRY(sync());
    if (checker_) checker_->external();
    work();
    return {};
  }

  [[nodiscard]] Status sync() const {
    queue().wait();
    return health_->status();
  }

  [[nodiscard]] Expected<bool> is_done() const {
    if (!queue().falls_idle()) return false;
    GPUX_TRY(health_->status());
    return true;
  }

  [[nodiscard]] Status seen_done() const {
    if (checker_) checker_->seen_done();
    return health_->status();
  }

  void range_ready(std::span<std::byte> range) const {
    if (checker_) checker_->range_ready(range);
  }

  /// A checker knows of one device alone.
  [[nodiscard]] bool reaches(const Stream& other) const { return !checker_ && !other.checker_; }

  [[nodiscard]] static std::nullptr_t native_handle() { return nullptr; }

 private:
  /// How much ordinary memory is set aside for a busy stream before an upload waits instead.
  static constexpr std::size_t most_staged_bytes = std::size_t{256} << 20U;

  /// A command, with what it borrowed.
  struct Item {
    Command command;
    Health* health;
    std::vector<std::byte> bytes;
    std::shared_ptr<Milestone> milestone;
    std::unique_ptr<CommandChecker> checker;

    void operator()() {
      if (checker) {
        checker->run(command);
        return;
      }
      std::visit([this](auto& each) { execute(each, *health); }, command);
    }
  };

  struct Shared {
    std::mutex submission;
    Queue<Item> queue;
    std::atomic<std::size_t> staged_bytes = 0;  // Since the queue was last seen idle.
  };

  [[nodiscard]] Queue<Item>& queue() const { return shared_->queue; }
  [[nodiscard]] bool may_skip_queue() const { return !checker_ && queue().is_idle(); }

  Status enqueue(Command command, std::vector<std::byte> bytes = {}, std::shared_ptr<Milestone> milestone = {}) {
    // The reaper submits too, and the checker must see the commands in the queue's order.
    const std::scoped_lock lock(shared_->submission);
    auto checker = checker_ ? checker_->submitted(command) : nullptr;
    const bool is_record = std::holds_alternative<command::Record<Milestone>>(command);
    return queue().push({std::move(command), health_, std::move(bytes), std::move(milestone), std::move(checker)},
                        is_record);
  }

  Expected<std::shared_ptr<Milestone>> next_milestone() {
    auto milestone = std::make_shared<Milestone>();
    if (may_skip_queue()) {
      milestone->reach();
    } else {
      GPUX_TRY(enqueue(command::Record<Milestone>{milestone.get()}, {}, milestone));
    }
    return milestone;
  }

  Status wait_for(const std::shared_ptr<Milestone>& milestone) {
    if (may_skip_queue() && milestone->is_reached()) return {};
    return enqueue(command::Wait<Milestone>{milestone.get()}, {}, milestone);
  }

  /// The source may change once this returns: so it is copied now, to the target or else aside.
  Status upload(command::Copy copy) {
    if (queue().is_idle()) shared_->staged_bytes = 0;
    if (may_skip_queue()) {
      execute(copy, *health_);
      return {};
    }
    shared_->staged_bytes += total_bytes(copy);
    std::vector<std::byte> staged;
    if (shared_->staged_bytes <= most_staged_bytes && set_source_aside(copy, staged)) {
      return enqueue(copy, std::move(staged));
    }
    GPUX_TRY(enqueue(copy));
    queue().wait();
    return {};
  }

  Health* health_;
  std::unique_ptr<StreamChecker> checker_;
  std::unique_ptr<Shared> shared_ = std::make_unique<Shared>();
};

}  // namespace gpux::detail::host
