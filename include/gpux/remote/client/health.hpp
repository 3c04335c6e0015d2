// What has gone wrong on a server's device, as far as the client has been told.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail::remote::client {

/// Commands that failed after their calls had returned, until a wait takes them. Any thread may use it.
class Failures {
 public:
  void add(const Error& error) {
    const std::scoped_lock lock(mutex_);
    if (count_++ == 0) first_ = error;
  }

  [[nodiscard]] Status peek() const {
    const std::scoped_lock lock(mutex_);
    return summary(count_);
  }

  [[nodiscard]] Status take() {
    const std::scoped_lock lock(mutex_);
    return summary(std::exchange(count_, 0));
  }

 private:
  [[nodiscard]] Status summary(std::size_t count) const {
    if (count == 0) return {};
    if (count == 1) return in_context(first_, "an earlier command failed");
    return in_context(first_, count, " earlier commands failed; the first");
  }

  mutable std::mutex mutex_;
  std::size_t count_ = 0;
  Error first_;
};

/// A command that failed is told to the next wait on its device. That may be another thread's, so it is told to the
/// next wait on its stream too: `of_stream` keeps it for that, and is null where there is no stream. Any thread may use
/// it.
class Health {
 public:
  explicit Health(std::shared_ptr<ErrorLog> errors) : errors_(std::move(errors)) {}

  [[nodiscard]] ErrorLog& errors() const { return *errors_; }

  /// A kernel fault stays. Any other error waits to be taken.
  void note(const Error& error, Failures* of_stream) {
    const std::scoped_lock lock(mutex_);
    if (error.code() != Errc::kernel_fault) {
      late_.add(error);
      if (of_stream != nullptr) of_stream->add(error);
    } else if (!has_fault_) {
      fault_ = error;
      has_fault_ = true;
    }
  }

  [[nodiscard]] Status fault() const {
    if (has_fault_) return fault_;
    return {};
  }

  /// What `take_late` would give.
  [[nodiscard]] Status late(const Failures& of_stream) const {
    GPUX_TRY(late_.peek());
    return of_stream.peek();
  }

  [[nodiscard]] Status take_late(Failures* of_stream) {
    const std::scoped_lock lock(mutex_);
    Status own = of_stream != nullptr ? of_stream->take() : Status();
    GPUX_TRY(late_.take());
    return own;
  }

 private:
  std::shared_ptr<ErrorLog> errors_;
  std::mutex mutex_;
  std::atomic<bool> has_fault_ = false;
  Error fault_;  // Never changes once it is set.
  Failures late_;
};

}  // namespace gpux::detail::remote::client
