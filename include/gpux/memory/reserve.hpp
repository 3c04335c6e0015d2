// The account of all that a pool has from its backend, and the limit on it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <mutex>

#include <gpux/core/expected.hpp>
#include <gpux/core/handle.hpp>
#include <gpux/core/memory_options.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail {

/// Any thread may use it.
class Reserve {
  struct GiveBack {
    Reserve* reserve = nullptr;
    void operator()(std::size_t bytes) const {
      const std::scoped_lock lock(reserve->mutex_);
      reserve->figures_.bytes -= bytes;
    }
  };

 public:
  /// Counts its bytes while it lives.
  using Share = Handle<std::size_t, GiveBack>;

  struct Figures {
    std::size_t bytes = 0;
    std::size_t peak = 0;
    std::size_t limit = no_limit;

    [[nodiscard]] std::size_t room() const { return limit - std::min(limit, bytes); }
  };

  [[nodiscard]] Figures figures() const {
    const std::scoped_lock lock(mutex_);
    return figures_;
  }

  void set_limit(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    figures_.limit = bytes;
  }

  void reset_peak() {
    const std::scoped_lock lock(mutex_);
    figures_.peak = figures_.bytes;
  }

  [[nodiscard]] Status check_room(std::size_t bytes) const { return check_room(figures(), bytes); }

  /// For memory that the backend has given, so that the figures never show an attempt that fails.
  Expected<Share> take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    GPUX_TRY(check_room(figures_, bytes));
    figures_.bytes += bytes;
    figures_.peak = std::max(figures_.peak, figures_.bytes);
    return Share(bytes, GiveBack{this});
  }

 private:
  static Status check_room(const Figures& figures, std::size_t bytes) {
    if (bytes <= figures.room()) return {};
    return failure(Errc::out_of_memory, bytes, " bytes do not fit under the pool's limit of ", figures.limit, ": ",
                   figures.bytes, " are reserved; drop buffers or raise the limit");
  }

  mutable std::mutex mutex_;
  Figures figures_;
};

}  // namespace gpux::detail
