// The host backend's events.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/progress.hpp>
#include <gpux/host/health.hpp>

namespace gpux::detail::host {

/// One record of an event. A wait holds on to it, so neither a later record nor the event's end disturbs the wait.
class Milestone {
 public:
  void reach() {
    time_ = std::chrono::steady_clock::now();
    reached_.advance();
  }

  [[nodiscard]] bool is_reached() const { return reached_.count() > 0; }
  void wait() const { reached_.wait_for(1); }

  [[nodiscard]] std::chrono::steady_clock::time_point time() const {
    wait();
    return time_;
  }

 private:
  Progress reached_;
  std::chrono::steady_clock::time_point time_;
};

class Event {
 public:
  explicit Event(std::shared_ptr<const Health> health) : health_(std::move(health)) { latest()->reach(); }

  [[nodiscard]] std::shared_ptr<Milestone> latest() const {
    const std::scoped_lock lock(latest_->mutex);
    return latest_->milestone;
  }

  void set_latest(std::shared_ptr<Milestone> milestone) {
    const std::scoped_lock lock(latest_->mutex);
    latest_->milestone = std::move(milestone);
  }

  [[nodiscard]] Status sync() const {
    latest()->wait();
    return health_->status();
  }

  [[nodiscard]] Expected<bool> is_done() const {
    if (!latest()->is_reached()) return false;
    GPUX_TRY(health_->status());
    return true;
  }

  [[nodiscard]] Expected<std::chrono::nanoseconds> elapsed_since(const Event& start) const {
    return latest()->time() - start.latest()->time();
  }

  [[nodiscard]] static std::nullptr_t native_handle() { return nullptr; }

 private:
  struct Latest {
    std::mutex mutex;
    std::shared_ptr<Milestone> milestone = std::make_shared<Milestone>();
  };

  std::shared_ptr<const Health> health_;
  std::unique_ptr<Latest> latest_ = std::make_unique<Latest>();
};

}  // namespace gpux::detail::host
