// Writes one device's events to a trace, where the device is a process and each of its tracks a thread.
#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <unistd.h>

#include <gpux/core/expected.hpp>
#include <gpux/core/json_string.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/profile.hpp>
#include <gpux/profile/activity.hpp>
#include <gpux/profile/trace_file.hpp>

namespace gpux::detail::profile {

/// Times are those of the host's steady clock, which all processes of a machine share.
class Trace {
 public:
  static Expected<Trace> open(TraceFile file, std::string_view device) {
    Trace trace(std::move(file));
    GPUX_TRY(trace.file_.append([&](std::size_t place) {
      constexpr std::size_t largest_id = (std::size_t{1} << 31U) - 1;
      trace.id_ = place % largest_id;
      trace.add_name("process_name", 0, concat(device, ", process ", getpid()));
      return std::exchange(trace.events_, {});
    }));
    return trace;
  }

  /// Gives its number, which is never 0.
  unsigned add_track(std::string_view name) {
    add_name("thread_name", ++tracks_, name);
    return tracks_;
  }

  void add_slice(unsigned track, const Activity& activity, std::chrono::nanoseconds start,
                 std::chrono::nanoseconds end) {
    add(track, activity, start, concat(R"("ph":"X","dur":)", in_microseconds(end - start)));
  }

  void add_instant(unsigned track, const Activity& activity, std::chrono::nanoseconds time) {
    add(track, activity, time, R"("ph":"i","s":"t")");
  }

  /// What could not be written is dropped.
  Status flush() {
    if (events_.empty()) return {};
    std::string events = std::exchange(events_, {});
    return file_.append([&](std::size_t) { return std::move(events); });
  }

 private:
  explicit Trace(TraceFile file) : file_(std::move(file)) {}

  static constexpr std::string_view name_of(Category category) {
    switch (category) {
      case Category::kernel: return "kernel";
      case Category::graph: return "graph";
      case Category::scope: return "scope";
      default: return "command";
    }
  }

  void add_name(std::string_view kind, unsigned track, std::string_view name) {
    events_ += concat(R"(,{"name":")", kind, R"(","ph":"M","pid":)", id_, R"(,"tid":)", track, R"(,"args":{"name":)",
                      json_string(name), "}}\n");
  }

  void add(unsigned track, const Activity& activity, std::chrono::nanoseconds time, std::string_view phase) {
    events_ += concat(R"(,{"name":)", json_string(activity.name), R"(,"cat":")", name_of(activity.category), R"(",)",
                      phase, R"(,"ts":)", in_microseconds(time), R"(,"pid":)", id_, R"(,"tid":)", track, R"(,"args":{)",
                      activity.details, "}}\n");
  }

  TraceFile file_;
  std::size_t id_ = 0;
  unsigned tracks_ = 0;
  std::string events_;
};

}  // namespace gpux::detail::profile
