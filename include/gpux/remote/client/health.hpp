// What has gone wrong on a server's device, as far as the client has been told.
#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/remote/client/failures.hpp>

namespace gpux::detail::remote::client {

/// A command that failed is told to the next wait on its device. That may be another thread's, so it is told to the
/// next wait on its stream too: `of_stream` keeps it for that, and is null where there is no stream. Any thread may use
/// it.
class Health {
 public:
  explicit Health(std::shared_ptr<ErrorLog> errors) : errors_(std::move(errors)) {}

  [[nodiscard]] ErrorLog& errors() const { return *errors_; }

  /// A kernel fault stays. Any other error waits to be taken.
  void note(const Error& error, Failures* of_stream, Position position) {
    const std::scoped_lock lock(mutex_);
    if (error.code() != Errc::kernel_fault) {
      late_[of_stream != nullptr ? of_stream->stream() : 0].add(error);
      if (of_stream != nullptr) of_stream->add(position, error);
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
    const std::scoped_lock lock(mutex_);
    return summary(&of_stream);
  }

  /// For a wait up to `position`. If the stream has failed beyond that, its own wait must still be told.
  [[nodiscard]] Status take_late(Failures* of_stream, Position position = last_position) {
    const std::scoped_lock lock(mutex_);
    if (of_stream != nullptr && of_stream->has_any_past(position)) of_stream = nullptr;
    Status all = summary(of_stream);
    if (of_stream != nullptr) of_stream->clear();
    late_.clear();
    return all;
  }

 private:
  /// The lock is held. The stream's own failure comes first, and the words of a few others follow it.
  [[nodiscard]] Status summary(const Failures* of_stream) const {
    constexpr std::size_t most_quoted = 4;
    Status all = of_stream != nullptr ? of_stream->peek() : Status();
    const auto append = [&](const auto&... parts) {
      all = Error(all.error().code(), concat(all.error().message(), parts...), all.error().native_code());
    };
    std::size_t others = 0;
    for (const auto& [stream, failures] : late_) {
      if (of_stream != nullptr && stream == of_stream->stream()) continue;
      if (all) {
        all = failures.status();
      } else if (++others <= most_quoted) {
        append("; on another stream, ", failures.status().error().message());
      }
    }
    if (others > most_quoted) append("; and commands failed on ", counted(others - most_quoted, "further stream"));
    return all;
  }

  std::shared_ptr<ErrorLog> errors_;
  mutable std::mutex mutex_;
  std::atomic<bool> has_fault_ = false;
  Error fault_;                      // Never changes once it is set.
  std::map<Id, FailureCount> late_;  // Of each stream.
};

}  // namespace gpux::detail::remote::client
