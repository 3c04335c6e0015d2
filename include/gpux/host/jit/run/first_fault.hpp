// Gangs run one after another, so the first fault to be met need not be the one that the interpreter reports.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <gpux/core/error.hpp>
#include <gpux/host/jit/run/stored.hpp>

namespace gpux::detail::host::jit {

/// Of the running gang. Times compare in the order of the interpreter.
using Time = std::vector<Bits>;

inline Time time_of(const Moment& moment, const std::byte* workspace) {
  Time time;
  for (const Moment::Loop& loop : moment.loops)
    time.insert(time.end(), {loop.serial, read_as<Bits>(workspace + loop.rounds)});
  time.push_back(moment.serial);
  return time;
}

/// Keeps the earliest of a region's faults: by the time, and then by the thread.
class FirstFault {
 public:
  [[nodiscard]] const std::optional<Error>& error() const { return error_; }
  void clear() { error_.reset(); }

  /// Whether the block would have ended before that.
  [[nodiscard]] bool precedes(const Time& time) const { return error_ && time_ < time; }

  void offer(Time time, Error error) {
    const Finding* finding = error.finding();
    if (finding != nullptr && !finding->parties.empty()) {
      const Dim3 thread = finding->parties[0].thread.value_or(Dim3());
      for (const std::int64_t position : {thread.z, thread.y, thread.x}) time.push_back(static_cast<Bits>(position));
    }
    if (error_ && time_ <= time) return;
    time_ = std::move(time);
    error_ = std::move(error);
  }

 private:
  Time time_;
  std::optional<Error> error_;
};

}  // namespace gpux::detail::host::jit
