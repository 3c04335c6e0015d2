// Finds the host writing to pinned memory between submitting a copy from it and learning that the copy is done.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/host/check/streams/access.hpp>
#include <gpux/host/check/streams/order.hpp>
#include <gpux/host/kernel/device_memory.hpp>

namespace gpux::detail::host::check::streams {

/// The host's writes cannot be seen, but their effect can: the source is hashed at both ends of that time. When the
/// copy really runs makes no difference.
class Uploads {
 public:
  /// Call `arm` next, as soon as the source must not change any more.
  void add(std::size_t track, Access access, std::vector<Range> source) {
    watches_.push_back({.track = track, .access = std::move(access), .source = std::move(source)});
    if (watches_.size() > most_watches) {
      verify(watches_.front());
      watches_.pop_front();
    }
  }

  /// An earlier watch of the same bytes on the same stream ends here, since this one outlasts it.
  void arm(std::size_t track, std::uint64_t tick) {
    const auto watch = std::ranges::find_if(
        watches_, [&](const Watch& each) { return each.track == track && each.access.tick == tick && !each.hash; });
    if (watch == watches_.end()) return;
    const std::vector<Range> source = watch->source;
    watch->hash = hash_of(source);
    end_if([&](const Watch& each) {
      return each.track == track && each.access.tick < tick &&
             std::ranges::equal(
                 each.source, source, [](Range a, Range b) { return a.begin == b.begin && a.end == b.end; });
    });
  }

  void host_knows(const Clock& host) {
    end_if([&](const Watch& watch) { return watch.access.tick <= tick_of(host, watch.track); });
  }

  void dropped(Range range) {
    end_if([&](const Watch& watch) { return overlap(watch.range(), range); });
  }

  /// The device has written there, so a change proves nothing.
  void excuse(std::span<const Range> written) {
    const auto is_touched = [&](const Watch& watch) {
      const auto touches = [&](Range range) {
        const auto next = std::ranges::upper_bound(written, range.begin, {}, &Range::end);
        return next != written.end() && overlap(*next, range);
      };
      return touches(watch.range()) && std::ranges::any_of(watch.source, touches);
    };
    std::erase_if(changed_, is_touched);
    for (Watch& watch : watches_) {
      if (watch.hash && is_touched(watch)) watch.hash = hash_of(watch.source);
    }
  }

  /// The read of a copy whose source changed. Ask only while no work runs, which might yet excuse it.
  [[nodiscard]] std::optional<Access> take_changed() {
    if (changed_.empty()) return std::nullopt;
    return std::exchange(changed_, {}).front().access;
  }

 private:
  static constexpr std::size_t most_watches = 1024;

  struct Watch {
    std::size_t track;
    Access access;
    std::vector<Range> source;
    std::optional<std::size_t> hash{};

    [[nodiscard]] Range range() const { return {source.front().begin, source.back().end}; }
  };

  static std::size_t hash_of(std::span<const Range> ranges) {
    constexpr std::size_t odd = 0x100000001B3;
    std::size_t hash = 0;
    for (const Range range : ranges) {
      const std::string_view bytes(reinterpret_cast<const char*>(host_pointer(range.begin)), range.end - range.begin);
      hash = (hash * odd) + std::hash<std::string_view>()(bytes);
    }
    return hash;
  }

  void verify(const Watch& watch) {
    if (watch.hash && *watch.hash != hash_of(watch.source)) changed_.push_back(watch);
  }

  template <class Predicate>
  void end_if(Predicate is_over) {
    for (const Watch& watch : watches_) {
      if (is_over(watch)) verify(watch);
    }
    std::erase_if(watches_, is_over);
  }

  std::deque<Watch> watches_;
  std::deque<Watch> changed_;
};

}  // namespace gpux::detail::host::check::streams
