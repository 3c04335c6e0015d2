// What the commands that need the client do when their turn comes. After a fault, only callbacks still run.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/rows.hpp>
#include <gpux/remote/client/event.hpp>
#include <gpux/remote/client/graph.hpp>
#include <gpux/remote/client/lane.hpp>

namespace gpux::detail::remote::client {

inline void perform(Lane& lane, const Transfer& transfer) {
  const command::Copy& copy = transfer.copy;
  if (copy.to_kind == MemoryKind::device) {
    lane.upload(copy, transfer.to_array);
  } else if (copy.from_kind == MemoryKind::device) {
    lane.download(copy, transfer.from_array);
  } else if (lane.finish()) {
    copy_rows(copy);
  }
}

/// Of the client's memory.
inline void perform(Lane& lane, const step::Fill& fill) {
  if (lane.finish()) fill_rows(fill.command());
}

/// A checker takes a callback for the host, which then knows what has finished.
inline Status enter_callback(Lane& lane) {
  Status finished = lane.finish();
  const Site& site = *lane.site();
  if (site.checks) site.peer->tell(message::Seen{lane.id()});
  return finished;
}

inline void perform(Lane& lane, command::Callback& callback) {
  const Status status = enter_callback(lane);
  callback.function(status ? lane.site()->health->late(lane.track()->failures()) : status);
}

inline void perform(Lane& lane, const step::Call& call) {
  if (enter_callback(lane)) (*call.function)();
}

inline void perform(Lane& lane, const Mark& mark) {
  if (lane.site()->is_near(mark.site())) {
    mark.wait_until_sent();
    lane.give(lane.order_of(message::Wait{mark.id()}));
  } else {
    mark.wait();
  }
}

inline void perform(Lane& lane, const message::Replay& replay) {
  lane.make_room();
  lane.give(lane.order_of(replay));
}

inline void perform(Lane& lane, const Loop& loop) {
  const auto is_set = [&] {
    std::uint32_t flag = 0;
    lane.download({reinterpret_cast<const std::byte*>(loop.flag), reinterpret_cast<std::byte*>(&flag), sizeof flag,
                   MemoryKind::device, MemoryKind::ordinary});
    return lane.finish() && flag != 0;
  };
  const auto perform_act = [&](const auto& work) {
    if constexpr (!requires { work.event; }) perform(lane, work);  // A body has no record and no wait.
  };
  if (!is_set()) return;
  const Failures& failures = lane.track()->failures();
  const std::size_t earlier = failures.total();  // A body that is refused would never clear the flag.
  do {
    for (const Act& act : loop.body) std::visit(perform_act, act.work);
  } while (loop.repeats && is_set() && failures.total() == earlier);
}

/// From another server's device, through the client. The source's stream has come to this point, and its later work is
/// held back until this has run.
inline void relay(Lane& source, Lane& target, const command::Copy& copy) {
  constexpr std::size_t most_bytes = Lane::window / 4;
  std::vector<std::byte> way(std::min(copy.bytes, most_bytes));
  const Pieces pieces(copy, way.size());
  const std::size_t failures = source.track()->failures().total();
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const Detour detour(pieces[i], way.data(), MemoryKind::ordinary);
    source.download(detour.in);
    if (const Status read = source.finish(); !read) {
      // Its own code would fail the target's device for good.
      target.fail(failure(Errc::backend_failed, "copy: the source's device failed: ", read.error().message()));
      return;
    }
    if (source.track()->failures().total() != failures) {
      target.fail(failure(Errc::backend_failed, "copy: the source's server refused to read it"));
      return;
    }
    target.upload(detour.out);
  }
}

}  // namespace gpux::detail::remote::client
