// Sees to it that each error of a device reaches either a caller or the platform's handler.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>

#include <gpux/core/callback_scope.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/guard.hpp>

namespace gpux {

/// Takes the errors that no call could return. It is called on any thread, one call at a time, and counts as a
/// callback. An empty one stands for the default, which writes to standard error.
using ErrorHandler = std::function<void(const Error&)>;

namespace detail {

/// A platform's handler.
class Reporter {
 public:
  explicit Reporter(ErrorHandler handler) : handler_(handler ? std::move(handler) : print_error) {}

  void report(const Error& error) noexcept {
    const std::scoped_lock lock(mutex_);
    const CallbackScope scope;
    const Status handled = guard(Errc::callback_failed, "on_unobserved_error threw", [&] { handler_(error); });
    if (handled) return;
    print_error(error);
    print_error(handled.error());
  }

 private:
  std::mutex mutex_;
  ErrorHandler handler_;
};

/// Whether a device stays failed after such an error.
constexpr bool is_lasting(Errc code) { return code == Errc::kernel_fault || code == Errc::disconnected; }

/// One device's errors. A fault, of a kernel or of the way to a server, comes up again and again, and must be told once
/// at least: so it is reported only if, in the end, no call has returned it.
class ErrorLog {
 public:
  explicit ErrorLog(std::shared_ptr<Reporter> reporter) : reporter_(std::move(reporter)) {}

  /// Notes an error that is on its way to a caller.
  [[gnu::cold, gnu::noinline]] void returned(const Error& error) {
    if (!is_lasting(error.code())) return;
    remember(error);
    is_known_.store(true, std::memory_order_release);
  }

  /// Takes a result that has no caller to go to.
  void unobserved(const Status& status) noexcept {
    if (!status) report_or_remember(status.error());
  }

  /// Takes an error of the user's own, which says nothing about the device whatever its code.
  void report(const Error& error) noexcept { reporter_->report(error); }

  /// Gives the device's fault once the user knows of it, and refuses a forked child.
  [[nodiscard]] Status admit(std::string_view operation) const {
    if (is_known_.load(std::memory_order_acquire)) [[unlikely]]
      return refusal(operation);
    return {};
  }

  /// Whether the device is that of a process which this one was forked from.
  [[nodiscard]] bool is_inherited() const noexcept { return birthmark_.is_inherited(); }

  /// For when no call is left that could return the fault.
  void report_unknown_fault() noexcept {
    std::unique_lock lock(mutex_);
    if (!fault_ || is_known_.exchange(true)) return;
    lock.unlock();
    reporter_->report(*fault_);
  }

 private:
  [[nodiscard, gnu::cold, gnu::noinline]] Error refusal(std::string_view operation) const {
    return is_inherited() ? inherited_object(operation) : *fault_;
  }

  [[gnu::cold, gnu::noinline]] void report_or_remember(const Error& error) noexcept {
    // At exit the driver may go before a static object does, and has then released everything itself.
    if (error.code() == Errc::no_driver) return;
    if (is_lasting(error.code())) {
      remember(error);
    } else {
      reporter_->report(error);
    }
  }

  void remember(const Error& fault) {
    const std::scoped_lock lock(mutex_);
    if (!fault_) fault_ = fault;
  }

  std::shared_ptr<Reporter> reporter_;
  std::mutex mutex_;
  std::optional<Error> fault_;  // The first; never changes once set.
  std::atomic<bool> is_known_ = false;
  Forks::Birthmark birthmark_;
  Forks::Alarm alarm_{is_known_};
};

}  // namespace detail
}  // namespace gpux
