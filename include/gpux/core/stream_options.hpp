// How streams and events are made or adopted.
#pragma once

namespace gpux {

struct StreamOptions {
  /// As in CUDA, lower is more urgent. It is clamped to between `Limits::most_urgent_priority` and 0.
  int priority = 0;
};

struct EventOptions {
  /// `elapsed_since` needs this. An event without it is cheaper to record.
  bool timing = true;
};

/// For a stream or an event that others made.
struct AdoptOptions {
  /// Whether gpux destroys it in the end.
  bool take_ownership = false;
};

namespace detail {

/// A backend's stream that others made.
template <class Stream>
struct AdoptedStream {
  Stream stream;
  int priority;
};

}  // namespace detail
}  // namespace gpux
