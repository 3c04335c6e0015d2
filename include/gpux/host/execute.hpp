// What each command does on the host, when its turn comes.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/plan.hpp>
#include <gpux/core/rows.hpp>
#include <gpux/core/worker_pool.hpp>
#include <gpux/host/engine.hpp>
#include <gpux/host/health.hpp>
#include <gpux/host/milestone.hpp>
#include <gpux/host/module.hpp>

namespace gpux::detail::host {

struct PackedLaunch {
  command::Launch<Function> launch;  ///< Without its arguments.
  std::vector<std::byte> parameters;
};

class Event;
using Plan = detail::Plan<Function, Event>;

/// One launch of a graph; see replay.hpp.
struct Replay {
  std::shared_ptr<const Plan> plan;
  std::vector<std::shared_ptr<Milestone>> milestones;  ///< For each of its records and waits.
};

using Command = std::variant<PackedLaunch, command::Copy, command::Fill, command::Record<Milestone>,
                             command::Wait<Milestone>, command::Callback, Replay>;

// After a fault, work is skipped; events are still reached and callbacks still called, so that no wait hangs.

inline void execute(const PackedLaunch& packed, Health& health, std::uint64_t serial = 0,
                    std::vector<Footprint>* footprints = nullptr) {
  if (!health.status()) return;
  const command::Launch<Function>& launch = packed.launch;
  const Grid grid{launch.grid, launch.block, launch.shared_bytes, launch.cooperative, serial};
  const Status ran = guard(Errc::out_of_memory, launch.kernel->name,
                           [&] { return launch.function->kernel().run(grid, packed.parameters, footprints); });
  if (!ran) health.fail(ran.error());
}

inline void execute(const command::Copy& copy, const Health& health) {
  if (!health.status()) return;
  // A thread costs as much to start as a small part of this takes to copy.
  constexpr std::size_t bytes_per_thread = std::size_t{8} << 20U;
  constexpr std::size_t most_threads = 8;
  const std::size_t wanted = std::min(total_bytes(copy) / bytes_per_thread, most_threads);
  if (wanted < 2) {
    copy_rows(copy);
    return;
  }
  const Pieces pieces(copy, bytes_per_thread / 4);
  std::atomic<std::size_t> next = 0;
  WorkerPool workers(std::min(static_cast<unsigned>(wanted), static_cast<unsigned>(usable_processors())));
  workers.run(workers.threads() - 1, [&] {
    for (std::size_t i = next++; i < pieces.size(); i = next++) copy_rows(pieces[i]);
  });
}

inline void execute(const command::Fill& fill, const Health& health) {
  if (health.status()) fill_rows(fill);
}

inline void execute(const command::Record<Milestone>& record, const Health&) { record.event->reach(); }
inline void execute(const command::Wait<Milestone>& wait, const Health&) { wait.event->wait(); }
inline void execute(command::Callback& callback, const Health& health) { callback.function(health.status()); }

}  // namespace gpux::detail::host
