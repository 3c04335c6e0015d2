// What has gone wrong on a server's device, as far as the client has been told.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail::remote::client {

/// Any thread may use it.
class Health {
 public:
  explicit Health(std::shared_ptr<ErrorLog> errors) : errors_(std::move(errors)) {}

  [[nodiscard]] ErrorLog& errors() const { return *errors_; }

  /// A kernel fault stays. Any other error is of a command whose call has returned, and waits to be taken.
  void note(Error error) {
    const std::scoped_lock lock(mutex_);
    if (error.code() != Errc::kernel_fault) {
      if (late_count_++ == 0) first_late_ = std::move(error);
    } else if (!has_fault_) {
      fault_ = std::move(error);
      has_fault_ = true;
    }
  }

  [[nodiscard]] Status fault() const {
    if (has_fault_) return fault_;
    return {};
  }

  /// The commands that have failed since the last `take_late`.
  [[nodiscard]] Status late() const {
    const std::scoped_lock lock(mutex_);
    return summary(late_count_);
  }

  [[nodiscard]] Status take_late() {
    const std::scoped_lock lock(mutex_);
    return summary(std::exchange(late_count_, 0));
  }

 private:
  [[nodiscard]] Status summary(std::size_t count) const {
    if (count == 0) return {};
    if (count == 1) return in_context(first_late_, "an earlier command failed");
    return in_context(first_late_, count, " earlier commands failed; the first");
  }

  std::shared_ptr<ErrorLog> errors_;
  mutable std::mutex mutex_;
  std::atomic<bool> has_fault_ = false;
  Error fault_;  // Never changes once it is set.
  std::size_t late_count_ = 0;
  Error first_late_;
};

}  // namespace gpux::detail::remote::client
