// The remote backend's streams. A command goes on the wire at once, unless it or an earlier one has to wait for
// something that only the client can do: then the stream's own thread takes them in order.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/plan.hpp>
#include <gpux/core/rows.hpp>
#include <gpux/core/scratch.hpp>
#include <gpux/core/unique_function.hpp>
#include <gpux/remote/client/event.hpp>
#include <gpux/remote/client/graph.hpp>
#include <gpux/remote/client/lane.hpp>
#include <gpux/remote/client/module.hpp>
#include <gpux/remote/client/perform.hpp>
#include <gpux/remote/client/site.hpp>
#include <gpux/remote/client/texture.hpp>

namespace gpux::detail::remote::client {

class Stream {
 public:
  static constexpr bool shares_host_memory = false;
  static constexpr bool wants_staging = false;

  Stream(const std::shared_ptr<Site>& site, int priority) : shared_(std::make_unique<Shared>(site, priority)) {}

  Status submit(const command::Launch<Function>& launch) {
    constexpr std::size_t usual_bytes = 4096;
    Scratch<std::byte, usual_bytes> room(argument_bytes(*launch.kernel));
    return give(launch_message(launch, room.span(), [&](std::size_t i) { return launch.arguments[i]; }));
  }

  Status submit(const command::Fill& fill) {
    if (fill.kind == MemoryKind::device) return give(message::Fill{box_of(fill), target_of(fill), fill.pattern});
    return later(step::Fill{fill, {fill.pattern.begin(), fill.pattern.end()}});
  }

  Status submit(const command::Copy& copy) { return submit(Transfer{copy}); }
  Status submit(const command::ArrayCopy& copy) { return submit(transfer_of(copy)); }

  Status submit(const Transfer& transfer) {
    const command::Copy& copy = transfer.copy;
    if (transfer.is_on_server()) return give(transfer.as_message());
    if (!may_copy_now(copy)) return copy.from_kind == MemoryKind::ordinary ? copy_later(transfer) : later(transfer);
    perform(lane(), transfer);
    return site().peer->status();
  }

  Status submit(const command::PeerCopy<Stream>& peer) {
    const std::shared_ptr<Lane>& source = peer.source->shared_->lane;
    if (site().is_near(*source->site())) {
      return give(message::PeerCopy{source->id(), device_address(peer.from), {device_address(peer.to), peer.bytes}});
    }
    const command::Copy copy{peer.from, peer.to, peer.bytes, MemoryKind::device, MemoryKind::device};
    return hold([source, copy](Lane& target) { relay(*source, target, copy); });
  }

  Status submit(command::CopyBatch batch) {
    for (const command::Copy& copy : batch.copies) GPUX_TRY(submit(copy));
    return {};
  }

  /// There is no managed memory to move.
  static Status submit(command::Prefetch) { return {}; }

  Status submit(command::Record<Event> record) {
    GPUX_TRY(auto mark, make_mark(record.event->is_timed()));
    record.event->set_latest(std::move(mark));
    return {};
  }

  Status submit(command::Wait<Event> wait) { return wait_for(wait.event->latest()); }
  Status submit(command::Callback callback) { return later(std::move(callback)); }

  Status submit(command::Replay<Graph> replay) {
    Graph& graph = *replay.graph;
    GPUX_TRY(wait_for(graph.latest()));
    for (const auto& [index, change] : graph.take_changes()) GPUX_TRY(give(change.update));
    for (const Act& act : graph.script())
      GPUX_TRY(std::visit([this](const auto& work) { return play(work); }, act.work));
    GPUX_TRY(graph.latest(), make_mark(false));
    return {};
  }

  /// Foreign work has no queue here: it is in order if it runs while the stream is idle.
  Status external(UniqueFunction<>& work) const {
    GPUX_TRY(sync());
    GPUX_TRY(seen_done());
    work();
    return {};
  }

  [[nodiscard]] Status sync() const {
    backlog().wait();
    return lane().finish();
  }

  [[nodiscard]] Expected<bool> is_done() const {
    if (!backlog().falls_idle() || (!lane().is_settled() && site().peer->status())) return false;
    GPUX_TRY(site().status());
    return true;
  }

  [[nodiscard]] Status flush() const {
    site().peer->flush();
    return site().peer->status();
  }

  [[nodiscard]] Status seen_done() const { return site().seen_done(lane().id(), &lane().track()->failures()); }

  void range_ready(std::span<std::byte> range) const {
    if (site().checks) static_cast<void>(give(message::Ready{address_of(range.data())}));  // It only serves the checks.
  }

  /// What a server cannot do itself goes through the client.
  [[nodiscard]] static bool reaches(const Stream&) { return true; }

  [[nodiscard]] static std::nullptr_t native_handle() { return nullptr; }

 private:
  /// How much ordinary memory is set aside for a stream that is held up, before an upload waits instead.
  static constexpr std::size_t most_staged_bytes = std::size_t{256} << 20U;

  struct Shared {
    Shared(const std::shared_ptr<Site>& site, int priority) : lane(std::make_shared<Lane>(site, priority)) {
      site->add(backlog);
    }
    Shared(const Shared&) = delete;
    Shared& operator=(const Shared&) = delete;
    ~Shared() { lane->site()->remove(backlog); }

    std::shared_ptr<Lane> lane;
    std::atomic<std::size_t> staged_bytes = 0;
    Backlog backlog;
  };

  [[nodiscard]] Lane& lane() const { return *shared_->lane; }
  [[nodiscard]] Site& site() const { return *lane().site(); }
  [[nodiscard]] Backlog& backlog() const { return shared_->backlog; }

  /// Has the stream's thread call `step` with the lane. A brief one waits for nothing.
  template <class Step>
  [[nodiscard]] Status hold(Step step, bool is_brief = false) const {
    GPUX_TRY(site().peer->status());
    auto guarded = [&own = lane(), held = std::move(step)]() mutable {
      const Status done = guard(Errc::out_of_memory, "no host memory for it", [&] { held(own); });
      if (!done) own.fail(done.error());
    };
    return backlog().push(std::move(guarded), is_brief);
  }

  template <class Work>
  [[nodiscard]] Status later(Work work) const {
    return hold([held = std::move(work)](Lane& own) mutable { perform(own, held); });
  }

  template <class Work>
  [[nodiscard]] Status give(const Work& work) const {
    return give(lane().order_of(work));
  }

  [[nodiscard]] Status give(Order order) const {
    const auto send = [](Lane& own, const Order& ready) {
      own.make_room();
      own.give(ready);
    };
    if (!backlog().is_idle()) return hold([send, held = std::move(order)](Lane& own) { send(own, held); });
    GPUX_TRY(site().peer->status());
    send(lane(), order);
    return {};
  }

  /// The caller is to wait for a copy with an ordinary side, and for no other.
  [[nodiscard]] bool may_copy_now(const command::Copy& copy) const {
    const bool is_upload = copy.to_kind == MemoryKind::device;
    if (!backlog().is_idle() || (!is_upload && copy.from_kind != MemoryKind::device)) return false;
    if (copy.from_kind == MemoryKind::ordinary || copy.to_kind == MemoryKind::ordinary) return true;
    if (!lane().has_room(2 * total_bytes(copy))) return false;
    return !is_upload || (total_bytes(copy) <= Outbox::largest_gathered && !lane().is_unsettled(copy));
  }

  /// The source may change once this returns: so it is set aside, or else waited for.
  Status copy_later(Transfer transfer) {
    if (backlog().is_idle()) shared_->staged_bytes = 0;
    shared_->staged_bytes += total_bytes(transfer.copy);
    std::vector<std::byte> staged;
    if (shared_->staged_bytes <= most_staged_bytes && set_source_aside(transfer.copy, staged)) {
      return hold([transfer, kept = std::move(staged)](Lane& own) { perform(own, transfer); });
    }
    GPUX_TRY(later(transfer));
    backlog().wait();
    return {};
  }

  Expected<std::shared_ptr<Mark>> make_mark(bool is_timed) {
    GPUX_TRY(site().peer->status());
    auto mark = std::make_shared<Mark>(lane(), is_timed);
    if (backlog().is_idle()) {
      mark->send(lane());
    } else {
      GPUX_TRY(hold([mark](Lane& own) { mark->send(own); }, true));
    }
    return mark;
  }

  /// `mark` may be null.
  Status wait_for(const std::shared_ptr<Mark>& mark) {
    if (!mark || mark->is_on(lane())) return site().peer->status();
    const bool is_ready = site().is_near(mark->site()) ? mark->is_sent() : mark->is_over();
    if (!is_ready || !backlog().is_idle()) return hold([mark](Lane& own) { perform(own, *mark); });
    perform(lane(), *mark);
    return site().peer->status();
  }

  template <class Command>
  Status play(const Command& command) {
    return submit(command);
  }
  Status play(const message::Replay& replay) { return give(replay); }
  Status play(const step::Fill& fill) { return later(fill); }
  Status play(const step::Call& call) { return later(call); }
  Status play(const Loop& loop) {
    return hold([&loop](Lane& own) { perform(own, loop); });
  }

  std::unique_ptr<Shared> shared_;
};

}  // namespace gpux::detail::remote::client
