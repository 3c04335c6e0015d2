// The remote backend's events. The server knows only their records, and tells of each when it is reached.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/progress.hpp>
#include <gpux/remote/client/lane.hpp>
#include <gpux/remote/client/peer.hpp>
#include <gpux/remote/client/site.hpp>

namespace gpux::detail::remote::client {

/// One record of an event. A wait holds on to it, so neither a later record nor the event's end disturbs the wait.
class Mark {
 public:
  Mark(const Lane& lane, bool is_timed)
      : site_(lane.site()),
        track_(lane.track()),
        earliest_failure_(track_->failures().earliest()),
        lease_(site_->peer),
        order_(lane.order_of(message::Record{id(), is_timed})) {}

  [[nodiscard]] Id id() const { return lease_.id(); }
  [[nodiscard]] const Site& site() const { return *site_; }
  [[nodiscard]] bool is_on(const Lane& lane) const { return track_ == lane.track(); }

  /// Once, to the lane that it was made for.
  void send(Lane& lane) {
    position_ = lane.give(std::exchange(order_, {}));
    sent_.advance();
  }

  [[nodiscard]] bool is_sent() const { return sent_.count() > 0; }
  void wait_until_sent() const { sent_.wait_for(1); }

  /// True too if the server is lost.
  [[nodiscard]] bool is_over() const { return is_sent() && (is_reached() || !site_->peer->status()); }

  void wait() const {
    wait_until_sent();
    site_->peer->wait_until([this] { return is_reached(); });
  }

  [[nodiscard]] Status seen_done() const {
    GPUX_TRY(site_->seen_done(id(), &track_->failures(), position_));
    return earliest_failure_->up_to(position_);
  }

 private:
  [[nodiscard]] bool is_reached() const { return track_->reached() >= position_; }

  std::shared_ptr<Site> site_;
  std::shared_ptr<Track> track_;
  std::shared_ptr<const EarliestFailure> earliest_failure_;
  Lease lease_;
  Order order_;  // Made beforehand, so that sending cannot fail.
  Position position_ = 0;
  Progress sent_;
};

class Event {
 public:
  Event(const Site& site, bool is_timed) : site_(&site), is_timed_(is_timed) {}

  [[nodiscard]] bool is_timed() const { return is_timed_; }

  /// Null if it was never recorded.
  [[nodiscard]] std::shared_ptr<Mark> latest() const {
    const std::scoped_lock lock(latest_->mutex);
    return latest_->mark;
  }

  /// 0 if it was never recorded.
  [[nodiscard]] Id latest_id() const {
    const auto mark = latest();
    return mark ? mark->id() : 0;
  }

  void set_latest(std::shared_ptr<Mark> mark) {
    const std::scoped_lock lock(latest_->mutex);
    std::swap(latest_->mark, mark);
  }

  [[nodiscard]] Status sync() const {
    if (const auto mark = latest()) mark->wait();
    return site_->status();
  }

  [[nodiscard]] Expected<bool> is_done() const {
    if (const auto mark = latest(); mark && !mark->is_over()) return false;
    GPUX_TRY(site_->status());
    return true;
  }

  [[nodiscard]] Status seen_done() const {
    const auto mark = latest();
    return mark && mark->is_over() ? mark->seen_done() : site_->health->take_late(nullptr);
  }

  [[nodiscard]] Expected<std::chrono::nanoseconds> elapsed_since(const Event& start) const {
    const auto first = start.latest();
    const auto last = latest();
    GPUX_TRY(const auto count, site_->peer->ask(message::AskElapsed{first ? first->id() : 0, last ? last->id() : 0}));
    return std::chrono::nanoseconds(count);
  }

  [[nodiscard]] static std::nullptr_t native_handle() { return nullptr; }

 private:
  struct Latest {
    std::mutex mutex;
    std::shared_ptr<Mark> mark;
  };

  const Site* site_;
  bool is_timed_;
  std::unique_ptr<Latest> latest_ = std::make_unique<Latest>();
};

}  // namespace gpux::detail::remote::client
