// Keeps releases that stop a driver apart from queued callbacks.
#pragma once

#include <atomic>
#include <mutex>

#include <gpux/core/handle.hpp>
#include <gpux/core/process_wide.hpp>

namespace gpux::detail {

/// While `cuMemFree` waits for the device, the driver holds up every other thread's calls too. If the device waits for
/// a callback, and the callback for one of those threads, none of them ever goes on. Platforms share a GPU's context,
/// so there is one count for the whole process.
class QueuedCallbacks {
  struct Leave {
    void operator()(std::atomic<int>* count) const { --*count; }
  };

 public:
  /// Counts one callback, while it lives.
  using Ticket = Handle<std::atomic<int>*, Leave>;

  [[nodiscard]] static Ticket enter() {
    const std::scoped_lock lock(state().mutex);
    ++state().count;
    return Ticket(&state().count);
  }

  /// A lock that keeps callbacks from being queued; or an empty one, if some are queued already.
  [[nodiscard]] static std::unique_lock<std::mutex> try_exclude() {
    std::unique_lock lock(state().mutex);
    if (state().count > 0) lock.unlock();
    return lock;
  }

 private:
  struct State {
    std::mutex mutex;
    std::atomic<int> count = 0;
  };

  static State& state() {
    static constinit ProcessWide<State> shared("queued callbacks");
    return shared.get();
  }
};

}  // namespace gpux::detail
