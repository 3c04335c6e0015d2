// The host backend's streams. They are as asynchronous as a GPU's, so that a missing wait shows here too.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/unique_function.hpp>
#include <gpux/host/event.hpp>
#include <gpux/host/execute.hpp>
#include <gpux/host/health.hpp>
#include <gpux/host/module.hpp>
#include <gpux/host/queue.hpp>

namespace gpux::detail::host {

class Stream {
 public:
  explicit Stream(std::shared_ptr<Health> health) : health_(std::move(health)) {}

  Status submit(command::Launch<Function> launch) {
    std::vector<std::byte> parameters = launch.packed();
    launch.arguments = {};
    return queue().push({PackedLaunch{launch, std::move(parameters)}, health_.get()});
  }

  Status submit(command::Fill fill) {
    std::vector<std::byte> pattern(fill.pattern.begin(), fill.pattern.end());
    fill.pattern = pattern;
    return queue().push({fill, health_.get(), std::move(pattern)});
  }

  Status submit(command::Copy copy) {
    return copy.from_kind == MemoryKind::ordinary ? upload(copy) : queue().push({copy, health_.get()});
  }

  Status submit(command::Record<Event> record) {
    const auto milestone = std::make_shared<Milestone>();
    if (queue().is_idle()) {
      milestone->reach();
    } else {
      GPUX_TRY(queue().push({command::Record<Milestone>{milestone.get()}, health_.get(), {}, milestone}));
    }
    record.event->set_latest(milestone);
    return {};
  }

  Status submit(command::Wait<Event> wait) {
    const auto milestone = wait.event->latest();
    if (milestone->is_reached()) return {};
    return queue().push({command::Wait<Milestone>{milestone.get()}, health_.get(), {}, milestone});
  }

  Status submit(command::Callback callback) { return queue().push({std::move(callback), health_.get()}); }

  /// Foreign work has no queue here: it is in order if it runs while the stream is idle.
  Status external(UniqueFunction<>& work) const {
    GPUX_TRY(sync());
    work();
    return {};
  }

  [[nodiscard]] Status sync() const {
    queue().wait();
    return health_->status();
  }

  [[nodiscard]] Expected<bool> is_done() const {
    if (!queue().is_idle()) return false;
    GPUX_TRY(health_->status());
    return true;
  }

  [[nodiscard]] static std::nullptr_t native_handle() { return nullptr; }

 private:
  /// How much ordinary memory is set aside for a busy stream before an upload waits instead.
  static constexpr std::size_t most_staged_bytes = std::size_t{256} << 20U;

  struct Shared {
    Queue<QueuedCommand> queue;
    std::atomic<std::size_t> staged_bytes = 0;  // Since the queue was last seen idle.
  };

  [[nodiscard]] Queue<QueuedCommand>& queue() const { return shared_->queue; }

  /// The source may change once this returns: so it is copied now, to the target or else aside.
  Status upload(command::Copy copy) {
    if (!queue().is_idle() && (shared_->staged_bytes += copy.bytes) <= most_staged_bytes) {
      std::vector<std::byte> staged;
      if (guard(Errc::out_of_memory, "staging", [&] { staged.assign(copy.from, copy.from + copy.bytes); })) {
        copy.from = staged.data();
        return queue().push({copy, health_.get(), std::move(staged)});
      }
    }
    queue().wait();
    shared_->staged_bytes = 0;
    execute(copy, *health_);
    return {};
  }

  std::shared_ptr<Health> health_;
  std::unique_ptr<Shared> shared_ = std::make_unique<Shared>();
};

}  // namespace gpux::detail::host
