// Which of a device's commands happen before which, and the accesses that a later one could race with.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <gpux/host/check/streams/access.hpp>
#include <gpux/host/check/streams/byte_map.hpp>

namespace gpux::detail::host::check::streams {

/// For each track, the tick of its last work that is known to have finished; 0 beyond the end.
using Clock = std::vector<std::uint64_t>;

inline std::uint64_t tick_of(const Clock& clock, std::size_t track) { return track < clock.size() ? clock[track] : 0; }

inline void join_into(Clock& clock, const Clock& other) {
  if (clock.size() < other.size()) clock.resize(other.size());
  for (std::size_t i = 0; i < other.size(); ++i) clock[i] = std::max(clock[i], other[i]);
}

struct Race {
  std::shared_ptr<const Access> earlier;
  std::uint64_t address;
};

/// Each stream has a track. The host has one clock for all of its threads, since gpux cannot see how they synchronise.
class Order {
 public:
  /// A track that nothing refers to any more is used again, which keeps clocks short.
  std::size_t open_track() {
    auto track =
        std::ranges::find_if(tracks_, [](const Track& each) { return !each.is_open && each.has_no_history(); });
    if (track == tracks_.end()) track = tracks_.emplace(track);
    *track = {.stream = ++streams_, .is_open = true, .first_tick = track->last_tick, .last_tick = track->last_tick};
    return static_cast<std::size_t>(track - tracks_.begin());
  }

  /// A track for one step of a graph that was launched on `track`. The step comes after `clock`, which gains its tick.
  /// A lane serves whichever step knows all that it has run, so there are as many as there are branches at once.
  std::size_t take_lane(std::size_t track, Clock& clock) {
    std::size_t lane = 0;
    while (lane < tracks_.size() && (!tracks_[lane].is_lane || tracks_[lane].last_tick > tick_of(clock, lane))) ++lane;
    if (lane == tracks_.size()) tracks_.push_back({.is_open = true, .is_lane = true});
    tracks_[lane].stream = stream(track);
    clock.resize(tracks_.size());
    clock[lane] = ++tracks_[lane].last_tick;
    tracks_[lane].clock = clock;
    return lane;
  }

  void close_track(std::size_t track) {
    tracks_[track].is_open = false;
    join_into(closed_, tracks_[track].clock);
  }

  [[nodiscard]] unsigned stream(std::size_t track) const { return tracks_[track].stream; }
  [[nodiscard]] bool is_lane(std::size_t track) const { return tracks_[track].is_lane; }
  [[nodiscard]] const Clock& host() const { return host_; }
  [[nodiscard]] const Clock& clock(std::size_t track) const { return tracks_[track].clock; }

  /// All that has run.
  [[nodiscard]] Clock device() const {
    Clock all = closed_;
    for (const Track& track : tracks_) join_into(all, track.clock);
    return all;
  }

  /// What a command that is submitted now will come after, and be. Only work takes a tick: the library's own records
  /// come at any time, and must change nothing.
  [[nodiscard]] Clock submit(std::size_t track, bool is_work) {
    Clock clock = host_;
    clock.resize(tracks_.size());
    if (is_work) clock[track] = ++tracks_[track].last_tick;
    return clock;
  }

  void stream_learns(std::size_t track, const Clock& clock) { join_into(tracks_[track].clock, clock); }
  void host_learns(const Clock& clock) { join_into(host_, clock); }

  /// For the command that the track has begun: checks `access` against other streams', and remembers it.
  std::optional<Race> add(std::size_t track, Access access, std::span<const Range> ranges) {
    access.tick = tick_of(clock(track), track);
    for (const Range range : ranges) {
      if (auto race = find_race(track, access.mode, range)) return race;
    }
    remember(track, std::move(access), ranges);
    return std::nullopt;
  }

  /// Memory from `allocate(stream, n)` may be what the stream's work so far still uses.
  void add_allocation(std::size_t track, Access access, Range range) {
    access.tick = tracks_[track].last_tick;
    if (access.tick > std::max(tracks_[track].first_tick, tick_of(host_, track))) {
      remember(track, std::move(access), {&range, 1});
    }
  }

  void forget(Range range) {
    for (Track& track : tracks_) {
      for (History& history : track.history) history.erase(range);
    }
  }

  /// Every command that is queued or still to come must follow `known`.
  void forget_up_to(const Clock& known) {
    for (std::size_t i = 0; i < tracks_.size(); ++i) {
      if (tracks_[i].last_tick <= tick_of(known, i)) tracks_[i].history = {};
    }
  }

 private:
  /// A stream's latest access of one mode stands for its earlier ones: what follows it follows them too.
  using History = ByteMap<std::shared_ptr<const Access>>;

  struct Track {
    unsigned stream = 0;
    bool is_open = false;
    bool is_lane = false;
    std::uint64_t first_tick = 0;  ///< This stream's ticks lie above it.
    std::uint64_t last_tick = 0;   ///< Of the work submitted.
    Clock clock{};                 ///< Of the commands begun.
    std::array<History, mode_count> history{};

    [[nodiscard]] bool has_no_history() const { return std::ranges::all_of(history, &History::empty); }
  };

  void remember(std::size_t track, Access access, std::span<const Range> ranges) {
    access.stream = stream(track);
    const auto shared = std::make_shared<const Access>(std::move(access));
    for (const Range range : ranges)
      tracks_[track].history[static_cast<std::size_t>(shared->mode)].assign(range, shared);
  }

  [[nodiscard]] std::optional<Race> find_race(std::size_t track, Mode mode, Range range) const {
    for (std::size_t other = 0; other < tracks_.size(); ++other) {
      const std::uint64_t known = tick_of(clock(track), other);
      if (other == track || tracks_[other].last_tick <= known) continue;
      const auto is_unordered = [known](const auto& access) { return access->tick > known && !access->is_stale(); };
      for (std::size_t each = 0; each < mode_count; ++each) {
        if (!conflict(mode, static_cast<Mode>(each))) continue;
        if (auto hit = tracks_[other].history[each].find(range, is_unordered)) return Race{hit->value, hit->address};
      }
    }
    return std::nullopt;
  }

  std::vector<Track> tracks_;
  Clock host_;
  Clock closed_;  // Of the streams that are gone.
  unsigned streams_ = 0;
};

}  // namespace gpux::detail::host::check::streams
