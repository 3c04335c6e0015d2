// The host backend's events.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/host/checker.hpp>
#include <gpux/host/health.hpp>
#include <gpux/host/milestone.hpp>

namespace gpux::detail::host {

class Event {
 public:
  /// `checker` may be null.
  Event(const Health& health, DeviceChecker* checker) : health_(&health), checker_(checker) { latest()->reach(); }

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

  [[nodiscard]] Status seen_done() const {
    if (const auto milestone = latest(); checker_ != nullptr && milestone->is_reached())
      checker_->seen_done(*milestone);
    return health_->status();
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

  const Health* health_;
  DeviceChecker* checker_;
  std::unique_ptr<Latest> latest_ = std::make_unique<Latest>();
};

}  // namespace gpux::detail::host
