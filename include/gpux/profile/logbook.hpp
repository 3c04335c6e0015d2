// Turns the times at which a device's streams began and ended things into totals and a trace.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/json_string.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/profile.hpp>
#include <gpux/profile/activity.hpp>
#include <gpux/profile/trace.hpp>

namespace gpux::detail::profile {

using std::chrono::nanoseconds;

inline nanoseconds host_time() { return std::chrono::steady_clock::now().time_since_epoch(); }

struct Slice {
  Activity activity;
  std::optional<nanoseconds> device_start{};
  nanoseconds host_start{};
  std::size_t lane = 0;
};

/// One end of a slice.
struct Stamp {
  std::shared_ptr<Slice> slice;
  bool is_end = false;
  nanoseconds given{};                       ///< The host's time just before the stream was given it.
  std::optional<nanoseconds> device_time{};  ///< A GPU tells none after a fault.
};

/// A stream's tracks. Its commands have the first lane. Scopes may overlap in any way, and slices of a track may not,
/// so each scope takes the first other lane that is free.
struct StreamLog {
  struct Lane {
    unsigned track = 0;
    std::weak_ptr<Slice> taken_by{};
  };

  unsigned number = 0;
  std::vector<Lane> lanes{1};
  nanoseconds latest{};
};

class Logbook {
 public:
  explicit Logbook(std::optional<Trace> trace) : trace_(std::move(trace)) {}

  /// Sets the device's clock against the host's: nothing happens before it was asked for. Stamps that were read
  /// together all come here before any goes to `add`, and so keep their distances.
  void align(const Stamp& stamp) {
    if (stamp.device_time) offset_ = std::max(offset_, stamp.given - *stamp.device_time);
  }

  /// In the stream's order.
  void add(StreamLog& stream, const Stamp& stamp) {
    stream.latest = std::max(stream.latest, stamp.device_time ? *stamp.device_time + offset_ : stamp.given);
    if (stamp.is_end) {
      end(stream, stamp);
    } else {
      begin(stream, stamp);
    }
  }

  /// A device has one fault, however often it comes up.
  void add_fault(const Error& fault) {
    if (!trace_ || std::exchange(has_fault_, true)) return;
    const Activity activity{Category::command, "kernel fault", concat(R"("message":)", json_string(fault.message()))};
    trace_->add_instant(trace_->add_track("faults"), activity, host_time());
  }

  Status flush() { return trace_ ? trace_->flush() : Status(); }

  [[nodiscard]] Profile totals() const {
    Profile profile;
    for (const auto& [name, kernel] : totals_) {
      const auto is_less = [total = kernel.total](const KernelTotal& other) { return other.total < total; };
      profile.kernels.insert(std::ranges::find_if(profile.kernels, is_less), kernel);
    }
    return profile;
  }

  void reset_totals() { totals_.clear(); }

 private:
  static void begin(StreamLog& stream, const Stamp& stamp) {
    Slice& slice = *stamp.slice;
    slice.device_start = stamp.device_time;
    slice.host_start = stream.latest;
    if (slice.activity.category != Category::scope) return;
    slice.lane = 1;
    while (slice.lane < stream.lanes.size() && !stream.lanes[slice.lane].taken_by.expired()) ++slice.lane;
    if (slice.lane == stream.lanes.size()) stream.lanes.emplace_back();
    stream.lanes[slice.lane].taken_by = stamp.slice;
  }

  void end(StreamLog& stream, const Stamp& stamp) {
    const Slice& slice = *stamp.slice;
    StreamLog::Lane& lane = stream.lanes[slice.lane];
    lane.taken_by.reset();
    const bool is_timed = slice.device_start && stamp.device_time;
    if (is_timed && slice.activity.has_total()) {
      count(slice.activity.name, std::max(*stamp.device_time - *slice.device_start, nanoseconds(0)));
    }
    if (!trace_) return;
    if (lane.track == 0) {
      const std::string scopes = slice.lane == 0 ? "" : concat(", scopes ", slice.lane);
      lane.track = trace_->add_track(concat("stream ", stream.number, scopes));
    }
    if (is_timed) {
      trace_->add_slice(lane.track, slice.activity, slice.host_start, stream.latest);
    } else {
      trace_->add_instant(lane.track, slice.activity, slice.host_start);
    }
  }

  void count(const std::string& name, nanoseconds time) {
    KernelTotal& kernel = totals_[name];
    if (kernel.count++ == 0) {
      kernel.name = name;
      kernel.least = time;
    }
    kernel.total += time;
    kernel.least = std::min(kernel.least, time);
    kernel.most = std::max(kernel.most, time);
  }

  std::optional<Trace> trace_;
  std::map<std::string, KernelTotal> totals_;
  nanoseconds offset_ = nanoseconds::min();  // From the device's time to the host's.
  bool has_fault_ = false;
};

}  // namespace gpux::detail::profile
