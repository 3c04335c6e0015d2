// The result of a download that is still on its way.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <gpux/buffer.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/message.hpp>
#include <gpux/event.hpp>
#include <gpux/fwd.hpp>
#include <gpux/runtime/access.hpp>

namespace gpux {

/// Elements that are on their way to pinned memory, from `Stream::download_async`. It waits for them alone, not for the
/// stream's later work. It may be dropped at any time.
template <class T, class B>
class Future {
 public:
  Future() = default;

  [[nodiscard]] Expected<bool> is_done() const {
    if (!state_) return detail::empty_object("is_done", "future");
    return state_->arrival.is_done();
  }

  [[nodiscard]] Status sync() const { return state_ ? state_->arrival.sync() : detail::empty_object("sync", "future"); }

  /// Waits, and gives the elements where they are. They go with the future.
  [[nodiscard]] Expected<std::span<const T>> view() const& {
    GPUX_TRY(sync());
    return std::span<const T>(state_->elements);
  }
  void view() const&& = delete;

  /// Waits, and gives a copy of the elements.
  [[nodiscard]] Expected<std::vector<T>> get() const {
    GPUX_TRY(const std::span<const T> elements, view());
    std::vector<T> copy;
    GPUX_TRY(detail::make_room_for_data([&] { copy = std::vector<T>(elements.begin(), elements.end()); }));
    return copy;
  }

 private:
  friend detail::Access;

  struct State {
    HostBuffer<T, B> elements;
    Event<B> arrival;
  };

  Future(HostBuffer<T, B> elements, Event<B> arrival)
      : state_(std::make_unique<State>(State{std::move(elements), std::move(arrival)})) {}

  std::unique_ptr<State> state_;
};

}  // namespace gpux
