// What streams and devices see of profiling.
#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/profile.hpp>
#include <gpux/memory/timeline.hpp>
#include <gpux/profile/activity.hpp>
#include <gpux/profile/timers.hpp>

namespace gpux::detail::profile {

struct Slice;

/// Times stretches of one stream's work. Any thread may use it, outside a callback. What fails here goes to the
/// platform's handler, and never fails the work.
class Probe {
 public:
  virtual ~Probe() = default;

  /// Null if the stretch is not timed. One that is never ended is left out.
  [[nodiscard]] virtual std::shared_ptr<Slice> begin(const StreamTimer& timer, Activity activity) = 0;
  virtual void end(const StreamTimer& timer, std::shared_ptr<Slice> slice) = 0;
};

/// A device's. Any thread may use it, outside a callback.
class Profiler {
 public:
  virtual ~Profiler() = default;

  [[nodiscard]] virtual std::shared_ptr<Probe> add_stream() = 0;
  /// Enters in the totals and the trace all that has finished. Never waits for the device.
  virtual void collect() noexcept = 0;
  /// Likewise all that was given so far, which it waits for.
  virtual void finish() noexcept = 0;
  [[nodiscard]] virtual Profile totals() = 0;
  virtual void reset_totals() = 0;
};

template <class B, class Command, class Work>
[[gnu::cold, gnu::noinline]] Status run_timed(const std::shared_ptr<Probe>& probe, Timeline<B>& timeline,
                                              std::string_view operation, const Command& command, Work work) {
  const std::shared_ptr<Probe> lasting = probe;  // NOLINT(performance-*): `work` may drop the stream
  const StreamTimerOf<B> timer(timeline);
  std::shared_ptr<Slice> slice = lasting->begin(timer, describe(operation, command));
  GPUX_TRY(work());
  lasting->end(timer, std::move(slice));
  return {};
}

/// Calls `work`, which gives `command` to `timeline`. With profiling off there is no probe, and this is one branch.
template <class B, class Command, class Work>
Status observe(const std::shared_ptr<Probe>& probe, Timeline<B>& timeline, std::string_view operation,
               const Command& command, Work work) {
  if (probe) [[unlikely]]
    return run_timed(probe, timeline, operation, command, work);
  return work();
}

}  // namespace gpux::detail::profile
